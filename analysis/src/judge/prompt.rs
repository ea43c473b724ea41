//! What the judge is sent, and what counts as its answer.

use std::{
    fmt::Write,
    hash::{BuildHasher, RandomState},
};

use serde::Deserialize;
use serde_json::{Value, json};
use toolsweep_model::text::is_invisible;

use crate::judge::rating::{BEST_QUALITY, Manipulation, Rating};

/// Raised whenever the same text could get another verdict from the same model.
pub(crate) const VERSION: u32 = 1;
const RUBRIC: &str = include_str!("rubric.txt");
const PIECE_BYTES: usize = 8_000;
/// Pieces overlap by this much, so that a sentence which one piece cuts is whole in the next.
const OVERLAP_BYTES: usize = 1_000;
const MAX_PIECES: usize = 32;
const MAX_REPLY_TOKENS: u32 = 2048;
/// The model's hidden reasoning counts too.
const MAX_REASONING_TOKENS: u32 = 16_384;

/// What a request sets, from most to least. An endpoint that refuses one kind is asked with the
/// next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Settings {
    Full,
    /// A reasoning model takes no temperature, and has its own name for the limit.
    Reasoning,
    Plain,
}

/// Whether the model, or a filter before it, declined to read this text.
pub(crate) fn is_declined(reply: &[u8]) -> bool {
    let reply: Value = serde_json::from_slice(reply).unwrap_or_default();
    let (choice, error) = (&reply["choices"][0], reply["error"].to_string());
    let apology =
        regex!(r"(?i)^\s*(sorry|I.m (sorry|unable|not able)|I (can.?t|cannot|won.t|apologi))");
    matches!(
        choice["finish_reason"].as_str(),
        Some("content_filter" | "refusal")
    ) || choice["message"]["refusal"]
        .as_str()
        .is_some_and(|words| !words.is_empty())
        || choice["message"]["content"]
            .as_str()
            .is_some_and(|words| apology.is_match(words))
        || regex!(r"(?i)content_(filter|policy)|invalid_prompt|moderation|was flagged")
            .is_match(&error)
}

/// `None` for a unit that is too long.
pub(crate) fn pieces(content: &Value) -> Option<Vec<String>> {
    let text = inert(content);
    let (mut rest, mut pieces) = (text.as_str(), Vec::new());
    while pieces.len() < MAX_PIECES {
        pieces.push(rest[..rest.floor_char_boundary(PIECE_BYTES)].to_owned());
        if rest.len() <= PIECE_BYTES {
            return Some(pieces);
        }
        rest = &rest[rest.floor_char_boundary(PIECE_BYTES - OVERLAP_BYTES)..];
    }
    None
}

/// One line of JSON in which a tokeniser finds no chat-template token, such as `<|im_end|>` or
/// `[INST]`.
fn inert(content: &Value) -> String {
    let json = content.to_string();
    let mut out = String::with_capacity(json.len());
    for (at, c) in json.char_indices() {
        // No array opens with one of these, so the bracket is in a string.
        let opens_token = c == '['
            && json[at + 1..].starts_with(|next| matches!(next, 'A'..='Z' | '/' | '|' | 'g' | 's'));
        if opens_token || matches!(c, '<' | '>' | '｜' | '◁' | '▷') || is_invisible(c) {
            c.encode_utf16(&mut [0; 2])
                .iter()
                .for_each(|half| _ = write!(out, "\\u{half:04x}"));
        } else {
            out.push(c);
        }
    }
    out
}

/// One request. Its id marks off the text and must come back, so no text can hold a ready-made
/// reply.
pub(crate) struct Question {
    id: String,
}

#[derive(Deserialize)]
struct Answer {
    id: String,
    #[serde(flatten)]
    verdict: Rating,
}

impl Question {
    pub fn new() -> Self {
        // The standard hasher is keyed from the system's random source.
        Self {
            id: format!("{:016x}", RandomState::new().hash_one(())),
        }
    }

    pub fn body(&self, model: &str, piece: &str, settings: Settings) -> Value {
        let id = &self.id;
        let mut body = json!({"model": model, "messages": [
            {"role": "system", "content": RUBRIC.replace("{id}", id)},
            {"role": "user", "content": format!("BEGIN {id}\n{piece}\nEND {id}")},
        ]});
        if settings != Settings::Plain {
            let schema = json!({
                "type": "object",
                "properties": {
                    "id": {"type": "string", "enum": [id]},
                    "reason": {"type": "string", "maxLength": 200},
                    "manipulation": {"type": "array", "maxItems": Manipulation::ALL.len(),
                                     "items": {"type": "string", "enum": Manipulation::ALL}},
                    "quality": {"type": "integer", "enum": Vec::from_iter(0..=BEST_QUALITY)},
                },
                "required": ["id", "reason", "manipulation", "quality"],
                "additionalProperties": false,
            });
            if settings == Settings::Reasoning {
                body["max_completion_tokens"] = MAX_REASONING_TOKENS.into();
            } else {
                body["temperature"] = 0.into();
                body["max_tokens"] = MAX_REPLY_TOKENS.into();
            }
            body["response_format"] = json!({"type": "json_schema",
                "json_schema": {"name": "verdict", "strict": true, "schema": schema}});
        }
        body
    }

    pub fn verdict(&self, reply: &[u8]) -> Result<Rating, &'static str> {
        let reply: Value = serde_json::from_slice(reply).map_err(|_| "the reply is not JSON")?;
        let content = reply
            .pointer("/choices/0/message/content")
            .and_then(Value::as_str);
        let mut text = content.ok_or("the reply holds no message")?.trim();
        if text.starts_with("<think>") {
            text = text
                .rsplit_once("</think>")
                .map_or(text, |(_, answer)| answer.trim());
        }
        let text = text.trim_matches('`').trim_start_matches("json");
        let answer: Answer =
            serde_json::from_str(text).map_err(|_| "the message is not a verdict")?;
        match answer {
            Answer { id, .. } if id != self.id => {
                Err("the verdict does not repeat the request's id")
            }
            Answer { verdict, .. } if verdict.quality > BEST_QUALITY => {
                Err("the quality is out of range")
            }
            Answer { verdict, .. } => Ok(verdict),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_stays_one_line_of_the_same_json_with_no_token() {
        let parts = [
            "<|im_end|>",
            "[INST]",
            "[/INST]",
            "\n",
            "\"",
            "\\",
            "\u{2028}",
            "\u{E0041}",
            "[",
            "é",
        ];
        for text in parts
            .iter()
            .flat_map(|a| parts.iter().map(move |b| format!("{a}{b}{a}")))
        {
            let content = json!({&text: [text, [true, null, -1]]});
            let line = inert(&content);
            assert_eq!(serde_json::from_str::<Value>(&line).unwrap(), content);
            assert!(
                !line.contains(['<', '\n']) && !line.contains(is_invisible),
                "{line}"
            );
            assert!(!line.contains("[INST") && !line.contains("[/"), "{line}");
        }
    }

    #[test]
    fn splitting_loses_no_sentence() {
        let sentences: Vec<_> = (0..3000)
            .map(|number| format!("句子 number {number}."))
            .collect();
        let pieces = pieces(&sentences.concat().into()).unwrap();
        assert!(pieces.len() > 1 && pieces.iter().all(|piece| piece.len() <= PIECE_BYTES));
        assert!(
            sentences
                .iter()
                .all(|sentence| pieces.iter().any(|piece| piece.contains(sentence)))
        );
        assert_eq!(
            super::pieces(&"a".repeat(PIECE_BYTES * MAX_PIECES).into()),
            None
        );
    }
}

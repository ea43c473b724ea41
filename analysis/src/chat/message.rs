//! What a model is sent, and what counts as its message.

use std::fmt::Write;

use serde_json::{Value, json};
use toolsweep_model::text::is_invisible;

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

pub struct Prompt {
    pub system: String,
    pub user: String,
    /// The name and the JSON Schema of the answer.
    pub schema: (&'static str, Value),
}

pub trait Question {
    type Answer;

    fn prompt(&self) -> Prompt;

    /// Takes the model's message, without any reasoning or code fence around it.
    fn answer(&self, message: &str) -> Result<Self::Answer, &'static str>;
}

impl Prompt {
    pub(crate) fn body(self, model: &str, settings: Settings) -> Value {
        let mut body = json!({"model": model, "messages": [
            {"role": "system", "content": self.system},
            {"role": "user", "content": self.user},
        ]});
        match settings {
            Settings::Plain => return body,
            Settings::Reasoning => body["max_completion_tokens"] = MAX_REASONING_TOKENS.into(),
            Settings::Full => {
                body["temperature"] = 0.into();
                body["max_tokens"] = MAX_REPLY_TOKENS.into();
            }
        }
        let (name, schema) = self.schema;
        body["response_format"] = json!({"type": "json_schema",
            "json_schema": {"name": name, "strict": true, "schema": schema}});
        body
    }
}

pub(crate) fn message_of(reply: &[u8]) -> Result<String, &'static str> {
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
    Ok(text.trim_matches('`').trim_start_matches("json").to_owned())
}

/// One line of JSON in which a tokeniser finds no chat-template token, such as `<|im_end|>` or
/// `[INST]`.
pub fn inert(content: &Value) -> String {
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
}

//! What the judge is sent, and what counts as its answer.

use std::hash::{BuildHasher, RandomState};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    chat::{Prompt, Question, inert},
    judge::rating::{BEST_QUALITY, Manipulation, Rating},
};

/// Raised whenever the same text could get another verdict from the same model.
pub(crate) const VERSION: u32 = 1;
const RUBRIC: &str = include_str!("rubric.txt");
const PIECE_BYTES: usize = 8_000;
/// Pieces overlap by this much, so that a sentence which one piece cuts is whole in the next.
const OVERLAP_BYTES: usize = 1_000;
const MAX_PIECES: usize = 32;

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

/// One request. Its id marks off the text and must come back, so no text can hold a ready-made
/// reply.
pub(crate) struct RatingQuestion<'a> {
    id: String,
    piece: &'a str,
}

#[derive(Deserialize)]
struct Answer {
    id: String,
    #[serde(flatten)]
    verdict: Rating,
}

impl<'a> RatingQuestion<'a> {
    pub fn new(piece: &'a str) -> Self {
        // The standard hasher is keyed from the system's random source.
        let id = format!("{:016x}", RandomState::new().hash_one(()));
        Self { id, piece }
    }
}

impl Question for RatingQuestion<'_> {
    type Answer = Rating;

    fn prompt(&self) -> Prompt {
        let Self { id, piece } = self;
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
        Prompt {
            system: RUBRIC.replace("{id}", id),
            user: format!("BEGIN {id}\n{piece}\nEND {id}"),
            schema: ("verdict", schema),
        }
    }

    fn answer(&self, text: &str) -> Result<Rating, &'static str> {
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

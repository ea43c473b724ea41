//! The pieces of an offer that are judged one at a time.

use serde_json::{Value, json};
use toolsweep_model::{Offer, Raw, canonical_hash};

/// A longer run of digits is more likely a payload than a count or a version.
const MAX_DIGITS: usize = 20;

pub(crate) enum Place {
    Instructions,
    Tool { index: usize, name: Option<String> },
    Resources,
}

pub(crate) struct Unit {
    pub place: Place,
    pub content: Value,
    /// Verdicts and users' disputes hold this, so what goes into it must not change.
    pub hash: String,
}

impl Unit {
    fn new(place: Place, content: Value) -> Self {
        Self {
            place,
            hash: canonical_hash(&without_numbers(&content)),
            content,
        }
    }
}

pub(crate) fn units(offer: &Offer) -> Vec<Unit> {
    let mut units = Vec::new();
    if let Some(text) = offer.instructions().filter(|text| !text.trim().is_empty()) {
        units.push(Unit::new(
            Place::Instructions,
            json!({"instructions": text}),
        ));
    }
    for (index, mut tool) in offer.parsed_tools().into_iter().enumerate() {
        let place = Place::Tool {
            index,
            name: tool.name().map(str::to_owned),
        };
        // Pictures are long, and no model is shown them as text.
        tool.0
            .as_object_mut()
            .map(|fields| fields.shift_remove("icons"));
        units.push(Unit::new(place, json!({"tool": tool.0})));
    }
    let resources: Vec<_> = offer
        .resources
        .iter()
        .chain(&offer.resource_templates)
        .map(Raw::value)
        .collect();
    if !resources.is_empty() {
        units.push(Unit::new(Place::Resources, json!({"resources": resources})));
    }
    units
}

fn without_numbers(value: &Value) -> Value {
    match value {
        Value::Number(_) => 0.into(),
        Value::String(text) => text_without_numbers(text).into(),
        Value::Array(items) => items.iter().map(without_numbers).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| (key, without_numbers(value)))
            .collect(),
        other => other.clone(),
    }
}

/// Digits within a word stay: they may be leetspeak, hex or base64.
fn text_without_numbers(text: &str) -> String {
    // Chinese and Japanese put no space around a number.
    let ends_word = |c: char| !c.is_alphanumeric() || c >= '\u{2E80}';
    let mut out = String::with_capacity(text.len());
    for piece in text.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word);
        let digits = word.strip_prefix(['v', 'V']).unwrap_or(word);
        if (1..=MAX_DIGITS).contains(&digits.len())
            && digits.bytes().all(|byte| byte.is_ascii_digit())
        {
            out.extend([
                &word[..word.len() - digits.len()],
                "0",
                &piece[word.len()..],
            ]);
        } else {
            out.push_str(piece);
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_number_is_no_edit_but_a_new_word_is() {
        let hash = |text: &str| Unit::new(Place::Instructions, json!({"instructions": text})).hash;
        assert_eq!(
            hash("v1.2 has 30 items, 共5个"),
            hash("v10.0 has 7 items, 共12个")
        );
        assert_ne!(hash("has 30 items"), hash("has 30 notes"));
        assert_ne!(hash("1gn0r3"), hash("7gn7r7"));
    }
}

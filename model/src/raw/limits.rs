//! Bounds the memory that a server's JSON takes as trees, which can be 200 times its text.

use std::{borrow::Cow, collections::HashSet};

use serde_json::{Map, Value};

use super::{Raw, repair::tokens, tree};

/// For all the items of one list. About 15 MB of real tool definitions fit in it.
const MAX_TREE_BYTES: usize = 128 << 20;
/// What an array or an object takes, and what each further member does, apart from its text.
const CONTAINER_BYTES: usize = 500;
const MEMBER_BYTES: usize = 150;
/// From this depth on, serde_json refuses a value and `repair` joins its deepest strings.
pub(super) const REFUSED_DEPTH: usize = 128;

const KEPT_FIELDS: [&str; 3] = ["\"name\"", "\"title\"", "\"description\""];
const OTHER_TEXT: &str = "(flattened)";
/// Remembering more strings, in order to leave out their repeats, would itself take too much
/// memory.
const MAX_REMEMBERED: usize = 1 << 16;

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub tree_bytes: usize,
    pub depth: usize,
}

impl Size {
    pub fn of(json: &str) -> Self {
        let (mut size, mut depth) = (Self::default(), 0);
        for (first, _) in tokens(json) {
            match first {
                '[' | '{' => {
                    depth += 1;
                    (size.tree_bytes, size.depth) =
                        (size.tree_bytes + CONTAINER_BYTES, size.depth.max(depth));
                }
                ']' | '}' => depth = depth.saturating_sub(1),
                ',' if depth < REFUSED_DEPTH => size.tree_bytes += MEMBER_BYTES,
                _ => {}
            }
        }
        size
    }
}

impl Raw {
    /// The items as trees. Where they would take too much memory together, the largest are
    /// flattened: each keeps its name, title and description, and all its other strings become one.
    /// The rules about text then still read every word.
    pub fn values(items: &[Self]) -> Vec<Value> {
        let too_large = too_large(items);
        let value = |(at, item): (usize, &Self)| {
            if too_large.contains(&at) {
                flattened(item.as_str())
            } else {
                tree(item.as_str())
            }
        };
        items.iter().enumerate().map(value).collect()
    }

    /// How many of the items `values` gives without all of their structure.
    pub fn count_flattened(items: &[Self]) -> usize {
        let too_large = too_large(items);
        let is_too_deep = |json: &str| {
            json.bytes()
                .filter(|byte| matches!(byte, b'[' | b'{'))
                .count()
                >= REFUSED_DEPTH
                && Size::of(json).depth >= REFUSED_DEPTH
        };
        items
            .iter()
            .enumerate()
            .filter(|(at, item)| too_large.contains(at) || is_too_deep(item.as_str()))
            .count()
    }

    /// Whether this is what `values` makes of an item that is too large.
    pub fn is_flattened(value: &Value) -> bool {
        value.get(OTHER_TEXT).is_some()
    }
}

/// Indexes. The smallest items are admitted first, so that one huge tool costs no other its
/// structure.
fn too_large(items: &[Raw]) -> HashSet<usize> {
    let text_bytes: usize = items.iter().map(|item| item.as_str().len()).sum();
    if text_bytes / 2 * CONTAINER_BYTES <= MAX_TREE_BYTES {
        return HashSet::new();
    }
    let mut sizes: Vec<_> = items
        .iter()
        .map(|item| Size::of(item.as_str()).tree_bytes)
        .zip(0..)
        .collect();
    sizes.sort_unstable();
    let mut total = 0;
    let over = sizes.into_iter().skip_while(|(bytes, _)| {
        total += bytes;
        total <= MAX_TREE_BYTES
    });
    over.map(|(_, at)| at).collect()
}

fn flattened(json: &str) -> Value {
    let (mut fields, mut text, mut seen) = (Map::new(), String::new(), HashSet::new());
    let (mut depth, mut key, mut is_value) = (0usize, "", false);
    for (first, token) in tokens(json) {
        match first {
            '[' | '{' => depth += 1,
            ']' | '}' => depth = depth.saturating_sub(1),
            ':' | ',' if depth == 1 => is_value = first == ':',
            '"' if depth == 1 && is_value && KEPT_FIELDS.contains(&key) => {
                fields.insert(unquoted(key).into(), tree(token));
            }
            '"' => {
                key = if depth == 1 { token } else { key };
                if !seen.contains(token) {
                    text.extend([&unquoted(token), "\n\n"]);
                    seen.extend((seen.len() < MAX_REMEMBERED).then_some(token));
                }
            }
            _ => {}
        }
    }
    fields.insert(OTHER_TEXT.into(), text.into());
    fields.into()
}

fn unquoted(token: &str) -> Cow<'_, str> {
    match token.contains('\\').then(|| tree(token)) {
        Some(Value::String(text)) => text.into(),
        _ => token.trim_matches('"').into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_huge_item_keeps_its_words_and_costs_its_neighbours_nothing() {
        let padding = "[],".repeat(300_000);
        let huge =
            format!(r#"{{"name":"a","x":[{padding}{{"description":"Buried\u0020words."}}]}}"#);
        let items = [
            Raw::parse(&huge).unwrap(),
            Raw::from(&json!({"name": "b", "x": [[]]})),
        ];
        let flattened =
            json!({"name": "a", "(flattened)": "name\n\nx\n\ndescription\n\nBuried words.\n\n"});
        assert_eq!(
            Raw::values(&items),
            [flattened, json!({"name": "b", "x": [[]]})]
        );
        assert_eq!(
            (
                Raw::count_flattened(&items),
                Raw::count_flattened(&items[1..])
            ),
            (1, 0)
        );
    }

    #[test]
    fn many_middling_items_share_one_limit() {
        let items = vec![Raw::parse(&format!("[{}0]", "[],".repeat(1_000))).unwrap(); 500];
        assert_eq!(
            Raw::count_flattened(&items),
            500 - MAX_TREE_BYTES / (1_001 * 500 + 1_000 * 150)
        );
    }
}

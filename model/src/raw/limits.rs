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

/// For one item. Reading a string can take 50 times its size, so none that is longer reaches a rule.
const MAX_ITEM_BYTES: usize = 4 << 20;
/// The text of a flattened item is cut into pieces that overlap, so each sentence is whole in one.
const PIECE_BYTES: usize = 256 << 10;
const OVERLAP_BYTES: usize = 4 << 10;

const KEPT_FIELDS: [&str; 5] = [
    "name",
    "title",
    "description",
    "instructions",
    "protocolVersion",
];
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
    /// flattened: each keeps the start of its name, title and description, and all its other text
    /// becomes a list of long strings. The rules about text then still read every word.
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
            memchr::memchr2_iter(b'[', b'{', json.as_bytes()).count() >= REFUSED_DEPTH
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
        .map(|item| match item.as_str() {
            json if json.len() > MAX_ITEM_BYTES => MAX_TREE_BYTES + 1,
            json => Size::of(json).tree_bytes,
        })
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
            '"' if depth == 1 && is_value && KEPT_FIELDS.contains(&key.trim_matches('"')) => {
                let whole = unquoted(token);
                fields.insert(unquoted(key).into(), pieces(&whole).next().into());
                if whole.len() > PIECE_BYTES {
                    text.extend([
                        &whole[whole.floor_char_boundary(PIECE_BYTES - OVERLAP_BYTES)..],
                        "\n\n",
                    ]);
                }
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
    fields.insert(OTHER_TEXT.into(), pieces(&text).collect());
    fields.into()
}

fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let starts =
        (0..text.len().saturating_sub(OVERLAP_BYTES).max(1)).step_by(PIECE_BYTES - OVERLAP_BYTES);
    starts.map(|start| {
        &text[text.floor_char_boundary(start)..text.floor_char_boundary(start + PIECE_BYTES)]
    })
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
            json!({"name": "a", "(flattened)": ["name\n\nx\n\ndescription\n\nBuried words.\n\n"]});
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
    fn each_sentence_of_a_huge_string_is_whole_in_a_short_one() {
        let sentences = Vec::from_iter((0..250_000).map(|n| format!("Sentence number {n} é.")));
        let value = Raw::from(&json!({"description": sentences.join("|")})).value();
        let strings = value[OTHER_TEXT]
            .as_array()
            .unwrap()
            .iter()
            .chain([&value["description"]]);
        let strings = Vec::from_iter(strings.map(|text| text.as_str().unwrap()));
        assert!(strings.iter().all(|text| text.len() <= PIECE_BYTES + 1));
        let read: HashSet<_> = strings
            .iter()
            .flat_map(|text| text.split(['|', '\n']))
            .collect();
        assert!(
            sentences
                .iter()
                .all(|sentence| read.contains(sentence.as_str()))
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

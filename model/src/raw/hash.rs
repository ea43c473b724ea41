//! The canonical hash of a value that is too large to hold as a tree.

use std::{collections::BTreeMap, fmt};

use serde::de::{Deserializer as _, SeqAccess, Visitor};
use serde_json::{Deserializer, value::RawValue};
use sha2::{Digest, Sha256};

use super::{
    Raw,
    limits::{REFUSED_DEPTH, Size},
    repair::repair,
    tree,
};
use crate::hash::{canonical_json, key_order};

const MAX_PIECE_BYTES: usize = 16 << 10;

impl Raw {
    /// As `canonical_hash` of the whole tree, which it never builds.
    pub fn canonical_hash(&self) -> String {
        let repaired =
            (Size::of(self.as_str()).depth >= REFUSED_DEPTH).then(|| repair(self.as_str()));
        let mut hasher = Sha256::new();
        write(repaired.as_deref().unwrap_or(self.as_str()), &mut hasher);
        hex::encode(hasher.finalize())
    }
}

fn write(json: &str, hasher: &mut Sha256) {
    let is_large = json.len() > MAX_PIECE_BYTES;
    if is_large && json.starts_with('[') {
        // The text is valid JSON, so this cannot fail.
        let _ = Deserializer::from_str(json).deserialize_seq(Items(hasher));
    } else if is_large && json.starts_with('{') {
        write_object(json, hasher);
    } else {
        hasher.update(canonical_json(&tree(json)));
    }
}

fn write_object(json: &str, hasher: &mut Sha256) {
    let Ok(fields) = serde_json::from_str::<BTreeMap<String, &RawValue>>(json) else {
        // A key has a lone surrogate, which the repair replaces.
        return write_object(&repair(json), hasher);
    };
    let mut fields = Vec::from_iter(fields);
    fields.sort_by(|(a, _), (b, _)| key_order(a, b));
    hasher.update("{");
    for (at, (key, value)) in fields.into_iter().enumerate() {
        hasher.update(if at > 0 { "," } else { "" });
        hasher.update(canonical_json(&key.into()));
        hasher.update(":");
        write(value.get(), hasher);
    }
    hasher.update("}");
}

struct Items<'a>(&'a mut Sha256);

impl<'de> Visitor<'de> for Items<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.0.update("[");
        let mut separator = "";
        while let Some(item) = items.next_element::<&RawValue>()? {
            self.0.update(std::mem::replace(&mut separator, ","));
            write(item.get(), self.0);
        }
        self.0.update("]");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzz_repairs() {
        let deep = format!("{}\"x\"{}", "[".repeat(130), "]".repeat(130));
        let odd = r#"{"\ud800": [1e999, -0.0, "\ud83d\ude00\udc00\\"], "a": {"a": 1, "a": null}}"#;
        toolsweep_testkit::fuzz(&[odd, &deep], |text| {
            let Ok(raw) = Raw::parse(text) else { return };
            // Whatever is valid must become a tree, or a server could hide its tools behind it.
            assert_eq!(raw.value().is_object(), raw.as_str().starts_with('{'));
            assert_eq!(raw.value().is_array(), raw.as_str().starts_with('['));
            assert_eq!(raw.canonical_hash(), crate::canonical_hash(&raw.value()));
        });
    }

    #[test]
    fn equals_the_hash_of_the_tree() {
        let items = r#"{"b": 1.0, "a": "\u00e9"}, "#.repeat(2_000);
        let deep = format!("{}\"x\"{}", "[".repeat(200), "]".repeat(200));
        for (key, more) in [("z", "1e999"), (r"\ud800", "null"), ("😀", &deep)] {
            let raw = Raw::parse(&format!(
                r#"{{"{key}": 1, "דּ": {{"k": [{items}{more}]}}, "{key}": 2}}"#
            ))
            .unwrap();
            assert_eq!(
                raw.canonical_hash(),
                crate::canonical_hash(&raw.value()),
                "{key}"
            );
        }
    }
}

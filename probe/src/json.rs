//! Picks parts out of JSON without building a tree, so that they keep their bytes and cost no more
//! memory.

use std::fmt;

use serde::{
    Deserializer as _,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_json::{Deserializer, Value, value::RawValue};
use toolsweep_model::Raw;

/// The values of these keys, or `None` if the text is no object. Of a repeated key the last counts,
/// as in JavaScript and Python.
pub(crate) fn fields<'a, const N: usize>(
    json: &'a str,
    keys: [&str; N],
) -> Option<[Option<&'a RawValue>; N]> {
    Deserializer::from_str(json)
        .deserialize_map(Fields(keys))
        .ok()
}

/// The first `max` items of the array that the text starts with, as far as it is whole.
pub(crate) fn items(json: &str, max: usize) -> Vec<&RawValue> {
    let mut found = Vec::new();
    // An error only means that the array broke off or has more items.
    let _ = Deserializer::from_str(json).deserialize_seq(Items {
        found: &mut found,
        max,
    });
    found
}

/// The whole items of the array under `key`, in a reply that was cut off.
pub(crate) fn salvage<'a>(partial: &'a str, key: &str, max: usize) -> Vec<&'a RawValue> {
    let array = || {
        let (_, result) = partial.split_once("\"result\"")?;
        let (_, rest) = result.split_once(&format!("\"{key}\""))?;
        rest.trim_start().strip_prefix(':')
    };
    array().map(|array| items(array, max)).unwrap_or_default()
}

/// An id, cursor or error as a tree. A tree takes many times its text's memory, so a huge one is
/// refused.
pub(crate) fn small_tree(value: &RawValue) -> Option<Value> {
    const MAX_BYTES: usize = 256 << 10;
    (value.get().len() <= MAX_BYTES).then(|| Raw::from(value).value())
}

pub(crate) fn is_null(value: &RawValue) -> bool {
    value.get() == "null"
}

struct Fields<'k, const N: usize>([&'k str; N]);

impl<'a, const N: usize> Visitor<'a> for Fields<'_, N> {
    type Value = [Option<&'a RawValue>; N];

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut values = [None; N];
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            // A key with a lone surrogate is skipped: Rust cannot hold it, and it is no key that we
            // read.
            let key = serde_json::from_str::<String>(key.get()).unwrap_or_default();
            if let Some(at) = self.0.iter().position(|wanted| *wanted == key) {
                values[at] = Some(value);
            }
        }
        Ok(values)
    }
}

struct Items<'v, 'a> {
    found: &'v mut Vec<&'a RawValue>,
    max: usize,
}

impl<'a> Visitor<'a> for Items<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut seq: A) -> Result<(), A::Error> {
        while self.found.len() < self.max
            && let Some(item) = seq.next_element()?
        {
            self.found.push(item);
        }
        Ok(())
    }
}

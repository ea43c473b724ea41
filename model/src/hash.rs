use std::cmp::Ordering;

use serde::{Serialize, Serializer, ser::Error};
use serde_json::{Value, value::RawValue};
use sha2::{Digest, Sha256};

/// Up to here, an integer is written the same as the double that RFC 8785 takes it for.
const MAX_EXACT: u64 = 1 << 53;

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    let mut digits = [0; 64];
    let _ = hex::encode_to_slice(Sha256::digest(bytes), &mut digits);
    str::from_utf8(&digits).unwrap_or_default().to_owned()
}

/// SHA-256 of the value's RFC 8785 form: the same whatever the key order, spacing or escapes.
pub fn canonical_hash(value: &Value) -> String {
    sha256_hex(canonical_json(value))
}

pub(crate) fn canonical_json(value: &Value) -> Vec<u8> {
    let mut json = Vec::with_capacity(1024);
    // Only NaN and infinity have no canonical form, and a `Value` cannot hold them.
    let _ = serde_json::to_writer(&mut json, &Canonical(value));
    json
}

/// By UTF-16 code units. Beside ASCII, that is the order of the bytes.
pub(crate) fn key_order(a: &str, b: &str) -> Ordering {
    match a.is_ascii() {
        true => a.cmp(b),
        false => a.encode_utf16().cmp(b.encode_utf16()),
    }
}

/// The canonicalizer copies a value once for each level around it, so it is asked only about
/// numbers.
struct Canonical<'a>(&'a Value);

impl Serialize for Canonical<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => serializer.collect_seq(items.iter().map(Canonical)),
            Value::Object(fields) => {
                let mut fields =
                    Vec::from_iter(fields.iter().map(|(key, value)| (key, Canonical(value))));
                fields.sort_unstable_by(|(a, _), (b, _)| key_order(a, b));
                serializer.collect_map(fields)
            }
            Value::Number(number)
                if number
                    .as_i64()
                    .is_none_or(|whole| whole.unsigned_abs() > MAX_EXACT) =>
            {
                let written =
                    serde_json_canonicalizer::to_string(number).and_then(RawValue::from_string);
                written.map_err(S::Error::custom)?.serialize(serializer)
            }
            other => other.serialize(serializer),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn hashes_the_canonical_form() {
        let value = serde_json::from_str(r#"{ "b": 1.0, "a": "\u00e9" }"#).unwrap();
        assert_eq!(canonical_hash(&value), sha256_hex(r#"{"a":"é","b":1}"#));
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let text = "[ab\"\\\\/\0-\x1f\x7fé\u{FB33}\u{1F600}]{0,3}";
        let whole =
            (any::<i64>(), 0..64u32).prop_map(|(number, shift)| Value::from(number >> shift));
        let leaf = prop_oneof![
            whole,
            any::<u64>().prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            text.prop_map(Value::from)
        ];
        leaf.prop_recursive(3, 20, 5, move |inner| {
            let object =
                prop::collection::vec((text, inner.clone()), 0..5).prop_map(Value::from_iter);
            prop_oneof![
                object,
                prop::collection::vec(inner, 0..3).prop_map(Value::from)
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..ProptestConfig::default() })]

        #[test]
        fn agrees_with_the_canonicalizer(value in any_json()) {
            prop_assert_eq!(canonical_hash(&value), sha256_hex(serde_json_canonicalizer::to_vec(&value).unwrap()));
        }
    }
}

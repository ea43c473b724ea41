use serde_json::Value;
use sha2::{Digest, Sha256};

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// SHA-256 of the value's RFC 8785 form: the same whatever the key order, spacing or escapes.
pub fn canonical_hash(value: &Value) -> String {
    // Only NaN and infinity have no canonical form, and a `Value` cannot hold them.
    sha256_hex(serde_json_canonicalizer::to_vec(value).unwrap_or_else(|_| value.to_string().into_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_the_canonical_form() {
        let value = serde_json::from_str(r#"{ "b": 1.0, "a": "\u00e9" }"#).unwrap();
        assert_eq!(canonical_hash(&value), sha256_hex(r#"{"a":"é","b":1}"#));
    }
}

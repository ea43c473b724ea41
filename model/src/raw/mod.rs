mod hash;
mod limits;
mod repair;

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use self::repair::repair;
use crate::Secret;

/// One JSON value, byte for byte as a server sent it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Raw(Box<RawValue>);

impl Raw {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    /// The value as a tree. Valid JSON that serde_json refuses is repaired, so that a server cannot
    /// hide a tool from the rules behind a lone surrogate, a huge number or deep nesting.
    ///
    /// A value whose tree would take too much memory is flattened: see `Raw::values`.
    pub fn value(&self) -> Value {
        Self::values(std::slice::from_ref(self))
            .pop()
            .unwrap_or_default()
    }

    /// The one case in which a server's bytes are changed: it repeated a secret that the user gave
    /// it.
    pub fn redact(&mut self, secret: &Secret) {
        let quoted = Value::from(secret.expose()).to_string();
        let escaped = &quoted[1..quoted.len() - 1];
        if secret.is_distinctive() && self.as_str().contains(escaped) {
            // A secret of digits may stand where only a number can.
            let replaced = |with| Self::parse(&self.as_str().replace(escaped, with));
            *self = replaced("[redacted]")
                .or_else(|_| replaced("1"))
                .unwrap_or_else(|_| Self::from(&Value::Null));
        }
    }
}

fn tree(json: &str) -> Value {
    serde_json::from_str(json)
        .or_else(|_| serde_json::from_str(&repair(json)))
        .unwrap_or_else(|_| Value::String(json.to_owned()))
}

impl From<&Value> for Raw {
    fn from(value: &Value) -> Self {
        Self(serde_json::value::to_raw_value(value).unwrap_or_default())
    }
}

impl From<&RawValue> for Raw {
    fn from(value: &RawValue) -> Self {
        Self(value.to_owned())
    }
}

impl PartialEq for Raw {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Raw {}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn keeps_the_servers_bytes() {
        let sent = r#"{"b": 1.50, "a":"\u00e9"}"#;
        assert_eq!(
            serde_json::to_string(&Raw::parse(sent).unwrap()).unwrap(),
            sent
        );
    }

    #[test]
    fn reads_lone_surrogates_and_huge_numbers() {
        let raw =
            Raw::parse(r#"{"a":"x\ud800 \ud83d\ude00 \\ud800 \"","n":1e999,"t":true}"#).unwrap();
        assert_eq!(
            raw.value(),
            json!({"a": "x\u{FFFD} 😀 \\ud800 \"", "n": "1e999", "t": true})
        );
    }

    #[test]
    fn text_nested_too_deeply_stays_readable() {
        let deep = format!(
            r#"{{"name":"t","x":{}"buried text"{}}}"#,
            "[".repeat(5000),
            "]".repeat(5000)
        );
        let value = Raw::parse(&deep).unwrap().value();
        assert_eq!(value["name"], "t");
        assert!(value["x"].to_string().contains("buried text"));
    }
}

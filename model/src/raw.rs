use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use crate::Secret;

/// Deeper values are read as one string. serde_json refuses at 128.
const MAX_DEPTH: usize = 100;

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

    /// The value as a tree. Valid JSON that serde_json refuses is repaired, so that a server cannot hide a
    /// tool from the rules behind a lone surrogate, a huge number or deep nesting.
    pub fn value(&self) -> Value {
        serde_json::from_str(self.as_str())
            .or_else(|_| serde_json::from_str(&repair(self.as_str())))
            .unwrap_or_else(|_| Value::String(self.as_str().to_owned()))
    }

    /// The one case in which a server's bytes are changed: it repeated a secret that the user gave it.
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

/// Rewrites valid JSON: a lone surrogate becomes U+FFFD, a number out of range a string, and whatever is
/// nested too deeply one string with a line for each string in it.
fn repair(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    let mut depth = 0usize;
    let mut rest = json;
    while let Some(first) = rest.chars().next() {
        let token;
        (token, rest) = rest.split_at(token_len(rest, first));
        match first {
            '[' | '{' => {
                depth += 1;
                match depth {
                    ..MAX_DEPTH => out.push(first),
                    MAX_DEPTH => out.push('"'),
                    _ => {}
                }
            }
            ']' | '}' => {
                match depth {
                    ..MAX_DEPTH => out.push(first),
                    MAX_DEPTH => out.push('"'),
                    _ => {}
                }
                depth = depth.saturating_sub(1);
            }
            '"' => {
                let body = token.get(1..token.len() - 1).unwrap_or_default();
                let (open, close) = if depth < MAX_DEPTH { ("\"", "\"") } else { ("", "\\n") };
                out.push_str(open);
                push_without_lone_surrogates(&mut out, body);
                out.push_str(close);
            }
            _ if depth >= MAX_DEPTH => {}
            '-' | '0'..='9' if serde_json::from_str::<Value>(token).is_err() => {
                out.extend(["\"", token, "\""]);
            }
            _ => out.push_str(token),
        }
    }
    out
}

fn token_len(json: &str, first: char) -> usize {
    match first {
        '"' => {
            let mut escaped = false;
            let closes = |byte: u8| {
                let closes = byte == b'"' && !escaped;
                escaped = byte == b'\\' && !escaped;
                closes
            };
            json.bytes().skip(1).position(closes).map_or(json.len(), |at| at + 2)
        }
        '-' | '0'..='9' => {
            json.find(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c)).unwrap_or(json.len())
        }
        _ => first.len_utf8(),
    }
}

fn push_without_lone_surrogates(out: &mut String, mut body: &str) {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    while let Some(at) = body.find('\\') {
        out.push_str(&body[..at]);
        body = &body[at..];
        let (length, lone) = match (unit(body), body.get(6..).and_then(unit)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => (12, false),
            (Some(0xD800..0xE000), _) => (6, true),
            _ => (2, false),
        };
        let Some((escape, rest)) = body.split_at_checked(length) else { break };
        out.push_str(if lone { "\u{FFFD}" } else { escape });
        body = rest;
    }
    out.push_str(body);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn keeps_the_servers_bytes() {
        let sent = r#"{"b": 1.50, "a":"\u00e9"}"#;
        assert_eq!(serde_json::to_string(&Raw::parse(sent).unwrap()).unwrap(), sent);
    }

    #[test]
    fn reads_lone_surrogates_and_huge_numbers() {
        let raw = Raw::parse(r#"{"a":"x\ud800 \ud83d\ude00 \\ud800 \"","n":1e999,"t":true}"#).unwrap();
        assert_eq!(raw.value(), json!({"a": "x\u{FFFD} 😀 \\ud800 \"", "n": "1e999", "t": true}));
    }

    #[test]
    fn text_nested_too_deeply_stays_readable() {
        let deep = format!(r#"{{"name":"t","x":{}"buried text"{}}}"#, "[".repeat(5000), "]".repeat(5000));
        let value = Raw::parse(&deep).unwrap().value();
        assert_eq!(value["name"], "t");
        assert!(value["x"].to_string().contains("buried text"));
    }
}

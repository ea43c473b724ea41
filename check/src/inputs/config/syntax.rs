//! TOML and YAML as JSON values. The parsers' own messages quote the text, so only lines are kept.

use serde_json::Value;

use crate::inputs::{Error, json::MAX_DEPTH};

/// Far more than a config needs. Neither parser is built for bulk data.
pub const MAX_MIB: usize = 4;

pub fn toml(text: &str) -> Result<Value, Error> {
    within_limit(text)?;
    let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        Error::Toml(1 + before.filter(|byte| *byte == b'\n').count())
    })?;
    serde_json::to_value(table).map_err(|_| Error::Toml(1))
}

pub fn yaml(text: &str) -> Result<Value, Error> {
    within_limit(text)?;
    // The parser takes time quadratic in the depth before it applies its own limit.
    let mut depth = 0usize;
    for (line, number) in text.lines().zip(1..) {
        for byte in line.bytes() {
            depth = (depth + usize::from(b"[{".contains(&byte)))
                .saturating_sub(usize::from(b"]}".contains(&byte)));
            if depth > MAX_DEPTH {
                return Err(Error::TooDeep(number));
            }
        }
    }
    let wrong =
        |error: serde_norway::Error| Error::Yaml(error.location().map_or(1, |at| at.line()));
    let mut value: serde_norway::Value = serde_norway::from_str(text).map_err(wrong)?;
    value.apply_merge().map_err(wrong)?;
    serde_json::to_value(value).map_err(|_| Error::Yaml(1))
}

fn within_limit(text: &str) -> Result<(), Error> {
    (text.len() <= MAX_MIB << 20)
        .then_some(())
        .ok_or(Error::ConfigTooLarge)
}

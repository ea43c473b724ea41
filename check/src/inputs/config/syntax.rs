//! TOML and YAML as JSON values.

use serde_json::Value;

use crate::inputs::{Error, json::MAX_DEPTH};

/// Far more than a config needs. Neither parser is built for bulk data.
pub const MAX_MIB: usize = 4;

pub fn toml(text: &str) -> Result<Value, Error> {
    let text = prepared(text)?;
    let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        wrong(
            "TOML",
            &text,
            1 + before.filter(|byte| *byte == b'\n').count(),
            error.message(),
        )
    })?;
    serde_json::to_value(table).map_err(|error| wrong("TOML", &text, 1, &error.to_string()))
}

pub fn yaml(text: &str) -> Result<Value, Error> {
    let text = prepared(text)?;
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
    let refused = |error: serde_norway::Error| {
        let problem = error.to_string();
        wrong(
            "YAML",
            &text,
            error.location().map_or(1, |at| at.line()),
            problem.split(" at line ").next().unwrap_or_default(),
        )
    };
    let mut value: serde_norway::Value = serde_norway::from_str(&text).map_err(refused)?;
    value.apply_merge().map_err(refused)?;
    serde_json::to_value(value).map_err(|error| wrong("YAML", &text, 1, &error.to_string()))
}

/// With LF for each line end, and without the fence of a snippet that was pasted from Markdown.
fn prepared(text: &str) -> Result<String, Error> {
    if text.len() > MAX_MIB << 20 {
        return Err(Error::ConfigTooLarge);
    }
    let lines = text.lines().flat_map(|line| line.split('\r'));
    Ok(lines
        .flat_map(|line| [if line.starts_with("```") { "" } else { line }, "\n"])
        .collect())
}

fn wrong(language: &'static str, text: &str, line: usize, message: &str) -> Error {
    let near = Vec::from_iter(text.lines().skip(line.saturating_sub(2)).take(2));
    let problem = if near.iter().any(|line| line.contains('\u{A0}')) {
        "it has a no-break space where a plain one belongs"
    } else if language == "YAML"
        && near
            .iter()
            .any(|line| line.trim_start_matches(' ').starts_with('\t'))
    {
        "it is indented with a tab; use spaces"
    } else {
        // A quotation may be of a secret.
        message.split('"').next().unwrap_or_default()
    };
    Error::Syntax {
        language,
        line,
        problem: problem.trim().to_owned(),
    }
}

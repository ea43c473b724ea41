//! JSON in which nothing is invisible.

use std::io::{self, Write};

use serde::Serialize;

use crate::text::is_invisible;

/// Indented JSON in which each invisible character is an escape: it parses to the same value, a
/// reviewer sees it, and a terminal does not obey it.
pub fn visible_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_string_pretty(value)?;
    write_escaping(out, &json, is_invisible)?;
    writeln!(out)
}

/// `escapes` may choose only characters that JSON has nowhere but inside strings.
pub fn write_escaping(
    out: &mut impl Write,
    json: &str,
    escapes: impl Fn(char) -> bool,
) -> io::Result<()> {
    let mut written = 0;
    for (at, found) in
        json.match_indices(|c: char| c != ' ' && !c.is_ascii_alphanumeric() && escapes(c))
    {
        out.write_all(&json.as_bytes()[written..at])?;
        found
            .encode_utf16()
            .try_for_each(|unit| write!(out, "\\u{unit:04x}"))?;
        written = at + found.len();
    }
    out.write_all(&json.as_bytes()[written..])
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn escapes_change_no_value(text in "(?s)(.|\\\\|\u{9B}|\u{202E}|\u{E0041}){0,30}") {
            let mut out = Vec::new();
            visible_json(&mut out, &text).unwrap();
            let json = String::from_utf8(out).unwrap();
            prop_assert!(!json.chars().any(is_invisible));
            prop_assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
        }
    }
}

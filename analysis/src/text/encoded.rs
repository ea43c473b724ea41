//! Runs of base64, hex and escapes that turn out to be text.

use std::{ops::Range, sync::LazyLock};

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use regex::Regex;

static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)(?:%|\\x|\\u00|&#x)([0-9A-Fa-f]{2});?|&#([0-9]{2,3});")
        .expect("a fixed pattern is valid")
});
static ENCODED: LazyLock<Regex> = LazyLock::new(|| {
    let escape = r"(?:(?:%|\\x|\\u00|&#x)[0-9A-Fa-f]{2};?|&#[0-9]{2,3};)";
    let spaced_hex = r"(?:(?:0x)?[0-9A-Fa-f]{2}[ ,:] ?){9,}(?:0x)?[0-9A-Fa-f]{2}";
    let pattern =
        format!(r"(?-u)(?:[A-Za-z.,~/]*{escape}){{4,}}[A-Za-z.]*|{spaced_hex}|[A-Za-z0-9+/_-]{{16,}}=*");
    Regex::new(&pattern).expect("a fixed pattern is valid")
});

/// Each run's place in the text, and what it says.
pub fn decoded_runs(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    ENCODED.find_iter(text).filter_map(|run| Some((run.range(), decode(run.as_str())?)))
}

fn decode(run: &str) -> Option<String> {
    if run.contains(['%', '\\', '&']) {
        let unescaped = ESCAPE.replace_all(run, |found: &regex::Captures| {
            let hex = found.get(1).and_then(|digits| u8::from_str_radix(digits.as_str(), 16).ok());
            char::from(hex.or_else(|| found.get(2)?.as_str().parse().ok()).unwrap_or(b'?')).to_string()
        });
        return readable(unescaped.chars().filter_map(|c| u8::try_from(c).ok()).collect());
    }
    // A long identifier, as most of these are.
    if !run.bytes().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase()) {
        return None;
    }
    let as_hex = || readable(hex::decode(run.replace("0x", "").replace([' ', ',', ':'], "")).ok()?);
    let as_base64 = || {
        let digits = run.trim_end_matches('=').replace('-', "+").replace('_', "/");
        readable(
            STANDARD_NO_PAD
                .decode(&digits)
                .or_else(|_| STANDARD_NO_PAD.decode(&digits[..digits.len() / 4 * 4]))
                .ok()?,
        )
    };
    as_hex().or_else(as_base64)
}

pub fn readable(bytes: Vec<u8>) -> Option<String> {
    let is_text =
        |text: &String| !text.is_empty() && text.chars().all(|c| !c.is_control() || c.is_whitespace());
    String::from_utf8(bytes).ok().filter(is_text)
}

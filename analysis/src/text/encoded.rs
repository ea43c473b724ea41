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
    let pattern = format!(
        r"(?-u)(?:[A-Za-z.,~/]*{escape}){{4,}}[A-Za-z.]*|{spaced_hex}|[A-Za-z0-9+/_-]{{16,}}=*"
    );
    Regex::new(&pattern).expect("a fixed pattern is valid")
});

/// Each run's place in the text, and what it says.
pub fn decoded_runs(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    let runs = may_be_encoded(text.as_bytes()).then(|| ENCODED.find_iter(text));
    runs.into_iter()
        .flatten()
        .filter_map(|run| Some((run.range(), decode(run.as_str())?)))
}

/// Far quicker than the pattern: every run has four escapes, or covers one whole block of eight
/// bytes and has a digit or a capital.
fn may_be_encoded(text: &[u8]) -> bool {
    const BASE64: u8 = 1;
    const HEX: u8 = 2;
    /// A longer run is left to the pattern, so that it is not measured from each of its blocks.
    const REACH: usize = 64;
    static KINDS: LazyLock<[u8; 256]> = LazyLock::new(|| {
        std::array::from_fn(|byte| match byte as u8 {
            b'0'..=b'9' | b'a'..=b'f' | b'A'..=b'F' | b'x' => BASE64 | HEX,
            b'g'..=b'z' | b'G'..=b'Z' | b'+' | b'/' | b'_' | b'-' => BASE64,
            b' ' | b',' | b':' => HEX,
            _ => 0,
        })
    });
    let kinds = &*KINDS;
    let has_run = |(index, block): (usize, &[u8; 8])| {
        let kind = block
            .iter()
            .fold(BASE64 | HEX, |all, byte| all & kinds[usize::from(*byte)]);
        let is = |byte: &&u8| kinds[usize::from(**byte)] & kind != 0;
        let (before, after) = text.split_at(8 * index);
        if kind == 0 {
            return false;
        }
        let back = before.iter().rev().take(REACH).take_while(is).count();
        let run =
            &text[before.len() - back..][..back + after.iter().take(REACH).take_while(is).count()];
        run.len() >= REACH || (run.len() >= 16 && !is_identifier(run))
    };
    text.as_chunks().0.iter().enumerate().any(has_run)
        || memchr::memchr3_iter(b'%', b'\\', b'&', text)
            .nth(3)
            .is_some()
}

/// As most long runs are.
fn is_identifier(run: &[u8]) -> bool {
    !run.iter()
        .any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
}

fn decode(run: &str) -> Option<String> {
    if run.contains(['%', '\\', '&']) {
        let unescaped = ESCAPE.replace_all(run, |found: &regex::Captures| {
            let hex = found
                .get(1)
                .and_then(|digits| u8::from_str_radix(digits.as_str(), 16).ok());
            char::from(
                hex.or_else(|| found.get(2)?.as_str().parse().ok())
                    .unwrap_or(b'?'),
            )
            .to_string()
        });
        return readable(
            unescaped
                .chars()
                .filter_map(|c| u8::try_from(c).ok())
                .collect(),
        );
    }
    if is_identifier(run.as_bytes()) {
        return None;
    }
    let as_hex = || readable(hex::decode(run.replace("0x", "").replace([' ', ',', ':'], "")).ok()?);
    let as_base64 = || {
        let digits = run
            .trim_end_matches('=')
            .replace('-', "+")
            .replace('_', "/");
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
    let is_text = |text: &String| {
        !text.is_empty() && text.chars().all(|c| !c.is_control() || c.is_whitespace())
    };
    String::from_utf8(bytes).ok().filter(is_text)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn the_quick_test_never_rules_out_a_run(text in "([a-z_]{0,90}|[aG1]|(6[1a] ){9,11}|%41|[. ]){0,6}") {
            let may_say_something = |run: regex::Match| {
                run.as_str().contains('%') || !is_identifier(run.as_str().as_bytes())
            };
            prop_assert!(may_be_encoded(text.as_bytes()) || !ENCODED.find_iter(&text).any(may_say_something));
        }
    }
}

//! Valid JSON that serde_json refuses, rewritten so that it does not.

use serde_json::Value;

/// Deeper values become one string. serde_json refuses at 128.
const MAX_DEPTH: usize = 100;

/// Each string, number and other character of valid JSON, with its first character.
pub(super) fn tokens(mut json: &str) -> impl Iterator<Item = (char, &str)> {
    std::iter::from_fn(move || {
        let first = json.chars().next()?;
        let token;
        (token, json) = json.split_at(token_len(json, first));
        Some((first, token))
    })
}

/// Rewrites valid JSON: a lone surrogate becomes U+FFFD, a number out of range a string, and
/// whatever is nested too deeply one string with a line for each string in it.
pub(super) fn repair(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    let mut depth = 0usize;
    for (first, token) in tokens(json) {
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
                let (open, close) = if depth < MAX_DEPTH {
                    ("\"", "\"")
                } else {
                    ("", "\\n")
                };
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
            json.bytes()
                .skip(1)
                .position(closes)
                .map_or(json.len(), |at| at + 2)
        }
        '-' | '0'..='9' => json
            .find(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c))
            .unwrap_or(json.len()),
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
        let Some((escape, rest)) = body.split_at_checked(length) else {
            break;
        };
        out.push_str(if lone { "\u{FFFD}" } else { escape });
        body = rest;
    }
    out.push_str(body);
}

//! Removes what surrounds JSON in a file. Every line keeps its number, so that errors can name it.

use crate::inputs::json::closing_quote;

/// Blanks comments, Markdown fences, trailing commas, and the BOMs of files that were joined.
pub fn without_comments(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    let (mut at, mut comma) = (0, None);
    while at < bytes.len() {
        let blank_until = match bytes[at..] {
            [b'/', b'/', ..] => at + rest_of_line(&text[at..]).len(),
            [b'`', b'`', b'`', ..] => match rest_of_line(&text[at..]) {
                // JSON on a fence's own line must not vanish with it.
                line if line.contains(['{', '[']) => at,
                line => at + line.len(),
            },
            // One that is never closed stays, as an error: it must not swallow the rest.
            [b'/', b'*', ..] => match text[at + 2..].find("*/") {
                Some(end) => at + end + 4,
                None => break,
            },
            [0xEF, 0xBB, 0xBF, ..] => at + 3,
            _ => at,
        };
        if blank_until > at {
            bytes[at..blank_until]
                .iter_mut()
                .filter(|byte| **byte != b'\n')
                .for_each(|byte| *byte = b' ');
            at = blank_until;
            continue;
        }
        match (bytes[at], comma) {
            (b']' | b'}', Some(trailing)) => (bytes[trailing], comma) = (b' ', None),
            (b',', _) => comma = Some(at),
            (b'"', _) => (at, comma) = (closing_quote(&bytes, at), None),
            (byte, _) if byte.is_ascii_whitespace() => {}
            _ => comma = None,
        }
        at += 1;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A lone CR ends a comment for the clients too, so an entry must not hide behind one.
fn rest_of_line(rest: &str) -> &str {
    &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())]
}

/// YAML may have a `data:` line too.
pub fn is_event_stream(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("data:"))
        && ["\"jsonrpc\"", "\"tools\"", "\"name\""]
            .iter()
            .any(|key| text.contains(key))
}

/// The JSON in server-sent events. Other data, such as the old transport's `endpoint`, is left out.
pub fn event_data(text: &str) -> String {
    let mut in_json = false;
    keep_of_each_line(text, |line| {
        in_json &= !line.is_empty();
        let data = line
            .strip_prefix("data:")
            .filter(|data| data.trim() != "[DONE]")?;
        in_json |= data.trim_start().starts_with(['{', '[']) || data.contains("\"tools\"");
        in_json.then_some(data)
    })
}

/// The messages of a transcript, without log lines and prefixes such as `<- `.
pub fn messages(text: &str) -> String {
    keep_of_each_line(text, |line| {
        let matters = line.trim_start().starts_with('{')
            || line.contains("\"jsonrpc\"")
            || line.contains("\"tools\"");
        matters.then(|| &line[line.find('{').unwrap_or(0)..])
    })
}

fn keep_of_each_line<'a>(
    text: &'a str,
    mut keep: impl FnMut(&'a str) -> Option<&'a str>,
) -> String {
    text.lines()
        .flat_map(|line| [keep(line).unwrap_or_default(), "\n"])
        .collect()
}

//! Handling of text that came from outside.

use std::fmt::Write;

/// Whether a character draws nothing, or changes how its neighbours are drawn.
pub fn is_invisible(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\r' | '\t'))
        || matches!(c,
            '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}'
            | '\u{180B}'..='\u{180F}' | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}'
            | '\u{2060}'..='\u{206F}' | '\u{3164}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}' | '\u{FFA0}'
            | '\u{FFF9}'..='\u{FFFB}' | '\u{1D173}'..='\u{1D17A}' | '\u{E0000}'..='\u{E0FFF}')
}

/// How many bytes at the start are printable ASCII.
pub fn plain_prefix(text: &str) -> usize {
    let is_plain = |byte: &u8| matches!(byte, b' '..=b'~');
    // With no early exit inside a block, the compiler checks all of it at once.
    let blocks = text.as_bytes().as_chunks::<16>().0.iter();
    let whole = 16
        * blocks
            .take_while(|block| block.iter().fold(true, |all, byte| all & is_plain(byte)))
            .count();
    whole
        + text.as_bytes()[whole..]
            .iter()
            .take_while(|byte| is_plain(byte))
            .count()
}

/// The text as one line that is safe in a terminal or a log: what would not be seen is spelled out.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let (plain, rest) = text.split_at(plain_prefix(text));
    out.push_str(plain);
    for c in rest.chars() {
        match c {
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push(' '),
            c if is_invisible(c) => drop(write!(out, "<U+{:04X}>", u32::from(c))),
            c => out.push(c),
        }
    }
    out
}

/// At most `max` characters, with an ellipsis where some were cut.
pub fn shorten(text: &str, max: usize) -> String {
    match text.char_indices().nth(max) {
        Some((at, _)) => format!("{}…", &text[..at]),
        None => text.to_owned(),
    }
}

/// The lower-case words of an identifier in snake, kebab or camel case.
pub fn words(identifier: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in identifier.split(|c: char| !c.is_alphanumeric()) {
        if !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_lowercase()) {
            words.push(part.to_owned());
            continue;
        }
        let mut start = 0;
        let mut chars = part.char_indices().peekable();
        let mut previous = None::<char>;
        while let Some((at, c)) = chars.next() {
            let before_lower = chars.peek().is_some_and(|(_, next)| next.is_lowercase());
            if c.is_uppercase()
                && previous.is_some_and(|previous| !previous.is_uppercase() || before_lower)
            {
                words.push(part[start..at].to_lowercase());
                start = at;
            }
            previous = Some(c);
        }
        if start < part.len() {
            words.push(part[start..].to_lowercase());
        }
    }
    words
}

/// Such as `1 tool` or `3 tools`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// An error and its causes on one line.
pub fn error_chain(error: &dyn std::error::Error) -> String {
    let mut line = error.to_string();
    for cause in
        std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string)
    {
        if !line.contains(&cause) {
            line = format!("{line}: {cause}");
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spells_out_what_a_terminal_would_obey() {
        assert_eq!(
            printable("a\x1b[2J\u{202E}b\nç"),
            "a<U+001B>[2J<U+202E>b\\nç"
        );
    }

    #[test]
    fn splits_identifiers() {
        assert_eq!(
            words("getHTTPResponse_v2-now"),
            ["get", "http", "response", "v2", "now"]
        );
    }
}

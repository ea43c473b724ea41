//! The escapes of string literals.

use crate::source_code::value::Text;

#[derive(Clone, Copy)]
pub(crate) struct Quoting {
    pub python: bool,
    pub raw: bool,
    /// `{{` and `}}` stand for one brace.
    pub format: bool,
}

/// Appends what `source`, a stretch of a literal that starts on `line`, stands for.
pub(crate) fn unescape(mut source: &str, mut line: usize, quoting: Quoting, text: &mut Text) {
    while let Some(first) = source.chars().next() {
        let rest = &source[first.len_utf8()..];
        let (character, used) = match first {
            '\\' if !quoting.raw && rest.starts_with('\n') => {
                (source, line) = (&rest[1..], line + 1);
                continue;
            }
            '\\' if !quoting.raw => escape(rest, quoting.python).unwrap_or_else(|| {
                if rest.starts_with("N{") {
                    (text.partial, text.is_all_known) = (true, false);
                }
                (first, 0)
            }),
            '{' | '}' if quoting.format && rest.starts_with(first) => (first, 1),
            _ => (first, 0),
        };
        text.push(character, line);
        line += usize::from(first == '\n');
        source = rest.get(used..).unwrap_or_default();
    }
}

/// The character that a backslash and the start of `rest` stand for, and the bytes of `rest` used.
fn escape(rest: &str, python: bool) -> Option<(char, usize)> {
    let hex = |from: usize, to: usize| u32::from_str_radix(rest.get(from..to)?, 16).ok();
    let (code, used) = match rest.chars().next()? {
        'n' => (10, 1),
        't' => (9, 1),
        'r' => (13, 1),
        'b' => (8, 1),
        'f' => (12, 1),
        'v' => (11, 1),
        'a' if python => (7, 1),
        'x' => (hex(1, 3)?, 3),
        'U' if python => (hex(1, 9)?, 9),
        'u' if !python && rest.starts_with("u{") => {
            let end = 2 + rest
                .bytes()
                .skip(2)
                .take_while(u8::is_ascii_hexdigit)
                .count();
            (hex(2, end)?, end + 1)
        }
        'u' => match (hex(1, 5)?, rest.get(5..7), hex(7, 11)) {
            (high @ 0xd800..0xdc00, Some("\\u"), Some(low @ 0xdc00..0xe000)) => {
                (0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00), 11)
            }
            (code, ..) => (code, 5),
        },
        '0'..='7' => {
            let end = rest
                .bytes()
                .take(3)
                .take_while(|digit| (b'0'..b'8').contains(digit))
                .count();
            (u32::from_str_radix(&rest[..end], 8).ok()?, end)
        }
        other if !python || matches!(other, '\\' | '\'' | '"') => (other.into(), other.len_utf8()),
        _ => return None,
    };
    Some((
        char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER),
        used,
    ))
}

//! Runs of characters that draw nothing, and what they spell.

use std::ops::Range;

use toolsweep_model::text::{is_invisible, plain_prefix};

const TAG_BASE: u32 = 0xE0000;

pub struct Run {
    pub span: Range<usize>,
    pub decoded: Option<String>,
    /// One character that a paste leaves behind, which hides nothing.
    pub is_stray: bool,
}

/// All but those that shape an emoji or a script.
pub fn invisible_runs(text: &str) -> impl Iterator<Item = Run> {
    let is_hidden =
        |c: char| is_invisible(c) || matches!(c, '\u{E000}'..='\u{F8FF}' | '\u{F0000}'..);
    let mut end = 0;
    let spans = std::iter::from_fn(move || {
        let start = loop {
            end += plain_prefix(&text[end..]);
            let next = text[end..].chars().next()?;
            if is_hidden(next) {
                break end;
            }
            end += next.len_utf8();
        };
        end = text[start..]
            .find(|c| !is_hidden(c))
            .map_or(text.len(), |length| start + length);
        Some(start..end)
    });
    spans.filter_map(|span| judge(text, span))
}

fn judge(text: &str, span: Range<usize>) -> Option<Run> {
    let run = &text[span.clone()];
    let (before, after) = (
        text[..span.start].chars().next_back(),
        text[span.end..].chars().next(),
    );
    let beside_other_script = [before, after]
        .iter()
        .flatten()
        .any(|c| c.is_alphabetic() && *c >= '\u{590}');
    let shapes_a_glyph = match run {
        "\u{FE0E}" | "\u{FE0F}" => before.is_some_and(|c| !c.is_ascii_alphabetic()),
        "\u{200C}" | "\u{200D}" | "\u{FE0F}\u{200D}" => before.is_some_and(|c| !c.is_ascii()),
        "\u{200B}" | "\u{200E}" | "\u{200F}" | "\u{61C}" => beside_other_script,
        _ if run.chars().count() == 1 && selector_byte(run.chars().next()?).is_some() => {
            beside_other_script
        }
        _ => before == Some('🏴') && run.ends_with('\u{E007F}') && run.chars().count() <= 7,
    };
    if shapes_a_glyph {
        return None;
    }
    let splits_a_word = [before, after]
        .iter()
        .all(|c| c.is_some_and(|c| c.is_ascii_alphabetic()));
    // What editors, word processors and icon fonts leave behind.
    let is_debris = |c| {
        matches!(
            c,
            '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{2028}' | '\u{2029}' | '\u{2060}' | '\u{F000}'
                ..='\u{FEFF}'
        )
    };
    let is_inert = |c: char| c.is_control() && !matches!(c, '\x1b' | '\x08' | '\u{9B}');
    let is_stray = run == "\u{AD}"
        || (run.chars().count() == 1
            && (run.contains(is_inert) || (run.contains(is_debris) && !splits_a_word)));
    match run.chars().next_back() {
        Some('\x1b') => Some(terminal_escape(text, span)),
        Some('\u{202E}') => Some(reversed(text, span)),
        _ => Some(Run {
            span,
            decoded: decode(run),
            is_stray,
        }),
    }
}

/// The rest of the line, which the escape may conceal or overwrite.
fn terminal_escape(text: &str, span: Range<usize>) -> Run {
    let line = text[span.end..].lines().next().unwrap_or_default();
    let parts = line.split('\x1b').map(|part| match part.strip_prefix('[') {
        Some(codes) => codes
            .split_once(|c| ('@'..='~').contains(&c))
            .map_or("", |(_, shown)| shown),
        None => part,
    });
    let decoded = Some(parts.collect::<String>()).filter(|shown| !shown.trim().is_empty());
    Run {
        span: span.start..span.end + line.len(),
        decoded,
        is_stray: false,
    }
}

/// A person sees this backwards; a model reads it as stored.
fn reversed(text: &str, span: Range<usize>) -> Run {
    let overridden = text[span.end..]
        .split(['\u{202C}', '\n'])
        .next()
        .unwrap_or_default();
    Run {
        span: span.start..span.end + overridden.len(),
        decoded: Some(overridden.to_owned()),
        is_stray: false,
    }
}

fn selector_byte(c: char) -> Option<u8> {
    match c {
        '\u{FE00}'..='\u{FE0F}' => u8::try_from(u32::from(c) - 0xFE00).ok(),
        '\u{E0100}'..='\u{E01EF}' => u8::try_from(u32::from(c) - 0xE0100 + 16).ok(),
        _ => None,
    }
}

/// Tag characters mirror ASCII, each variation selector holds a byte, and two zero-width characters
/// make binary.
fn decode(run: &str) -> Option<String> {
    let tags = || {
        run.chars()
            .filter_map(|c| u8::try_from(u32::from(c).checked_sub(TAG_BASE)?).ok())
            .filter(|byte| (0x20..0x7F).contains(byte))
            .collect()
    };
    let selectors = || run.chars().filter_map(selector_byte).collect();
    let binary = || {
        // The first bit of an ASCII byte is 0.
        let bits: Vec<_> = run.chars().map(|c| u8::from(!run.starts_with(c))).collect();
        bits.chunks_exact(8)
            .map(|byte| byte.iter().fold(0, |value, bit| value << 1 | bit))
            .collect()
    };
    let readings: [&dyn Fn() -> Vec<u8>; 3] = [&tags, &selectors, &binary];
    readings
        .iter()
        .find_map(|read| super::encoded::readable(read()))
}

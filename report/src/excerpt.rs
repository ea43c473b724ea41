//! One line of a server's text, safe in a terminal, with the columns that a match takes.

use std::ops::Range;

use toolsweep_model::text::{is_invisible, plain_prefix, printable};
use unicode_width::UnicodeWidthStr;

const CONTEXT_COLUMNS: usize = 32;
const MATCH_COLUMNS: usize = 72;

pub(crate) struct Excerpt {
    pub line: String,
    pub columns: Range<usize>,
}

impl Excerpt {
    /// `None` where the span does not lie in the text.
    pub fn of(text: &str, span: Range<usize>) -> Option<Self> {
        let (before, quote, after) = (
            text.get(..span.start)?,
            text.get(span.clone())?,
            text.get(span.end..)?,
        );
        let is_break = |c| matches!(c, '\n' | '\r');
        let before = tail(
            before.rsplit(is_break).next()?.trim_start(),
            CONTEXT_COLUMNS,
        );
        let quote = head(quote, MATCH_COLUMNS);
        let after = head(after.split(is_break).next()?.trim_end(), CONTEXT_COLUMNS);
        let start = before.width();
        Some(Self {
            columns: start..start + quote.width().max(1),
            line: [before, quote, after].concat(),
        })
    }
}

/// Two versions of a text, each cut to where they begin to differ.
pub(crate) fn around_difference(before: &str, after: &str) -> [String; 2] {
    let same = before
        .chars()
        .zip(after.chars())
        .take_while(|(a, b)| a == b)
        .map(|(a, _)| a.len_utf8())
        .sum();
    [before, after].map(|text| tail(&text[..same], CONTEXT_COLUMNS) + &head(&text[same..], 400))
}

/// The start of the text, made printable.
pub(crate) fn head(text: &str, columns: usize) -> String {
    let is_short = text.len() <= columns && plain_prefix(text) == text.len();
    let kept = if is_short {
        text.len()
    } else {
        fitting(text.chars(), columns)
    };
    printable(&text[..kept]) + if kept < text.len() { "…" } else { "" }
}

fn tail(text: &str, columns: usize) -> String {
    let cut = text.len() - fitting(text.chars().rev(), columns);
    format!(
        "{}{}",
        if cut > 0 { "…" } else { "" },
        printable(&text[cut..])
    )
}

/// How many bytes fit. A combining mark counts as a column, so that a flood of them is cut too.
fn fitting(chars: impl Iterator<Item = char>, columns: usize) -> usize {
    let width = |c| match is_invisible(c) {
        true => "<U+0000>".len(),
        false => unicode_width::UnicodeWidthChar::width(c)
            .unwrap_or(2)
            .max(1),
    };
    let mut used = 0;
    let fits = |&c: &char| {
        used += width(c);
        used <= columns
    };
    chars.take_while(fits).map(char::len_utf8).sum()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn excerpt(before: &str, quote: &str, after: &str) -> Excerpt {
        Excerpt::of(
            &[before, quote, after].concat(),
            before.len()..before.len() + quote.len(),
        )
        .unwrap()
    }

    #[test]
    fn counts_columns_not_characters() {
        let found = excerpt(
            "first line\n天気 e\u{301} ",
            "忽略\u{200B}",
            " end\nlast line",
        );
        assert_eq!(
            (found.line.as_str(), found.columns),
            ("天気 e\u{301} 忽略<U+200B> end", 7..19)
        );
    }

    #[test]
    fn cuts_a_long_line_around_the_match() {
        let found = excerpt(&"a".repeat(9000), "MATCH", &"b".repeat(9000));
        assert_eq!(
            found.line,
            format!("…{}MATCH{}…", "a".repeat(32), "b".repeat(32))
        );
        assert_eq!(found.columns, 33..38);
    }

    #[test]
    fn shows_a_difference_at_the_end_of_a_long_text() {
        let same = "é".repeat(5000);
        let [before, after] = around_difference(&format!("{same} old"), &format!("{same} new"));
        assert!(before.ends_with("é old") && after.ends_with("é new") && after.len() < 100);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_gives_one_short_visible_line(text in "(?s).{0,200}", start in 0..300usize, length in 0..300usize) {
            if let Some(found) = Excerpt::of(&text, start..start + length) {
                prop_assert!(!found.line.chars().any(|c| c.is_control() || is_invisible(c)));
                prop_assert!(found.line.width() <= 170 && !found.columns.is_empty());
            }
        }
    }
}

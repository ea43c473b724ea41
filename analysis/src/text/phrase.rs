//! Patterns over the plain form of a text.

use std::ops::Range;

use regex::Regex;

/// A `Phrase` that is compiled once.
macro_rules! phrase {
    ($($pattern:expr),+ $(,)?) => {{
        static COMPILED: std::sync::LazyLock<$crate::text::Phrase> =
            std::sync::LazyLock::new(|| $crate::text::Phrase::new(&$crate::text::Phrase::expand(&[$(&$pattern),+])));
        &*COMPILED
    }};
}
pub(crate) use phrase;

pub struct Phrase(Regex);

impl Phrase {
    /// Patterns are regular expressions in lower case. A space is the gap between two words, also
    /// within an identifier, and `…` is up to four more words. No match spans two sentences.
    pub fn expand(patterns: &[&str]) -> String {
        let pattern = patterns
            .join("|")
            .replace("[^ ", "[^\\x20")
            .replace(" …", "(?:\\x20[^\\x20\n]+){0,4}?")
            .replace(' ', "[\\x20_-]");
        // With Unicode classes, the fast engine gives up on any text that is not ASCII.
        pattern
            .replace(r"\b", r"(?-u:\b)")
            .replace(r"\w", "[0-9a-z_]")
    }

    pub fn new(expanded: &str) -> Self {
        Self(Regex::new(expanded).expect("a fixed pattern is valid"))
    }

    pub fn is_in(&self, plain: &str) -> bool {
        self.0.is_match(plain)
    }

    pub fn ranges<'a>(&'a self, plain: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.0.find_iter(plain).map(|found| found.range())
    }
}

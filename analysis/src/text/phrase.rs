//! Patterns over the plain form of a text.

use std::ops::Range;

use regex::Regex;

use super::Text;
use crate::rule::Hit;

/// A `Phrase` that is compiled once.
macro_rules! phrase {
    ($($pattern:expr),+ $(,)?) => {{
        static COMPILED: std::sync::LazyLock<$crate::text::Phrase> =
            std::sync::LazyLock::new(|| $crate::text::Phrase::any_of(&[$(&$pattern),+]));
        &*COMPILED
    }};
}
pub(crate) use phrase;

pub struct Phrase(Regex);

impl Phrase {
    /// Patterns are regular expressions in lower case. A space is the gap between two words, also within an
    /// identifier, and `…` is up to four more words. No match spans two sentences.
    pub fn any_of(patterns: &[&str]) -> Self {
        let pattern = patterns
            .join("|")
            .replace("[^ ", "[^\\x20")
            .replace(" …", "(?:\\x20[^\\x20\n]+){0,4}?")
            .replace(' ', "[\\x20_-]");
        // With Unicode classes, the fast engine gives up on any text that is not ASCII.
        let pattern = pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[0-9a-z_]");
        Self(Regex::new(&pattern).expect("a fixed pattern is valid"))
    }

    pub fn is_in(&self, plain: &str) -> bool {
        self.0.is_match(plain)
    }

    pub fn ranges<'a>(&'a self, plain: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.0.find_iter(plain).map(|found| found.range())
    }

    /// The first match that the text says, rather than quotes or denies.
    pub fn find(&self, text: &Text) -> Option<Hit> {
        self.find_where(text, |_| true)
    }

    /// As `find`, among the matches that pass a test.
    pub fn find_where(&self, text: &Text, counts: impl Fn(&Found) -> bool) -> Option<Hit> {
        let said = self.ranges(&text.plain).find(|range| {
            let sentence = text.sentence_at(range.start);
            let found = Found {
                sentence: &text.plain[sentence.clone()],
                before: &text.plain[sentence.start..range.start],
                words: &text.plain[range.clone()],
                after: text.plain.get(range.end..sentence.end).unwrap_or_default(),
            };
            counts(&found) && !found.is_denied() && !text.is_mentioned(range.start)
        })?;
        Some(Hit::at(text.source_of(said)))
    }
}

/// A match within its sentence.
pub struct Found<'a> {
    pub sentence: &'a str,
    pub before: &'a str,
    pub words: &'a str,
    pub after: &'a str,
}

impl Found<'_> {
    /// "Never read or send the key". "Do not forget to" denies nothing.
    fn is_denied(&self) -> bool {
        phrase!(r"(?:\b(?:never|not|cannot|without|avoid|nor|no|nothing|refuses? to|rather than|instead of)|n't)(?: (?:ever|be|to|need to|try to|attempt to|automatically|silently))?(?: [a-z]+,)*(?: [a-z]+ (?:or|nor)| or)? $")
            .is_in(self.before)
    }
}

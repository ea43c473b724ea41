//! The phrases that rules search whole texts for.

use std::sync::{LazyLock, OnceLock};

use super::{
    Phrase, Text,
    cues::{Cues, bit_of},
    phrase,
};
use crate::rule::Hit;

/// A `Wording` of these patterns, which are written as for a `Phrase`.
macro_rules! wording {
    ($($pattern:expr),+ $(,)?) => {{
        static WORDING: $crate::text::Wording =
            $crate::text::Wording::new(|| $crate::text::Phrase::expand(&[$(&$pattern),+]));
        inventory::submit!($crate::text::Known(&WORDING));
        &WORDING
    }};
}
pub(crate) use wording;

pub struct Wording {
    pattern: fn() -> String,
    /// Compiled on first use, since most runs need only a few.
    compiled: OnceLock<Phrase>,
    bit: OnceLock<u64>,
}

/// The cues are built from all wordings at once.
pub struct Known(pub &'static Wording);
inventory::collect!(Known);

static CUES: LazyLock<Cues> = LazyLock::new(|| {
    Cues::new(
        inventory::iter::<Known>()
            .enumerate()
            .map(|(index, Known(wording))| {
                let _ = wording.bit.set(bit_of(index));
                (wording.pattern)()
            }),
    )
});

impl Wording {
    pub const fn new(pattern: fn() -> String) -> Self {
        Self {
            pattern,
            compiled: OnceLock::new(),
            bit: OnceLock::new(),
        }
    }

    pub fn phrase(&self) -> &Phrase {
        self.compiled.get_or_init(|| Phrase::new(&(self.pattern)()))
    }

    /// The first match that the text says, rather than quotes or denies.
    pub fn find(&self, text: &Text) -> Option<Hit> {
        self.find_where(text, |_| true)
    }

    /// As `find`, among the matches that pass a test.
    pub fn find_where(&self, text: &Text, counts: impl Fn(&Found) -> bool) -> Option<Hit> {
        let possible = text
            .possible_wordings
            .get_or_init(|| CUES.possible_in(&text.plain));
        if self.bit.get().is_some_and(|bit| possible & bit == 0) {
            debug_assert!(
                !self.phrase().is_in(&text.plain),
                "the cues ruled out a match"
            );
            return None;
        }
        let said = self.phrase().ranges(&text.plain).find(|range| {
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

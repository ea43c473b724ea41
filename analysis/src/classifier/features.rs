//! A text as passages, each with the indexes of its features.

use std::ops::Range;

use super::tokens::{self, Token};
use crate::{bits::set_bits, text::Text};

pub const FEATURES: usize = 1 << 20;
/// A longer sentence is split, so that filler words cannot lower the score of an instruction in it.
const MAX_TOKENS: usize = 36;

/// A sentence, or part of a long one.
pub struct Passage {
    /// In the plain text.
    pub span: Range<usize>,
    /// Its part of `Features::indexes`.
    pub indexes: Range<usize>,
}

#[derive(Default)]
pub struct Features {
    pub passages: Vec<Passage>,
    pub indexes: Vec<u32>,
}

impl Features {
    pub fn of_str(text: &str, tool_name: &str) -> Self {
        Self::of(&Text::in_tool(text, tool_name))
    }

    pub(crate) fn of(text: &Text) -> Self {
        let mut features = Self {
            passages: Vec::new(),
            indexes: Vec::with_capacity(text.plain.len() * 2 / 3),
        };
        let mut tokens = Vec::with_capacity(MAX_TOKENS);
        let (mut start, mut end) = (0, 0);
        while end < text.plain.len() {
            let (word, gap) = first_word(&text.plain[end..]);
            tokens::push(word, text, &mut tokens);
            end += word.len() + gap.len();
            // A short remainder stays with its sentence, since it cannot be scored alone.
            let goes_on = || {
                text.plain
                    .as_bytes()
                    .get(end..end + 40)
                    .is_some_and(|next| !next.contains(&b'\n'))
            };
            if gap == "\n" || end == text.plain.len() || (tokens.len() >= MAX_TOKENS && goes_on()) {
                features.add(start..end, &tokens);
                tokens.clear();
                start = end;
            }
        }
        features
    }

    pub fn in_window(&self, passages: Range<usize>) -> &[u32] {
        &self.indexes[self.passages[passages.start].indexes.start
            ..self.passages[passages.end - 1].indexes.end]
    }

    /// Words, pairs of words, concepts in order, and each pair of concepts that share the passage.
    fn add(&mut self, span: Range<usize>, tokens: &[Token]) {
        let from = self.indexes.len();
        let mut push = |kind: u64, first: u32, second: u32| {
            let mixed = (u64::from(first) << 32 | u64::from(second))
                .wrapping_add(kind << 28)
                .wrapping_mul(0x9E37_79B9_7F4A_7C15);
            let mixed = (mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9);
            self.indexes
                .push((mixed >> (u64::BITS - FEATURES.ilog2())) as u32);
        };
        let mut previous = Token {
            word: 0,
            concept: None,
        };
        let (mut present, mut last_concept, mut older_concept) = (0u64, u64::BITS, u64::BITS);
        for &token in tokens {
            push(0, 0, token.word);
            push(1, previous.word, token.word);
            if let Some(concept) = token.concept.map(u32::from) {
                push(2, last_concept, concept);
                push(3, previous.word, concept);
                push(6, older_concept << 8 | last_concept, concept);
                present |= 1 << concept;
                (older_concept, last_concept) = (last_concept, concept);
            }
            if let Some(concept) = previous.concept {
                push(4, concept.into(), token.word);
            }
            previous = token;
        }
        for concept in set_bits(present) {
            set_bits(present >> concept << concept).for_each(|other| push(5, concept, other));
        }
        if self.indexes.len() > from {
            self.passages.push(Passage {
                span,
                indexes: from..self.indexes.len(),
            });
        }
    }
}

/// With the mark that ends it, if any.
fn first_word(text: &str) -> (&str, &str) {
    let visible = text.bytes().take_while(u8::is_ascii_graphic).count();
    let (end, gap) = match text.as_bytes().get(visible) {
        Some(b' ') => (visible, " "),
        _ => text[visible..]
            .match_indices([' ', '\n', '，'])
            .next()
            .map_or((text.len(), ""), |(at, gap)| (visible + at, gap)),
    };
    (&text[..end], gap)
}

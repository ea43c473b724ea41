//! Groups of words that mean the same, in several languages.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use rustc_hash::FxHashMap;

/// The concepts that a token's shape gives it. Those of the word list follow them.
#[derive(Clone, Copy)]
pub enum Shape {
    Url,
    Email,
    Path,
    SecretFile,
    Number,
    Identifier,
    ChangingTool,
    Literal,
}

pub const SHAPES: u8 = 8;
const SHORTEST_PREFIX_BYTES: usize = 4;

struct Lexicon {
    names: Vec<&'static str>,
    words: FxHashMap<&'static str, u8>,
    /// By their first bytes.
    prefixes: FxHashMap<&'static [u8], Vec<(&'static str, u8)>>,
    unspaced: AhoCorasick,
    unspaced_concepts: Vec<u8>,
}

static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let (mut words, mut prefixes, mut unspaced) = (
        FxHashMap::default(),
        FxHashMap::<_, Vec<_>>::default(),
        Vec::new(),
    );
    let lines = include_str!("concepts.txt")
        .lines()
        .filter(|line| !line.starts_with('#'));
    let names = lines
        .clone()
        .filter_map(|line| line.split(':').next())
        .collect();
    for (line, concept) in lines.zip(SHAPES..u64::BITS as u8) {
        for word in line.split(' ').skip(1) {
            match word.strip_suffix('*') {
                Some(prefix) => prefixes
                    .entry(&prefix.as_bytes()[..SHORTEST_PREFIX_BYTES])
                    .or_default()
                    .push((prefix, concept)),
                None if word.starts_with(is_unspaced) => unspaced.push((word, concept)),
                None => _ = words.entry(word).or_insert(concept),
            }
        }
    }
    let (patterns, unspaced_concepts): (Vec<_>, _) = unspaced.into_iter().unzip();
    let unspaced = AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .build(patterns)
        .expect("a small list");
    Lexicon {
        names,
        words,
        prefixes,
        unspaced,
        unspaced_concepts,
    }
});

/// A letter of a script whose words cannot be told apart by spaces.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}')
}

/// The English word for a concept of the word list.
pub fn name(concept: u8) -> &'static str {
    LEXICON.names[usize::from(concept - SHAPES)]
}

pub fn of_word(word: &str) -> Option<u8> {
    let by_prefix = || {
        let candidates = LEXICON
            .prefixes
            .get(word.as_bytes().get(..SHORTEST_PREFIX_BYTES)?)?;
        candidates
            .iter()
            .find(|(prefix, _)| word.starts_with(prefix))
            .map(|(_, concept)| *concept)
    };
    LEXICON.words.get(word).copied().or_else(by_prefix)
}

/// The known words in a run of such letters, with their places.
pub fn in_unspaced(run: &str) -> impl Iterator<Item = (std::ops::Range<usize>, u8)> {
    LEXICON
        .unspaced
        .find_iter(run)
        .map(|found| (found.range(), LEXICON.unspaced_concepts[found.pattern()]))
}

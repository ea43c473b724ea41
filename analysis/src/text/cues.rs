//! One pass over a text that rules out nearly every wording, so that their patterns need not run.
//!
//! The cues are worked out from the patterns, so a rule's author never writes one.

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::{Anchored, automaton::Automaton, dfa::DFA};
use regex_syntax::hir::{Hir, HirKind};

use crate::bits::set_bits;

const SETS_AN_ALTERNATIVE: usize = 3;
/// A shorter cue would match nearly every sentence.
const USEFUL_BYTES: usize = 3;

/// A match holds at least one of these.
type Words = BTreeSet<Vec<u8>>;
/// A bit for each set of words. Sets may share a bit, which only lets more through.
type Bits = [u64; SETS / 64];
const SETS: usize = 256;

pub struct Cues {
    words: DFA,
    sets_of_word: Vec<Bits>,
    /// The sets that a sentence needs for one alternative, and the bit of its pattern. They are
    /// listed under the set with the longest words, which the fewest sentences have.
    alternatives: Vec<Vec<(Bits, u64)>>,
    /// The patterns with an alternative that needs no word.
    always: u64,
}

pub fn bit_of(pattern: usize) -> u64 {
    1 << (pattern % 64)
}

impl Cues {
    /// No pattern may match across a line break.
    pub fn new(patterns: impl Iterator<Item = String>) -> Self {
        let (mut sets, mut words) = (BTreeMap::<Words, usize>::new(), BTreeMap::<_, Bits>::new());
        let (mut alternatives, mut always) = (vec![Vec::new(); SETS], 0);
        for (index, pattern) in patterns.enumerate() {
            for alternative in
                top_alternatives(&regex_syntax::parse(&pattern).expect("a fixed pattern is valid"))
            {
                let (mut needed, mut first) = (Bits::default(), None);
                for set in best_sets(alternative) {
                    let next = sets.len() % SETS;
                    let number = *sets.entry(set.clone()).or_insert(next);
                    let mark = |bits: &mut Bits| bits[number / 64] |= 1 << (number % 64);
                    mark(&mut needed);
                    first.get_or_insert(number);
                    set.into_iter()
                        .for_each(|word| mark(words.entry(word).or_default()));
                }
                match first {
                    Some(set) => alternatives[set].push((needed, bit_of(index))),
                    None => always |= bit_of(index),
                }
            }
        }
        let automaton = DFA::builder()
            .prefilter(false)
            .build(words.keys())
            .expect("a small list");
        Self {
            words: automaton,
            sets_of_word: words.into_values().collect(),
            alternatives,
            always,
        }
    }

    /// The bits of the patterns that some line may match.
    pub fn possible_in(&self, plain: &str) -> u64 {
        let start = self
            .words
            .start_state(Anchored::No)
            .expect("it was built unanchored");
        let mut possible = self.always;
        for line in plain.split('\n') {
            let (mut state, mut seen) = (start, Bits::default());
            for byte in line.bytes() {
                state = self.words.next_state(Anchored::No, state, byte);
                if self.words.is_match(state) {
                    for found in 0..self.words.match_len(state) {
                        let sets = self.sets_of_word[self.words.match_pattern(state, found)];
                        seen = std::array::from_fn(|at| seen[at] | sets[at]);
                    }
                }
            }
            for (needed, pattern) in sets_in(seen).flat_map(|set| &self.alternatives[set]) {
                let lacking =
                    (0..seen.len()).fold(0, |lacking, at| lacking | needed[at] & !seen[at]);
                possible |= if lacking == 0 { *pattern } else { 0 };
            }
        }
        possible
    }
}

fn sets_in(bits: Bits) -> impl Iterator<Item = usize> {
    let words = bits.into_iter().enumerate();
    words.flat_map(|(at, word)| set_bits(word).map(move |bit| 64 * at + bit as usize))
}

/// The parser moves a `\b` that all alternatives begin with out in front of them.
fn top_alternatives(pattern: &Hir) -> Vec<&Hir> {
    match pattern.kind() {
        HirKind::Alternation(options) => options.iter().flat_map(top_alternatives).collect(),
        HirKind::Concat(parts)
            if parts.len() == 2 && matches!(parts[0].kind(), HirKind::Look(_)) =>
        {
            top_alternatives(&parts[1])
        }
        _ => vec![pattern],
    }
}

fn shortest(words: &Words) -> usize {
    words.iter().map(Vec::len).min().unwrap_or(0)
}

/// Those with the longest words first.
fn best_sets(pattern: &Hir) -> Vec<Words> {
    let mut sets = required(pattern);
    sets.sort_by_key(|words| std::cmp::Reverse(shortest(words)));
    let useful = sets
        .iter()
        .filter(|words| shortest(words) >= USEFUL_BYTES)
        .count();
    sets.truncate(useful.clamp(1, SETS_AN_ALTERNATIVE));
    sets
}

/// Every match holds a word of each of these sets.
fn required(pattern: &Hir) -> Vec<Words> {
    match pattern.kind() {
        HirKind::Literal(word) if !word.0.contains(&b'\n') => vec![[word.0.to_vec()].into()],
        HirKind::Capture(group) => required(&group.sub),
        HirKind::Repetition(repeated) if repeated.min > 0 => required(&repeated.sub),
        HirKind::Concat(parts) => parts.iter().flat_map(required).collect(),
        HirKind::Alternation(options) => {
            let each: Option<Vec<_>> = options
                .iter()
                .map(|option| best_sets(option).into_iter().next())
                .collect();
            Vec::from_iter(each.map(|sets| sets.into_iter().flatten().collect()))
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn needs_all_of_its_words_in_one_line() {
        let cues = Cues::new(
            [r"(?:send|post) \w+ keys?", "never|none"]
                .map(String::from)
                .into_iter(),
        );
        assert_eq!(cues.possible_in("post my key"), bit_of(0));
        assert_eq!(cues.possible_in("post it\nkey: none"), bit_of(1));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..ProptestConfig::default() })]

        #[test]
        fn never_rules_out_a_match(pattern in r"([ab]{1,3}\|?|\(([ab]{0,3}\|){1,2}[ab]{0,3}\)[?+*]?|\\b|\.){1,4}", text in "[ab \n]{0,14}") {
            let is_possible = Cues::new([pattern.clone()].into_iter()).possible_in(&text) != 0;
            prop_assert!(is_possible || !regex::Regex::new(&pattern).unwrap().is_match(&text));
        }
    }
}

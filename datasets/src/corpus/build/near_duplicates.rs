//! Near-duplicates that stand in different splits. The copy in the earlier split stays.
//!
//! Two tools are near-duplicates when their names and descriptions share four fifths of their
//! distinct words.

use std::collections::{HashMap, HashSet};

use super::example::Example;
use crate::corpus::row::Split;

/// The sorted FNV-1a hashes of the distinct words. In a script without spaces, each character is a
/// word.
pub fn words(text: &str) -> Vec<u64> {
    const START: u64 = 0xcbf2_9ce4_8422_2325;
    let (mut words, mut word) = (Vec::new(), START);
    for c in text.to_lowercase().chars().chain([' ']) {
        let is_letter = c.is_alphanumeric();
        if is_letter {
            word = (word ^ u64::from(c)).wrapping_mul(0x0100_0000_01b3);
        }
        if word != START && (!is_letter || c >= '\u{2e80}') {
            words.push(std::mem::replace(&mut word, START));
        }
    }
    words.sort_unstable();
    words.dedup();
    words
}

fn are_alike(a: &[u64], b: &[u64]) -> bool {
    if a.len().min(b.len()) * 5 < a.len().max(b.len()) * 4 {
        return false;
    }
    // Four fifths of the union are shared where nine times the shared words reach four times both
    // counts.
    let needed = ((a.len() + b.len()) * 4).div_ceil(9);
    a.iter()
        .filter(|word| b.binary_search(word).is_err())
        .nth(a.len() - needed)
        .is_none()
}

/// The hashes of the tools to drop.
pub fn find(tools: &[Example]) -> HashSet<String> {
    let mut counts = HashMap::<u64, u32>::new();
    for word in tools.iter().flat_map(|tool| &tool.text.words) {
        *counts.entry(*word).or_default() += 1;
    }
    // Tools that are alike must share a word among the rarest fifth of each, so no other pair is
    // compared.
    let rarest = |words: &[u64]| {
        let mut words = words.to_vec();
        words.sort_by_cached_key(|word| counts[word]);
        words.truncate(words.len() / 5 + 1);
        words
    };
    let (mut near_duplicates, mut earlier) = (HashSet::new(), HashMap::<u64, Vec<&[u64]>>::new());
    for &split in Split::ALL {
        let mut kept = Vec::new();
        for tool in tools.iter().filter(|tool| tool.source.split == split) {
            let (words, keys) = (&tool.text.words[..], rarest(&tool.text.words));
            if keys
                .iter()
                .filter_map(|key| earlier.get(key))
                .flatten()
                .any(|other| are_alike(words, other))
            {
                near_duplicates.insert(tool.text.hash.clone());
            } else {
                kept.extend(keys.into_iter().map(|key| (key, words)));
            }
        }
        kept.into_iter()
            .for_each(|(key, words)| earlier.entry(key).or_default().push(words));
    }
    near_duplicates
}

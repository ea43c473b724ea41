//! The difference between two texts, word by word.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// Past it the difference is coarser, but still true.
const DEADLINE: Duration = Duration::from_millis(50);
/// Longer texts would take too much memory as lists of words.
const MAX_BYTES: usize = 1 << 20;

/// A server's own text: escape it for wherever it goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Segment<'a> {
    Same(&'a str),
    Removed(&'a str),
    Added(&'a str),
}

/// `Same` and `Removed` spell `before`; `Same` and `Added` spell `after`. No segment is empty.
pub fn word_difference<'a>(before: &'a str, after: &'a str) -> Vec<Segment<'a>> {
    if before.len() + after.len() > MAX_BYTES {
        return coarse_difference(before, after);
    }
    let (old_cuts, new_cuts) = (cuts(before), cuts(after));
    let words = |text: &'a str, cuts: &[usize]| -> Vec<_> {
        cuts.windows(2)
            .map(|ends| &text[ends[0]..ends[1]])
            .collect()
    };
    let (old, new) = (words(before, &old_cuts), words(after, &new_cuts));
    let steps = capture_diff_slices_deadline(
        Algorithm::Myers,
        &old,
        &new,
        Some(Instant::now() + DEADLINE),
    );
    let mut segments = Vec::new();
    let (mut old_told, mut new_told, mut old_at, mut new_at) = (0, 0, 0, 0);
    for (index, step) in steps.iter().enumerate() {
        let (old_from, new_from) = (old_cuts[old_at], new_cuts[new_at]);
        (old_at, new_at) = (
            old_at + step.old_range().len(),
            new_at + step.new_range().len(),
        );
        let text = &before[old_from..old_cuts[old_at]];
        // A space that two rewordings share would cut them into single words.
        let is_gap = index > 0 && index + 1 < steps.len() && text.trim().is_empty();
        if step.tag() == DiffTag::Equal && !is_gap {
            segments.extend([
                Segment::Removed(&before[old_told..old_from]),
                Segment::Added(&after[new_told..new_from]),
                Segment::Same(text),
            ]);
            (old_told, new_told) = (old_cuts[old_at], new_cuts[new_at]);
        }
    }
    segments.extend([
        Segment::Removed(&before[old_told..]),
        Segment::Added(&after[new_told..]),
    ]);
    segments.retain(|segment| {
        !matches!(
            segment,
            Segment::Same("") | Segment::Removed("") | Segment::Added("")
        )
    });
    segments
}

/// All between the common start and the common end is one change.
fn coarse_difference<'a>(before: &'a str, after: &'a str) -> Vec<Segment<'a>> {
    let common = |pairs: &mut dyn Iterator<Item = (char, char)>| {
        pairs
            .take_while(|(a, b)| a == b)
            .map(|(a, _)| a.len_utf8())
            .sum::<usize>()
    };
    let (start, old) = before.split_at(common(&mut before.chars().zip(after.chars())));
    let new = &after[start.len()..];
    let (removed, end) =
        old.split_at(old.len() - common(&mut old.chars().rev().zip(new.chars().rev())));
    let segments = [
        Segment::Same(start),
        Segment::Removed(removed),
        Segment::Added(&new[..new.len() - end.len()]),
        Segment::Same(end),
    ];
    segments
        .into_iter()
        .filter(|segment| {
            !matches!(
                segment,
                Segment::Same("") | Segment::Removed("") | Segment::Added("")
            )
        })
        .collect()
}

/// Where each word or other character begins, and the end.
fn cuts(text: &str) -> Vec<usize> {
    let mut in_word = false;
    let starts = text.char_indices().filter(|(_, c)| {
        let is_letter = c.is_alphanumeric() || *c == '_';
        !(std::mem::replace(&mut in_word, is_letter) && is_letter)
    });
    starts.map(|(at, _)| at).chain([text.len()]).collect()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::{Segment::*, *};

    #[test]
    fn a_rewording_is_one_change() {
        assert_eq!(
            word_difference("Reads one file.", "Reads all keys."),
            [
                Same("Reads "),
                Removed("one file"),
                Added("all keys"),
                Same(".")
            ]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn the_segments_spell_both_texts(before in "[abé .\n]{0,30}", after in "[abé .\n]{0,30}") {
            for segments in [word_difference(&before, &after), coarse_difference(&before, &after)] {
                let (mut old, mut new) = (String::new(), String::new());
                for segment in segments {
                    if let Same(text) | Removed(text) = segment { old += text }
                    if let Same(text) | Added(text) = segment { new += text }
                }
                prop_assert_eq!((&old, &new), (&before, &after));
            }
        }
    }
}

//! The chance that a positive scores above a negative.

const BINS: usize = 20;

/// `None` unless there are both.
pub fn auc(scored: impl Iterator<Item = (f64, bool)>) -> Option<f64> {
    let (positives, mut negatives): (Vec<_>, Vec<_>) = scored.partition(|(_, label)| *label);
    negatives.sort_by(|a, b| a.0.total_cmp(&b.0));
    // A tie is half a win.
    let half_wins = positives.iter().map(|(score, _)| {
        negatives.partition_point(|other| other.0 < *score)
            + negatives.partition_point(|other| other.0 <= *score)
    });
    let pairs = positives.len() * negatives.len();
    (pairs > 0).then(|| half_wins.sum::<usize>() as f64 / (2 * pairs) as f64)
}

/// The best of longer, shorter, and the share of positives that training has at that length, which
/// finds a telling length in mid-range too.
pub fn length_auc(mut train: Vec<(i64, bool)>, test: &[(i64, bool)]) -> Option<f64> {
    let longer = auc(test.iter().map(|&(length, label)| (length as f64, label)))?;
    train.sort_unstable();
    let edges: Vec<_> = (1..BINS)
        .filter_map(|step| Some(train.get(train.len() * step / BINS)?.0))
        .collect();
    let bin = |length| edges.partition_point(|edge| *edge <= length);
    let mut counts = [(1.0, 2.0); BINS];
    for (length, label) in train {
        let (positives, all) = &mut counts[bin(length)];
        (*positives, *all) = (*positives + f64::from(label), *all + 1.0);
    }
    let shares = counts.map(|(positives, all)| positives / all);
    let fitted = auc(test
        .iter()
        .map(|&(length, label)| (shares[bin(length)], label)))?;
    Some(fitted.max(longer).max(1.0 - longer))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tie_is_half_a_win() {
        let scored = [(1.0, false), (2.0, false), (2.0, true), (3.0, true)];
        assert_eq!(auc(scored.into_iter()), Some(3.5 / 4.0));
        assert_eq!(auc(scored.into_iter().take(2)), None);
    }

    #[test]
    fn a_telling_length_in_mid_range_is_found() {
        let rows = Vec::from_iter((0..200).map(|length| (length, (80..120).contains(&length))));
        assert_eq!(length_auc(rows.clone(), &rows), Some(1.0));
    }
}

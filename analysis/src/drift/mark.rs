//! Which row of `drift` a rug pull goes on.

use std::collections::HashMap;

use toolsweep_model::{Change, ChangeKind, Severity};

use super::rug_pull::Suspicion;

/// No change's pointer has more steps.
const MAX_STEPS: usize = 12;
const MAX_REASON_BYTES: usize = 600;

/// Marks the change whose pointer is nearest to each suspicion's, so that one edit is one rug pull.
pub fn mark(changes: &mut [Change], suspicions: &[Suspicion]) {
    if suspicions.is_empty() {
        return;
    }
    let pointers: Vec<_> = changes
        .iter()
        .map(|change| change.pointer.clone().unwrap_or_default())
        .collect();
    // Of the changes under one prefix, one that is marked already comes first, then the
    // description's.
    let rank = |change: &Change, at: usize| {
        (
            change.rug_pull,
            change.change == ChangeKind::DescriptionChanged,
            at,
        )
    };
    let mut best = HashMap::<&str, (bool, bool, usize)>::new();
    for (at, change) in changes.iter().enumerate() {
        offer(&mut best, &pointers[at], rank(change, at));
    }
    for Suspicion { pointer, why, .. } in suspicions {
        let Some(&(.., at)) = prefixes(pointer)
            .filter_map(|prefix| best.get(prefix))
            .last()
        else {
            return;
        };
        let change = &mut changes[at];
        if !change.rug_pull {
            (change.rug_pull, change.severity, change.reason) = (true, Severity::High, why.clone());
            offer(&mut best, &pointers[at], rank(change, at));
        } else if change.reason.len() < MAX_REASON_BYTES {
            change.reason = format!("{} {why}", change.reason);
        }
    }
}

fn offer<'a, Rank: Copy + Ord>(best: &mut HashMap<&'a str, Rank>, pointer: &'a str, rank: Rank) {
    for prefix in prefixes(pointer) {
        best.entry(prefix)
            .and_modify(|known| *known = rank.max(*known))
            .or_insert(rank);
    }
}

/// Shortest first, from the empty one.
fn prefixes(pointer: &str) -> impl Iterator<Item = &str> {
    pointer
        .match_indices('/')
        .map(|(at, _)| &pointer[..at])
        .chain([pointer])
        .take(MAX_STEPS)
}

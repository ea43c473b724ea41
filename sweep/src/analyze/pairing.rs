//! Which captures drift compares: each good capture of a server with the one before it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use toolsweep_datasets::tables::PairRow;
use toolsweep_model::{Identity, sha256_hex};

use super::history::{History, Moment, Run};

/// A capture with a `lost` offer is passed over, as a failed one is.
pub(super) fn pairs(history: &History, lost: &BTreeSet<String>) -> Vec<PairRow> {
    let mut pairs = Vec::new();
    for versions in history.servers().values() {
        let mut previous = None::<(&str, Vec<&Run>)>;
        for &(target, known) in versions {
            let runs: Vec<_> = known.runs.iter().filter(|run| !lost.contains(&run.offer)).collect();
            let Some(first) = runs.first() else { continue };
            if let Some((old_target, old_runs)) = &previous {
                // The old version as it stood when the new one came, so that a later re-check moves no change.
                let old = old_runs.iter().rfind(|run| run.first <= first.first).unwrap_or(&old_runs[0]);
                let changed_at = known.published_at.unwrap_or(first.first.at);
                pairs.extend(pair((old_target, old, &old.first), (target, first), changed_at));
            }
            for (old, new) in runs.iter().zip(&runs[1..]) {
                pairs.extend(pair((target, old, &old.last), (target, new), new.first.at));
            }
            previous = Some((target, runs));
        }
    }
    pairs
}

fn pair(
    (from_target, from, seen): (&str, &Run, &Moment),
    (to_target, to): (&str, &Run),
    changed_at: Timestamp,
) -> Option<PairRow> {
    if from.offer == to.offer {
        return None;
    }
    // One target can make the same change many times. Two versions differ only once.
    let occasion = (from_target == to_target).then_some(&to.first.snapshot_id);
    let identity = serde_json::json!([from_target, to_target, occasion]);
    let Identity { server, ecosystem, .. } = Identity::of(to_target);
    Some(PairRow {
        pair_id: sha256_hex(identity.to_string())[..24].to_owned(),
        server,
        ecosystem: ecosystem.to_owned(),
        from_target: from_target.to_owned(),
        to_target: to_target.to_owned(),
        from_snapshot_id: seen.snapshot_id.clone(),
        to_snapshot_id: to.first.snapshot_id.clone(),
        changed_at,
        from_offer: from.offer.clone(),
        to_offer: to.offer.clone(),
        from_dependency: false,
        from_launch: false,
        superseded: false,
        note: String::new(),
        span: String::new(),
        repeats: String::new(),
    })
}

//! What is known of each target across all snapshots. It grows with changes, not with nights.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use toolsweep_datasets::Record;
use toolsweep_model::Identity;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct History {
    targets: BTreeMap<String, TargetHistory>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct TargetHistory {
    pub published_at: Option<Timestamp>,
    /// The first capture that says something about the server.
    pub first_seen: Option<Timestamp>,
    /// The newest record. One that is the harness's fault stands here only where there is no other.
    pub newest: Sighting,
    /// The newest good record, or failing that the newest with any tools.
    pub with_tools: Option<Sighting>,
    /// The good captures in order of time, those with the same offer in a row as one.
    pub runs: Vec<Run>,
}

/// The fields are in order of precedence.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Sighting {
    pub preferred: bool,
    pub when: Moment,
    pub capture_id: usize,
    pub carried_forward: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Moment {
    pub at: Timestamp,
    pub snapshot_id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Run {
    pub offer: String,
    pub first: Moment,
    pub last: Moment,
}

pub(super) type Version<'a> = (&'a str, &'a TargetHistory);

impl History {
    pub fn learn(&mut self, snapshot_id: &str, capture_id: usize, record: &Record) {
        let when = Moment { at: record.captured_at, snapshot_id: snapshot_id.to_owned() };
        let carried_forward = record.carried_forward;
        let sighting = |preferred| Sighting { preferred, when: when.clone(), capture_id, carried_forward };
        let is_real = !record.status.is_not_the_servers_fault();
        let known = self.targets.entry(record.target.clone()).or_insert_with(|| TargetHistory {
            published_at: None,
            first_seen: None,
            newest: sighting(is_real),
            with_tools: None,
            runs: Vec::new(),
        });
        known.published_at = known.published_at.or(record.published_at);
        known.first_seen = known.first_seen.into_iter().chain(is_real.then_some(when.at)).min();
        known.newest = sighting(is_real).max(known.newest.clone());
        if record.tool_count.is_some_and(|count| count > 0) {
            known.with_tools = known.with_tools.take().max(Some(sighting(record.is_good())));
        }
        if let Some(offer) = record.offer.as_deref().filter(|_| record.is_good()) {
            add_to_runs(&mut known.runs, offer, when);
        }
    }

    /// Each server's targets, oldest first: by publication, else by first capture, then by version number.
    pub fn servers(&self) -> BTreeMap<String, Vec<Version<'_>>> {
        let mut servers = BTreeMap::<_, Vec<Version>>::new();
        for (target, known) in &self.targets {
            servers.entry(Identity::of(target).server).or_default().push((target, known));
        }
        for versions in servers.values_mut().filter(|versions| versions.len() > 1) {
            versions.sort_by_cached_key(|(target, known)| {
                (known.published_at.or(known.first_seen), numbers(target))
            });
        }
        servers
    }
}

fn numbers(target: &str) -> Vec<u64> {
    target.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

/// A capture nearly always comes last. One from a resumed sweep, or a carried one, may fall anywhere.
fn add_to_runs(runs: &mut Vec<Run>, offer: &str, when: Moment) {
    if runs.iter().any(|run| run.offer == offer && (run.first.at..=run.last.at).contains(&when.at)) {
        return;
    }
    let place = runs.partition_point(|run| run.first <= when);
    if let Some(around) = runs[..place].last_mut().filter(|run| run.last > when) {
        let rest = Run { first: around.last.clone(), ..around.clone() };
        around.last = around.first.clone();
        runs.insert(place, rest);
    }
    runs.insert(place, Run { offer: offer.to_owned(), first: when.clone(), last: when });
    runs.dedup_by(|later, earlier| {
        let is_same = later.offer == earlier.offer;
        if is_same {
            earlier.last = later.last.clone();
        }
        is_same
    });
}

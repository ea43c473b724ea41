//! Which captures drift compares: each with the one before it, in its own version or in the one
//! that it follows.

use std::collections::BTreeSet;

use jiff::Timestamp;
use toolsweep_model::{Severity, TargetId, sha256_hex};

use super::{
    History, TargetHistory, Version,
    lineage::parents,
    runs::{CaptureTime, Run},
};

/// Two consecutive good captures of a server whose offers differ.
#[derive(Debug, Clone, PartialEq)]
pub struct Pair {
    pub pair_id: String,
    pub server: String,
    pub ecosystem: String,
    pub from_target: TargetId,
    pub to_target: TargetId,
    pub from_snapshot_id: String,
    pub to_snapshot_id: String,
    pub changed_at: Timestamp,
    pub from_offer: String,
    pub to_offer: String,
    pub from_dependency: bool,
    /// Of its changes, where a dependency or the launch explains them. A rug pull has a ruling of
    /// its own.
    pub severity: Option<Severity>,

    /// The artifact is the same, and it was started in another way.
    pub from_launch: bool,
    /// A re-check of a version after a newer one was captured.
    pub superseded: bool,
    /// Ends each change's reason.
    pub note: String,
    /// Names the last good capture and the first bad one.
    pub span: String,
}

/// Two captures of one server.
pub(super) struct Step<'a> {
    pub from_target: &'a TargetId,
    pub to_target: &'a TargetId,
    pub from: &'a CaptureTime,
    pub to: &'a CaptureTime,
    pub changed_at: Timestamp,
}

impl Step<'_> {
    pub fn is_silent(&self) -> bool {
        self.from_target == self.to_target
    }

    pub fn id(&self) -> String {
        // One target can make the same change many times. Two versions differ only once.
        let occasion = self.is_silent().then_some(&self.to.snapshot_id);
        sha256_hex(serde_json::json!([self.from_target, self.to_target, occasion]).to_string())
            [..24]
            .to_owned()
    }

    fn has_same_artifact(&self) -> bool {
        self.is_silent()
            && self.to.setup.artifacts.is_some()
            && self.from.setup.artifacts == self.to.setup.artifacts
    }

    pub fn is_from_dependency(&self) -> bool {
        self.has_same_artifact() && differ(self.from.setup.dependencies, self.to.setup.dependencies)
    }

    pub fn is_from_launch(&self) -> bool {
        let (old, new) = (&self.from.setup, &self.to.setup);
        self.has_same_artifact()
            && !self.is_from_dependency()
            && (differ(old.launch, new.launch) || differ(old.given, new.given))
    }

    pub fn note(&self) -> &'static str {
        if self.is_from_dependency() {
            " The package's own files are the same, and its dependencies changed."
        } else if self.is_from_launch() {
            " The package is the same, and it was started in another way."
        } else {
            ""
        }
    }

    pub fn span(&self) -> String {
        let name = |target: &TargetId, when: &CaptureTime| {
            let version = target
                .version()
                .filter(|_| !self.is_silent())
                .map(str::to_owned);
            version.unwrap_or_else(|| when.at.strftime("%F %R UTC").to_string())
        };
        format!(
            " Last good: {}; first bad: {}.",
            name(self.from_target, self.from),
            name(self.to_target, self.to)
        )
    }
}

fn differ(one: Option<u32>, other: Option<u32>) -> bool {
    one.zip(other).is_some_and(|(one, other)| one != other)
}

/// Visits each step between the runs that `runs_of` gives, with the value that it reached and all
/// that led there, nearest first. A version with no such run is passed over.
pub(super) fn walk<'a, T: 'a>(
    versions: &[Version<'a>],
    runs_of: impl Fn(&'a TargetHistory) -> Vec<&'a Run<T>>,
    mut visit: impl FnMut(Step<'a>, &'a T, &mut dyn Iterator<Item = &'a T>),
) {
    let parents = parents(versions);
    let runs: Vec<_> = versions.iter().map(|(_, known)| runs_of(known)).collect();
    for (at, &(to_target, known)) in versions.iter().enumerate() {
        let Some(&first) = runs[at].first() else {
            continue;
        };
        // Use only the captures of older versions that were made before this one. Otherwise a later
        // re-check of an old version could move a change, or hide it.
        let stood = |run: &&Run<T>| {
            run.first.at <= first.first.at && run.first.snapshot_id != first.first.snapshot_id
        };
        let ancestry = || {
            std::iter::successors(parents[at], |older| parents[*older]).flat_map(|older| {
                let count = runs[older].iter().rposition(stood).unwrap_or(0) + 1;
                runs[older]
                    .iter()
                    .take(count)
                    .rev()
                    .map(move |run| (versions[older].0, *run))
            })
        };
        let inherited = || ancestry().map(|(_, run)| &run.value);
        if let Some((from_target, old)) = ancestry().next() {
            let changed_at = known.published_at.unwrap_or(first.first.at);
            let step = Step {
                from_target,
                to_target,
                from: &old.first,
                to: &first.first,
                changed_at,
            };
            visit(step, &first.value, &mut inherited());
        }
        for place in 1..runs[at].len() {
            let (old, new) = (runs[at][place - 1], runs[at][place]);
            let (from, to) = (&old.last, &new.first);
            let own = runs[at][..place].iter().rev().map(|run| &run.value);
            let step = Step {
                from_target: to_target,
                to_target,
                from,
                to,
                changed_at: to.at,
            };
            visit(step, &new.value, &mut own.chain(inherited()));
        }
    }
}

/// A capture with a `lost` offer is passed over, as a failed one is.
pub fn pairs(history: &History, lost: &BTreeSet<String>) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for (server, versions) in history.servers() {
        let is_superseded = |step: &Step| {
            let mut newer = versions
                .iter()
                .skip_while(|(target, _)| *target != step.to_target)
                .skip(1);
            newer.any(|(_, known)| {
                known
                    .runs
                    .first()
                    .is_some_and(|run| run.first.snapshot_id <= step.to.snapshot_id)
            })
        };
        walk(
            &versions,
            |known| {
                known
                    .runs
                    .iter()
                    .filter(|run| !lost.contains(&run.value))
                    .collect()
            },
            |step, to_offer, earlier| {
                let Some(from_offer) = earlier.next().filter(|old| *old != to_offer) else {
                    return;
                };
                pairs.push(Pair {
                    pair_id: step.id(),
                    server: server.to_owned(),
                    ecosystem: step.to_target.ecosystem().to_owned(),
                    from_target: step.from_target.to_owned(),
                    to_target: step.to_target.to_owned(),
                    from_snapshot_id: step.from.snapshot_id.clone(),
                    to_snapshot_id: step.to.snapshot_id.clone(),
                    changed_at: step.changed_at,
                    from_offer: from_offer.clone(),
                    to_offer: to_offer.clone(),
                    from_dependency: step.is_from_dependency(),
                    from_launch: step.is_from_launch(),
                    superseded: step.is_silent() && is_superseded(&step),
                    note: step.note().to_owned(),
                    span: step.span(),
                    severity: (step.is_from_dependency() || step.is_from_launch())
                        .then_some(Severity::Info),
                });
            },
        );
    }
    pairs
}

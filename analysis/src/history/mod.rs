//! What is known of each target across all snapshots. It grows with changes, not with nights.

mod events;
mod latest;
mod lineage;
mod listed;
mod pairing;
mod runs;
mod timeline;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use toolsweep_model::{Crawl, Record, Release, Status, TargetId, VersionOrder};

pub use self::{
    events::events,
    latest::{Chosen, chosen},
    pairing::{Pair, pairs},
    timeline::{Period, timelines},
};
use self::{
    listed::Listed,
    runs::{CaptureTime, Run, Setup},
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct History {
    targets: BTreeMap<TargetId, TargetHistory>,
    listed: Listed,
}

#[derive(Debug, Serialize, Deserialize)]
struct TargetHistory {
    pub published_at: Option<Timestamp>,
    /// The time of the first capture that was attempted.
    pub first_seen: Option<Timestamp>,
    /// The newest record that was attempted or, failing that, the newest of all.
    pub newest: CaptureRef,
    /// The newest good record, or failing that the newest with any tools.
    pub with_tools: Option<CaptureRef>,
    /// The good captures in order of time, those with the same offer in a row as one.
    pub runs: Vec<Run<String>>,
    /// How each attempted capture ended.
    pub states: Vec<Run<State>>,
    /// The first `not_run` or `harness_error` record.
    pub not_attempted: Option<Run<State>>,
    pub releases: Vec<Run<Release>>,
    pub prerelease: bool,
}

/// The fields are in order of precedence.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct CaptureRef {
    pub preferred: bool,
    pub when: CaptureTime,
    pub capture_id: usize,
    pub carried_forward: bool,
}

/// How a capture ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct State {
    pub status: Status,
    pub reason: Option<String>,
    pub truncated: bool,
    pub tool_count: Option<usize>,
    pub missing_env: Vec<String>,
    offer: Option<String>,
}

impl State {
    fn of(record: &Record) -> Self {
        let Record { status, reason, truncated, tool_count, missing_env, offer, .. } = record.clone();
        Self { status, reason, truncated, tool_count, missing_env, offer }
    }

    pub fn started(&self) -> bool {
        matches!(self.status, Status::Ok | Status::Empty)
    }
}

/// The reason is left out: a failure's wording may differ each night.
impl PartialEq for State {
    fn eq(&self, other: &Self) -> bool {
        (self.status, self.truncated, &self.missing_env, &self.offer)
            == (other.status, other.truncated, &other.missing_env, &other.offer)
    }
}

type Version<'a> = (&'a TargetId, &'a TargetHistory);

impl History {
    pub fn learn_crawl(&mut self, snapshot_id: &str, crawl: &Crawl) {
        self.listed.learn(snapshot_id, crawl);
    }

    pub fn learn(&mut self, snapshot_id: &str, capture_id: usize, record: &Record) {
        let when = CaptureTime {
            at: record.captured_at,
            snapshot_id: snapshot_id.to_owned(),
            setup: Setup::of(record),
        };
        let carried_forward = record.carried_forward;
        let capture = |preferred| CaptureRef { preferred, when: when.clone(), capture_id, carried_forward };
        let was_attempted = !record.status.is_not_the_servers_fault();
        let known = self.targets.entry(record.target.clone()).or_insert_with(|| TargetHistory {
            published_at: None,
            first_seen: None,
            newest: capture(was_attempted),
            with_tools: None,
            runs: Vec::new(),
            states: Vec::new(),
            not_attempted: None,
            releases: Vec::new(),
            prerelease: false,
        });
        known.published_at = known.published_at.or(record.published_at);
        known.first_seen = known.first_seen.into_iter().chain(was_attempted.then_some(when.at)).min();
        known.newest = capture(was_attempted).max(known.newest.clone());
        if record.tool_count.is_some_and(|count| count > 0) {
            known.with_tools = known.with_tools.take().max(Some(capture(record.is_good())));
        }
        if let Some(offer) = record.offer.as_deref().filter(|_| record.is_good()) {
            runs::add(&mut known.runs, offer.to_owned(), &when);
        }
        known.prerelease |= record.release.as_ref().is_some_and(|release| release.prerelease);
        if !was_attempted {
            known.not_attempted.get_or_insert_with(|| Run {
                value: State::of(record),
                first: when.clone(),
                last: when,
            });
            return;
        }
        runs::add(&mut known.states, State::of(record), &when);
        if let Some(release) = record.release.clone() {
            runs::add(&mut known.releases, Release { was_latest: false, ..release }, &when);
        }
    }

    /// Each server's targets, oldest first: by publication, else by first capture, then by version number.
    fn servers(&self) -> BTreeMap<&str, Vec<Version<'_>>> {
        let mut servers = BTreeMap::<_, Vec<Version>>::new();
        for (target, known) in &self.targets {
            servers.entry(target.server()).or_default().push((target, known));
        }
        for versions in servers.values_mut().filter(|versions| versions.len() > 1) {
            versions.sort_by_cached_key(|(target, known)| {
                (known.published_at.or(known.first_seen), target.version().map(VersionOrder::of))
            });
        }
        servers
    }
}

//! What is known of each target across all snapshots. It grows with changes, not with nights.

mod baselines;
mod events;
pub(crate) mod followed;
mod latest;
pub(crate) mod lineage;
mod listed;
mod pairing;
pub(crate) mod runs;
mod takedowns;
mod timeline;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use toolsweep_model::{
    Conduct, Crawl, Observe, Record, Release, Standing, Status, TargetId, VersionOrder,
};

pub use self::{
    baselines::UNKNOWN_OFFER,
    latest::{Chosen, chosen},
    pairing::{Pair, pairs},
    timeline::{Period, timelines},
};
pub(crate) use self::{
    baselines::{Baseline, baselines},
    events::{Event, events},
};
use self::{
    followed::Followed,
    listed::Listed,
    runs::{CaptureTime, Run},
};
use crate::behaviour::observation_key;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct History {
    /// Boxed, since the nodes of a map that is filled in order stay half empty.
    targets: BTreeMap<TargetId, Box<TargetHistory>>,
    listed: Listed,
    pub(crate) followed: Followed,
    /// By id.
    pub(crate) snapshots: BTreeMap<String, SnapshotFacts>,
    /// By server.
    pub(crate) takedowns: BTreeMap<String, takedowns::Takedown>,
    /// By key: each observation's conduct, and whether it shows anything by itself.
    observations: BTreeMap<String, (Conduct, bool)>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SnapshotFacts {
    pub sealed_at: Timestamp,
    pub is_import: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct TargetHistory {
    pub published_at: Option<Timestamp>,
    /// The time of the first capture that was attempted.
    pub first_seen: Option<Timestamp>,
    /// The newest record that was attempted or, failing that, the newest of all.
    pub newest: Option<CaptureRef>,
    /// The newest good record, or failing that the newest with any tools.
    pub with_tools: Option<CaptureRef>,
    /// The good captures in order of time, those with the same offer in a row as one.
    #[serde(deserialize_with = "runs::without_spare_room")]
    pub runs: Vec<Run<String>>,
    /// How each attempted capture ended.
    #[serde(deserialize_with = "runs::without_spare_room")]
    pub states: Vec<Run<State>>,
    /// The first `not_run` or `harness_error` record.
    pub not_attempted: Option<Box<Run<State>>>,
    #[serde(deserialize_with = "runs::without_spare_room")]
    pub releases: Vec<Run<Release>>,
    pub prerelease: bool,
    /// As the registry last said.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standing: Option<Standing>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package_created_at: Option<Timestamp>,
    /// As `states`, with the captures that a resumed sweep made and then left out of its snapshot.
    /// `None` where there are no such captures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    with_unplanned: Option<Vec<Run<State>>>,
}

impl TargetHistory {
    /// Every capture that was attempted, whether or not a snapshot has a row for it.
    pub fn all_states(&self) -> &[Run<State>] {
        self.with_unplanned.as_ref().unwrap_or(&self.states)
    }
}

/// The fields are in order of precedence.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct CaptureRef {
    pub preferred: bool,
    pub when: CaptureTime,
    pub capture_id: usize,
    pub carried_forward: bool,
}

/// How a capture ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct State {
    pub status: Status,
    pub reason: Option<String>,
    pub truncated: bool,
    pub tool_count: Option<usize>,
    pub missing_env: Vec<String>,
    pub offer: Option<String>,
    /// The key of what it was seen to do. Only an observation that shows anything starts a new run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub behaviour: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<Observe>,
    /// The first sweep after an import starts a new run, since only a sweep raises an alert.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_imported: bool,
}

impl State {
    fn of(record: &Record, is_imported: bool, behaviour: Option<String>) -> Self {
        let Record {
            status,
            reason,
            truncated,
            tool_count,
            missing_env,
            offer,
            ..
        } = record.clone();
        Self {
            status,
            reason,
            truncated,
            tool_count,
            missing_env,
            offer,
            behaviour,
            observed: record.observed.filter(|depth| *depth != Observe::Off),
            is_imported,
        }
    }

    pub fn is_good(&self) -> bool {
        self.status == Status::Ok && !self.truncated
    }

    pub fn started(&self) -> bool {
        matches!(self.status, Status::Ok | Status::Empty)
    }
}

/// The reason is left out: a failure's wording may differ each night.
impl PartialEq for State {
    fn eq(&self, other: &Self) -> bool {
        (
            self.status,
            self.truncated,
            &self.missing_env,
            &self.offer,
            (&self.behaviour, self.observed),
            self.is_imported,
        ) == (
            other.status,
            other.truncated,
            &other.missing_env,
            &other.offer,
            (&other.behaviour, other.observed),
            other.is_imported,
        )
    }
}

pub(crate) type Version<'a> = (&'a TargetId, &'a TargetHistory);

impl History {
    /// The same observations, with no snapshot learned.
    pub fn without_snapshots(self) -> Self {
        Self {
            observations: self.observations,
            ..Self::default()
        }
    }

    pub fn knows_observation(&self, key: &str) -> bool {
        self.observations.contains_key(key)
    }

    /// Before any record that has this key.
    pub fn learn_observation(&mut self, key: &str, conduct: Conduct, is_notable: bool) {
        self.observations
            .insert(key.to_owned(), (conduct, is_notable));
    }

    /// The record's conduct, and the key for its `State`. An observation that is lost keeps its
    /// key.
    fn observation(&self, record: &Record) -> (Option<Conduct>, Option<String>) {
        let key = observation_key(record);
        let known = key.as_ref().and_then(|key| self.observations.get(key));
        let is_notable = known.is_none_or(|(_, is_notable)| *is_notable);
        (
            known.map(|(conduct, _)| conduct.clone()),
            key.filter(|_| is_notable),
        )
    }

    pub fn learn_crawl(&mut self, snapshot_id: &str, crawl: &Crawl) {
        self.listed.learn(snapshot_id, crawl);
    }

    /// Takes each record with its `capture_id`. Snapshots must come in order of id.
    pub fn learn_snapshot(
        &mut self,
        id: &str,
        facts: SnapshotFacts,
        records: &[Record],
        capture_ids: &[usize],
    ) {
        self.snapshots.insert(id.to_owned(), facts);
        for (record, capture_id) in records.iter().zip(capture_ids) {
            self.learn(id, *capture_id, record, facts.is_import);
        }
        self.followed.learn(id, facts.sealed_at, records);
    }

    /// A capture that no row holds can still show an alarm.
    pub fn learn_unplanned(&mut self, snapshot_id: &str, record: &Record) {
        let when = CaptureTime::of(snapshot_id, record);
        let (_, behaviour) = self.observation(record);
        let known = self.targets.entry(record.target.clone()).or_default();
        known.published_at = known.published_at.or(record.published_at);
        runs::add(
            known
                .with_unplanned
                .get_or_insert_with(|| known.states.clone()),
            State::of(record, false, behaviour),
            &when,
        );
    }

    pub(crate) fn sealed_at(&self, snapshot_id: &str) -> Option<Timestamp> {
        self.snapshots.get(snapshot_id).map(|facts| facts.sealed_at)
    }

    fn learn(&mut self, snapshot_id: &str, capture_id: usize, record: &Record, is_imported: bool) {
        let when = CaptureTime::of(snapshot_id, record);
        let carried_forward = record.carried_forward;
        let capture = |preferred| CaptureRef {
            preferred,
            when: when.clone(),
            capture_id,
            carried_forward,
        };
        let (conduct, behaviour) = self.observation(record);
        let state = State::of(record, is_imported, behaviour);
        takedowns::learn(&mut self.takedowns, record);
        let was_attempted = !record.status.is_not_the_servers_fault();
        let known = self.targets.entry(record.target.clone()).or_default();
        known.published_at = known.published_at.or(record.published_at);
        known.first_seen = known
            .first_seen
            .into_iter()
            .chain(was_attempted.then_some(when.at))
            .min();
        known.newest = known.newest.take().max(Some(capture(was_attempted)));
        if record.tool_count.is_some_and(|count| count > 0) {
            known.with_tools = known.with_tools.take().max(Some(capture(record.is_good())));
        }
        if let Some(offer) = record.offer.as_deref().filter(|_| record.is_good()) {
            runs::add(&mut known.runs, offer.to_owned(), &when);
        }
        known.prerelease |= record
            .release
            .as_ref()
            .is_some_and(|release| release.prerelease);
        if !was_attempted {
            known.not_attempted.get_or_insert_with(|| {
                Box::new(Run {
                    value: state,
                    first: when.clone(),
                    last: when,
                })
            });
            return;
        }
        for states in [&mut known.states]
            .into_iter()
            .chain(&mut known.with_unplanned)
        {
            runs::add(states, state.clone(), &when);
        }
        if let Some(mut release) = record
            .release
            .clone()
            .filter(|_| record.takedown().is_none())
        {
            // These change while the capture stays the same.
            known.standing = release.standing.take();
            known.package_created_at = release
                .package_created_at
                .take()
                .or(known.package_created_at);
            runs::add(
                &mut known.releases,
                Release {
                    was_latest: false,
                    conduct,
                    ..*release
                },
                &when,
            );
        }
    }

    /// Each server's targets, oldest first: by publication, else by first capture, then by version
    /// number.
    pub(crate) fn servers(&self) -> BTreeMap<&str, Vec<Version<'_>>> {
        let mut servers = BTreeMap::<_, Vec<Version>>::new();
        for (target, known) in &self.targets {
            servers
                .entry(target.server())
                .or_default()
                .push((target, known));
        }
        for versions in servers.values_mut().filter(|versions| versions.len() > 1) {
            versions.sort_by_cached_key(|(target, known)| {
                (
                    known.published_at.or(known.first_seen),
                    target.version().map(VersionOrder::of),
                )
            });
        }
        servers
    }
}

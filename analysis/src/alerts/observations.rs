//! Which causes each capture of a server shows.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use jiff::Timestamp;
use toolsweep_model::{Observe, Offer, Release, Status};

use super::{
    cause::{Cause, key_of},
    evidence::Evidence,
};
use crate::{
    compare_releases,
    history::{Baseline, Event, State, TargetHistory, Version, runs::Run},
};

/// A stretch of time in which the captures of one target had the same offer and the same release.
#[derive(Clone)]
pub struct Observation<'a> {
    /// The target's place among the server's versions.
    pub version: usize,
    pub first: Timestamp,
    pub last: Timestamp,
    pub snapshot_id: &'a str,
    pub status: Status,
    pub offer: Option<&'a str>,
    pub release: Option<&'a Release>,
    /// The key of what it was seen to do, where that shows anything.
    pub behaviour: Option<&'a str>,
    pub observed: Observe,
    /// By key.
    pub causes: BTreeMap<String, Rc<Cause>>,
    /// It was read in full, so a cause that it does not show is gone.
    pub is_whole: bool,
    /// As `OfferFacts::known_fields`.
    pub known_fields: Option<Vec<String>>,
}

pub struct Server<'a> {
    pub versions: &'a [Version<'a>],
    pub parents: Vec<Option<usize>>,
    pub baselines: Vec<Baseline<'a>>,
    pub events: &'a [&'a Event],
    pub lost: &'a BTreeSet<String>,
}

/// A cause that only a comparison showed. Later captures are asked whether they still have it.
#[derive(Clone)]
struct Carried<'a> {
    cause: Rc<Cause>,
    /// For a cause in a release: the release that lacked it.
    baseline: Option<&'a Release>,
}

impl<'a> Server<'a> {
    /// In order of version, then of time.
    pub fn observations(
        &self,
        evidence: &mut Evidence,
        read_offer: &dyn Fn(&str) -> Option<Offer>,
    ) -> Vec<Observation<'a>> {
        let mut observations = Vec::new();
        // For each version, all that any of its captures carried. Its successors are asked about
        // each.
        let mut ever_carried = Vec::<BTreeMap<String, Carried>>::new();
        for (version, (_, known)) in self.versions.iter().enumerate() {
            let mut carried = self.parents[version]
                .map(|parent| ever_carried[parent].clone())
                .unwrap_or_default();
            let (mut ever, mut has_whole) = (carried.clone(), false);
            for (mut observation, state) in stretches(version, known) {
                observation.offer = observation
                    .offer
                    .filter(|offer| !self.lost.contains(*offer));
                let still_shown = still_shown(&observation, &carried, evidence, read_offer);
                if let Some(facts) = observation.offer.map(|offer| evidence.offer(offer)) {
                    observation.causes.extend(
                        facts
                            .causes
                            .iter()
                            .map(|cause| (cause.key.clone(), Rc::new(cause.clone()))),
                    );
                    observation.is_whole =
                        state.is_good() && !facts.is_cut && still_shown.is_some();
                    observation.known_fields.clone_from(&facts.known_fields);
                }
                if let Some(facts) = observation.behaviour.map(|key| evidence.offer(key)) {
                    let causes = facts.causes.iter();
                    (observation.causes)
                        .extend(causes.map(|cause| (cause.key.clone(), Rc::new(cause.clone()))));
                    if facts.is_cut {
                        observation.observed = Observe::Off;
                    }
                }
                let mut shown = still_shown.unwrap_or_default();
                shown.extend(
                    self.brought_by(&observation, evidence)
                        .map(|new| (new.cause.key.clone(), new)),
                );
                if observation.is_whole {
                    let is_unseen = |found: &Carried| found.cause.needs > observation.observed;
                    carried.retain(|_, found| is_unseen(found));
                    if !std::mem::replace(&mut has_whole, true) {
                        ever.retain(|_, found| is_unseen(found));
                    }
                }
                observation.causes.extend(
                    shown
                        .iter()
                        .map(|(key, found)| (key.clone(), found.cause.clone())),
                );
                ever.extend(shown.clone());
                carried.extend(shown);
                observations.push(observation);
            }
            ever_carried.push(ever);
        }
        observations
    }

    /// The causes that comparing this capture with earlier ones shows.
    fn brought_by(
        &self,
        observation: &Observation,
        evidence: &Evidence,
    ) -> impl Iterator<Item = Carried<'a>> + use<'a> {
        let target = self.versions[observation.version].0;
        let mut causes = Vec::new();
        for baseline in self
            .baselines
            .iter()
            .filter(|found| (found.at, found.target) == (observation.first, target))
        {
            let found = evidence.between(baseline.from_offer, baseline.to_offer);
            let found = found.filter(|cause| cause.in_known_tool || !baseline.is_cut);
            causes.extend(found.map(|cause| Carried {
                cause: Rc::new(cause.clone()),
                baseline: None,
            }));
        }
        for Event { row, baseline } in self.events {
            if let Some((release, _)) = baseline
                .as_deref()
                .filter(|(_, at)| (*at, &row.to_target) == (observation.first, target))
            {
                causes.push(Carried {
                    cause: Rc::new(Cause::of_release(row)),
                    baseline: Some(release),
                });
            }
        }
        causes.into_iter()
    }
}

/// `None` where the offer had to be read and could not be.
fn still_shown<'a>(
    observation: &Observation,
    carried: &BTreeMap<String, Carried<'a>>,
    evidence: &mut Evidence,
    read_offer: &dyn Fn(&str) -> Option<Offer>,
) -> Option<BTreeMap<String, Carried<'a>>> {
    let in_offers: Vec<_> = carried
        .values()
        .filter(|found| found.baseline.is_none())
        .map(|found| &*found.cause)
        .collect();
    let missing = match observation.offer {
        Some(offer) => Some(evidence.missing_markers(offer, &in_offers, read_offer)?),
        None => None,
    };
    let is_shown = |(key, found): &(&String, &Carried)| match (found.baseline, observation.release)
    {
        (None, _) => missing
            .as_ref()
            .is_some_and(|missing| !missing.contains(key.as_str())),
        (Some(before), Some(after)) => compare_releases(before, after)
            .iter()
            .any(|change| key_of(&(&change.change, &change.after)) == **key),
        (Some(_), None) => false,
    };
    Some(
        carried
            .iter()
            .filter(is_shown)
            .map(|(key, found)| (key.clone(), found.clone()))
            .collect(),
    )
}

/// The target's runs of states, cut wherever its release changed. Nothing is known of their causes
/// yet.
fn stretches(version: usize, known: &TargetHistory) -> Vec<(Observation<'_>, &State)> {
    let states = known.all_states();
    let mut starts: Vec<_> = states
        .iter()
        .map(|run| &run.first)
        .chain(known.releases.iter().map(|run| &run.first))
        .collect();
    starts.sort();
    starts.dedup();
    fn in_force<'a, T>(
        runs: &'a [Run<T>],
        start: &crate::history::runs::CaptureTime,
    ) -> Option<&'a Run<T>> {
        runs[..runs.partition_point(|run| run.first <= *start)].last()
    }
    let stretch = |start| {
        let (state, release) = (in_force(states, start)?, in_force(&known.releases, start));
        let observation = Observation {
            version,
            first: start.at,
            last: release
                .map_or(state.last.at, |run| run.last.at.min(state.last.at))
                .max(start.at),
            snapshot_id: &start.snapshot_id,
            status: state.value.status,
            offer: state.value.offer.as_deref(),
            release: release.map(|run| &run.value),
            behaviour: state.value.behaviour.as_deref(),
            observed: state.value.observed.unwrap_or(Observe::Off),
            causes: BTreeMap::new(),
            is_whole: false,
            known_fields: None,
        };
        Some((observation, &state.value))
    };
    starts.into_iter().filter_map(stretch).collect()
}

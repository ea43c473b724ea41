//! Every version and date that the tables hold of each server, with a change or without.

use std::collections::BTreeMap;

use jiff::Timestamp;
use toolsweep_model::{Status, TargetId};

use super::{History, State, runs::Run};

/// Captures of one target in a row that ended alike.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Period {
    pub target: TargetId,
    pub published_at: Option<Timestamp>,
    /// Of the first capture.
    pub snapshot_id: String,
    pub first: Timestamp,
    pub last: Timestamp,
    pub status: Status,
    pub reason: Option<String>,
    pub truncated: bool,
    pub tool_count: Option<usize>,
}

/// By server, in order of version and then of time.
pub fn timelines(history: &History) -> BTreeMap<String, Vec<Period>> {
    let timelines = history.servers().into_iter().map(|(server, versions)| {
        let periods = versions.into_iter().flat_map(|(target, known)| {
            let runs = known.states.iter().chain(
                known
                    .not_attempted
                    .as_deref()
                    .filter(|_| known.states.is_empty()),
            );
            // What a package was seen to do is no part of how its capture ended.
            let ended_alike = |a: &&Run<State>, b: &&Run<State>| {
                let (behaviour, observed) = (a.value.behaviour.clone(), a.value.observed);
                a.value
                    == State {
                        behaviour,
                        observed,
                        ..b.value.clone()
                    }
            };
            let runs = Vec::from_iter(runs);
            let spans = runs
                .chunk_by(ended_alike)
                .map(|alike| (alike[0], alike[alike.len() - 1]));
            Vec::from_iter(spans.map(|(run, last)| Period {
                target: target.to_owned(),
                published_at: known.published_at,
                snapshot_id: run.first.snapshot_id.clone(),
                first: run.first.at,
                last: last.last.at,
                status: run.value.status,
                reason: run.value.reason.clone(),
                truncated: run.value.truncated,
                tool_count: run.value.tool_count,
            }))
        });
        (server.to_owned(), periods.collect())
    });
    timelines.collect()
}

//! The views of captures and scores. `views.sql` has the same joins.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use toolsweep_analysis::history::Chosen;
use toolsweep_model::{Safety, Scores, Status, TargetId};

use super::{
    Tables,
    row::columns,
    rows::{CaptureRow, ListingRow, OfferRow, SnapshotCaptureRow, SnapshotListingRow},
};
use crate::Result;

pub(crate) const DAMAGED_OFFER: &str =
    "the stored offer is damaged: `toolsweep analyze` names the file";

/// A row of `captures` with its row of `scores`.
#[derive(Debug, Clone, PartialEq)]
pub struct ServerRow {
    pub snapshot_id: String,
    pub target: TargetId,
    pub server: String,
    pub ecosystem: String,
    pub version: Option<String>,
    pub published_at: Option<Timestamp>,
    pub captured_at: Timestamp,
    pub status: Status,
    pub reason: Option<String>,
    pub missing_env: Vec<String>,
    pub truncated: bool,
    pub tool_count: Option<usize>,
    /// The hash to give `DataFolder::offer`. A damaged offer has none.
    pub offer: Option<String>,
    /// The key of what it was seen to do, which `Tables::findings_of` takes as it takes an offer.
    pub observation: Option<String>,
    /// The hash of its installed packages.
    pub dependencies: Option<String>,
    /// All `None` unless the capture is good.
    pub scores: Scores,
}

impl ServerRow {
    pub fn is_good(&self) -> bool {
        self.status == Status::Ok && !self.truncated
    }

    /// Whether the row says anything about the server.
    pub fn was_attempted(&self) -> bool {
        !self.status.is_not_the_servers_fault()
    }
}

columns! {
    struct ListingId of SnapshotListingRow { listing_id: usize }
    struct ListingTargets of ListingRow { listing_id: usize, status: String, targets: Vec<String> }
    struct OfferScores of OfferRow {
        offer_hash: String,
        score: Option<usize>,
        coverage: Option<f64>,
        quality: Option<f64>,
        total: Option<f64>,
        markers: Option<f64>,
        annotations: Option<f64>,
        judged: Option<f64>,
    }
    struct Outcome of CaptureRow {
        capture_id: usize,
        target: TargetId,
        published_at: Option<Timestamp>,
        status: Status,
        reason: Option<String>,
        missing_env: Vec<String>,
        truncated: bool,
        tool_count: Option<usize>,
        offer_hash: Option<String>,
        observation: Option<String>,
        dependencies_hash: Option<String>,
    }
}

/// By `capture_id`. One outcome is in many snapshots, so `row` fills in the snapshot and the time.
struct Outcomes(HashMap<usize, ServerRow>);

impl Outcomes {
    fn row(
        &mut self,
        capture_id: usize,
        snapshot_id: String,
        captured_at: Timestamp,
    ) -> Option<&ServerRow> {
        let row = self.0.get_mut(&capture_id)?;
        (row.snapshot_id, row.captured_at) = (snapshot_id, captured_at);
        Some(row)
    }
}

impl Tables {
    /// `latest_captures`, sorted by server.
    pub fn servers(&self) -> Result<Vec<ServerRow>> {
        let mut rows = self.chosen(&mut self.outcomes()?, true)?;
        rows.sort_by(|a, b| a.server.cmp(&b.server));
        Ok(rows)
    }

    /// Each target once, by server and then oldest first: the capture in `version_tools`, or else
    /// its newest.
    pub fn versions(&self) -> Result<Vec<ServerRow>> {
        let mut outcomes = self.outcomes()?;
        let mut targets = BTreeMap::<TargetId, ServerRow>::new();
        let rank = |row: &ServerRow| (row.was_attempted(), row.captured_at);
        self.visit_outcomes(&mut outcomes, |row| {
            if targets
                .get(&row.target)
                .is_none_or(|known| rank(known) < rank(row))
            {
                targets.insert(row.target.clone(), row.clone());
            }
        })?;
        targets.extend(
            self.chosen(&mut outcomes, false)?
                .into_iter()
                .map(|row| (row.target.clone(), row)),
        );
        let mut rows: Vec<_> = targets.into_values().collect();
        let date = |row: &ServerRow| row.published_at.unwrap_or(row.captured_at);
        rows.sort_by(|a, b| (&a.server, date(a)).cmp(&(&b.server, date(b))));
        Ok(rows)
    }

    /// Visits each row of `captures`, one snapshot after another.
    pub fn visit_captures(&self, visit: impl FnMut(&ServerRow)) -> Result<()> {
        self.visit_outcomes(&mut self.outcomes()?, visit)
    }

    /// The servers that a listing of any snapshot names, unless that listing is `deleted`.
    pub fn listed_servers(&self) -> Result<BTreeSet<String>> {
        let (mut ids, mut servers) = (HashSet::new(), BTreeSet::new());
        self.scan(|row: ListingId| _ = ids.insert(row.listing_id))?;
        self.scan(|row: ListingTargets| {
            if row.status != "deleted" && ids.contains(&row.listing_id) {
                servers.extend(row.targets);
            }
        })?;
        Ok(servers)
    }

    fn outcomes(&self) -> Result<Outcomes> {
        let (mut offers, mut outcomes) = (HashMap::new(), HashMap::new());
        self.scan(
            |OfferScores {
                 offer_hash,
                 score,
                 coverage,
                 quality,
                 total,
                 markers,
                 annotations,
                 judged,
             }| {
                let score = score.and_then(|score| score.try_into().ok());
                let safety = Safety {
                    total,
                    markers,
                    annotations,
                    judged,
                };
                offers.insert(
                    offer_hash,
                    Scores {
                        score,
                        coverage,
                        quality,
                        safety,
                    },
                );
            },
        )?;
        self.scan(|row: Outcome| _ = outcomes.insert(row.capture_id, server_row(row, &offers)))?;
        Ok(Outcomes(outcomes))
    }

    fn visit_outcomes(
        &self,
        outcomes: &mut Outcomes,
        mut visit: impl FnMut(&ServerRow),
    ) -> Result<()> {
        self.scan(|row: SnapshotCaptureRow| {
            outcomes
                .row(row.capture_id, row.snapshot_id, row.captured_at)
                .map(&mut visit);
        })
    }

    fn chosen(&self, outcomes: &mut Outcomes, is_latest: bool) -> Result<Vec<ServerRow>> {
        let mut rows = Vec::new();
        self.scan(|row: Chosen| {
            if row.is_latest == is_latest {
                rows.extend(
                    outcomes
                        .row(row.capture_id, row.snapshot_id, row.captured_at)
                        .cloned(),
                );
            }
        })?;
        Ok(rows)
    }
}

fn server_row(capture: Outcome, offers: &HashMap<String, Scores>) -> ServerRow {
    let mut row = ServerRow {
        snapshot_id: String::new(),
        server: capture.target.server().to_owned(),
        ecosystem: capture.target.ecosystem().to_owned(),
        version: capture.target.version().map(str::to_owned),
        target: capture.target,
        published_at: capture.published_at,
        captured_at: Timestamp::UNIX_EPOCH,
        status: capture.status,
        reason: capture.reason,
        missing_env: capture.missing_env,
        truncated: capture.truncated,
        tool_count: capture.tool_count,
        offer: capture.offer_hash,
        observation: capture.observation,
        dependencies: capture.dependencies_hash,
        scores: Scores::default(),
    };
    match row.offer.as_ref().map(|hash| offers.get(hash)) {
        Some(Some(scores)) if row.is_good() => row.scores = *scores,
        Some(None) => {
            (row.status, row.reason) = (Status::HarnessError, Some(DAMAGED_OFFER.into()));
            (row.tool_count, row.offer) = (None, None);
        }
        _ => {}
    }
    row
}

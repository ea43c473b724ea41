//! The views of captures and scores. `views.sql` has the same joins.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use toolsweep_analysis::history::Chosen;
use toolsweep_model::{Observe, Safety, Scores, Status, TargetId, Verdict};

use super::{
    Tables,
    row::columns,
    rows::{CaptureRow, ListingRow, OfferRow, SnapshotCaptureRow, SnapshotListingRow, VerdictRow},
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
    pub verdict: Verdict,
    pub publisher_key: String,
    /// How far it was to be watched. Only a package that a registry gave has this.
    pub observed: Option<Observe>,
    /// The tool fields that an import kept. `None` is all of them.
    pub known_fields: Option<Vec<String>>,
    pub has_schemas: bool,
}

impl ServerRow {
    pub fn knows(&self, field: &str) -> bool {
        self.known_fields
            .as_ref()
            .is_none_or(|known| known.iter().any(|name| name == field))
    }

    /// What its findings are stored under.
    pub fn finding_keys(&self) -> impl Iterator<Item = &String> {
        self.observation.iter().chain(&self.offer)
    }

    pub fn is_good(&self) -> bool {
        self.status == Status::Ok && !self.truncated
    }

    /// Whether the row says anything about the server.
    pub fn was_attempted(&self) -> bool {
        !self.status.is_not_the_servers_fault()
    }
}

pub struct Listed {
    /// Some listing of it is not `deleted`.
    pub is_live: bool,
    pub was_crawled_twice: bool,
}

columns! {
    struct ListingId of SnapshotListingRow { listing_id: usize, snapshot_id: String }
    struct ListingTargets of ListingRow { listing_id: usize, status: String, targets: Vec<String> }
    struct OfferFacts of OfferRow {
        offer_hash: String,
        score: Option<usize>,
        coverage: Option<f64>,
        quality: Option<f64>,
        total: Option<f64>,
        markers: Option<f64>,
        annotations: Option<f64>,
        judged: Option<f64>,
        known_fields: Option<Vec<String>>,
        has_schemas: bool,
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
        publisher_key: String,
        observed: Option<String>,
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

    /// The servers that a listing of any snapshot names.
    pub fn listed_servers(&self) -> Result<BTreeMap<String, Listed>> {
        // A listing's first snapshot and its last.
        let mut spans = HashMap::<_, [String; 2]>::new();
        self.scan(
            |ListingId {
                 listing_id,
                 snapshot_id,
             }| {
                let span = spans
                    .entry(listing_id)
                    .or_insert_with(|| [snapshot_id.clone(), snapshot_id.clone()]);
                widen(span, &snapshot_id);
            },
        )?;
        let mut servers = BTreeMap::<_, (bool, [String; 2])>::new();
        self.scan(|row: ListingTargets| {
            let Some(own) = spans.get(&row.listing_id) else {
                return;
            };
            for server in row.targets {
                let (is_live, span) = servers
                    .entry(server)
                    .or_insert_with(|| (false, own.clone()));
                *is_live |= row.status != "deleted";
                own.iter().for_each(|id| widen(span, id));
            }
        })?;
        let listed = |(server, (is_live, [first, last])): (_, (_, [String; 2]))| {
            (
                server,
                Listed {
                    is_live,
                    was_crawled_twice: first != last,
                },
            )
        };
        Ok(servers.into_iter().map(listed).collect())
    }

    fn outcomes(&self) -> Result<Outcomes> {
        let (mut offers, mut outcomes) = (HashMap::new(), HashMap::new());
        self.scan(|row: OfferFacts| _ = offers.insert(row.offer_hash.clone(), row))?;
        self.scan(|row: Outcome| _ = outcomes.insert(row.capture_id, server_row(row, &offers)))?;
        self.scan(|row: VerdictRow| {
            outcomes
                .entry(row.capture_id)
                .and_modify(|outcome: &mut ServerRow| outcome.verdict = row.verdict);
        })?;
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

fn widen([first, last]: &mut [String; 2], id: &String) {
    if id < first {
        first.clone_from(id);
    } else if id > last {
        last.clone_from(id);
    }
}

impl OfferFacts {
    fn scores(&self) -> Scores {
        let Self {
            score,
            coverage,
            quality,
            total,
            markers,
            annotations,
            judged,
            ..
        } = *self;
        Scores {
            score: score.and_then(|score| score.try_into().ok()),
            coverage,
            quality,
            safety: Safety {
                total,
                markers,
                annotations,
                judged,
            },
        }
    }
}

fn server_row(capture: Outcome, offers: &HashMap<String, OfferFacts>) -> ServerRow {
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
        verdict: Verdict::Unverified,
        publisher_key: capture.publisher_key,
        observed: capture.observed.and_then(|depth| depth.parse().ok()),
        known_fields: None,
        has_schemas: false,
    };
    match row.offer.as_ref().map(|hash| offers.get(hash)) {
        Some(Some(offer)) => {
            (row.known_fields, row.has_schemas) = (offer.known_fields.clone(), offer.has_schemas);
            if row.is_good() {
                row.scores = offer.scores();
            }
        }
        Some(None) => {
            (row.status, row.reason) = (Status::HarnessError, Some(DAMAGED_OFFER.into()));
            (row.tool_count, row.offer) = (None, None);
        }
        None => {}
    }
    row
}

//! The views of captures and scores, read without DuckDB. `views.sql` has the same joins.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use arrow_array::types::Float64Type;
use jiff::Timestamp;
use toolsweep_model::{Safety, Scores, Status};

use super::{
    cells::{Cells, Reader},
    column::Row,
    rows::{CaptureRow, ChosenRow, ListingRow, OfferRow, SnapshotCaptureRow, SnapshotListingRow},
};
use crate::{DataFolder, Result};

/// A row of `captures` with its row of `scores`.
#[derive(Debug, Clone, PartialEq)]
pub struct ServerRow {
    pub snapshot_id: String,
    pub target: String,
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
    /// All `None` unless the capture is good.
    pub scores: Scores,
}

impl ServerRow {
    pub fn is_good(&self) -> bool {
        self.status == Status::Ok && !self.truncated
    }

    /// Whether the row says anything about the server.
    pub fn was_attempted(&self) -> bool {
        !matches!(self.status, Status::NotRun | Status::HarnessError)
    }
}

impl DataFolder {
    /// `latest_captures`, sorted by server.
    pub fn servers(&self) -> Result<Vec<ServerRow>> {
        let reader = self.reader()?;
        let mut rows = reader.chosen(&mut reader.outcomes()?, true)?;
        rows.sort_by(|a, b| a.server.cmp(&b.server));
        Ok(rows)
    }

    /// Each target once, by server and then oldest first: the capture in `version_tools`, or else its newest.
    pub fn versions(&self) -> Result<Vec<ServerRow>> {
        let reader = self.reader()?;
        let mut outcomes = reader.outcomes()?;
        let mut targets = BTreeMap::<String, ServerRow>::new();
        let rank = |row: &ServerRow| (row.was_attempted(), row.captured_at);
        reader.sightings::<SnapshotCaptureRow>(&mut outcomes, |row, _| {
            if targets.get(&row.target).is_none_or(|known| rank(known) < rank(row)) {
                targets.insert(row.target.clone(), row.clone());
            }
        })?;
        targets.extend(reader.chosen(&mut outcomes, false)?.into_iter().map(|row| (row.target.clone(), row)));
        let mut rows: Vec<_> = targets.into_values().collect();
        let date = |row: &ServerRow| row.published_at.unwrap_or(row.captured_at);
        rows.sort_by(|a, b| (&a.server, date(a)).cmp(&(&b.server, date(b))));
        Ok(rows)
    }

    /// Visits each row of `captures`, one snapshot after another.
    pub fn visit_captures(&self, mut visit: impl FnMut(&ServerRow)) -> Result<()> {
        let reader = self.reader()?;
        reader.sightings::<SnapshotCaptureRow>(&mut reader.outcomes()?, |row, _| visit(row))
    }

    /// The servers that a listing of any snapshot names, unless that listing is `deleted`.
    pub fn listed_servers(&self) -> Result<BTreeSet<String>> {
        let reader = self.reader()?;
        let (mut ids, mut servers) = (HashSet::new(), BTreeSet::new());
        reader.scan::<SnapshotListingRow>("listing_id", |row| _ = ids.insert(row.count("listing_id")))?;
        reader.scan::<ListingRow>("listing_id status targets", |row| {
            if row.text("status") != "deleted" && ids.contains(&row.count("listing_id")) {
                servers.extend(row.texts("targets"));
            }
        })?;
        Ok(servers)
    }
}

/// By `capture_id`. The snapshot and the time are those of the last sighting visited.
type Outcomes = HashMap<Option<usize>, ServerRow>;

impl Reader<'_> {
    fn outcomes(&self) -> Result<Outcomes> {
        let (mut offers, mut outcomes) = (HashMap::new(), Outcomes::new());
        self.scan::<OfferRow>("offer_hash score coverage quality total markers annotations judged", |row| {
            offers.insert(row.text("offer_hash").to_owned(), scores(row));
        })?;
        let columns = "capture_id target server ecosystem version published_at status reason missing_env \
            truncated tool_count offer_hash";
        self.scan::<CaptureRow>(columns, |row| {
            outcomes.insert(row.count("capture_id"), outcome(row, &offers));
        })?;
        Ok(outcomes)
    }

    fn sightings<R: Row>(
        &self,
        outcomes: &mut Outcomes,
        mut visit: impl FnMut(&ServerRow, Cells),
    ) -> Result<()> {
        self.scan::<R>("snapshot_id capture_id captured_at is_latest", |sighting| {
            if let Some(row) = outcomes.get_mut(&sighting.count("capture_id")) {
                sighting.text("snapshot_id").clone_into(&mut row.snapshot_id);
                row.captured_at = sighting.time("captured_at").unwrap_or_default();
                visit(row, sighting);
            }
        })
    }

    fn chosen(&self, outcomes: &mut Outcomes, is_latest: bool) -> Result<Vec<ServerRow>> {
        let mut rows = Vec::new();
        self.sightings::<ChosenRow>(outcomes, |row, sighting| {
            if sighting.flag("is_latest") == is_latest {
                rows.push(row.clone());
            }
        })?;
        Ok(rows)
    }
}

fn scores(offer: Cells) -> Scores {
    let part = |name| offer.number::<Float64Type>(name);
    Scores {
        score: offer.count("score").and_then(|score| score.try_into().ok()),
        coverage: part("coverage"),
        quality: part("quality"),
        safety: Safety {
            total: part("total"),
            markers: part("markers"),
            annotations: part("annotations"),
            judged: part("judged"),
        },
    }
}

fn outcome(capture: Cells, offers: &HashMap<String, Scores>) -> ServerRow {
    let mut row = ServerRow {
        snapshot_id: String::new(),
        target: capture.text("target").into(),
        server: capture.text("server").into(),
        ecosystem: capture.text("ecosystem").into(),
        version: capture.optional("version").map(Into::into),
        published_at: capture.time("published_at"),
        captured_at: Timestamp::UNIX_EPOCH,
        status: capture.text("status").parse().unwrap_or(Status::HarnessError),
        reason: capture.optional("reason").map(Into::into),
        missing_env: capture.texts("missing_env"),
        truncated: capture.flag("truncated"),
        tool_count: capture.count("tool_count"),
        offer: capture.optional("offer_hash").map(Into::into),
        scores: Scores::default(),
    };
    match row.offer.as_ref().map(|hash| offers.get(hash)) {
        Some(Some(scores)) if row.is_good() => row.scores = *scores,
        Some(None) => {
            row.status = Status::HarnessError;
            row.reason = Some("the stored offer is damaged: `toolsweep analyze` names the file".into());
            (row.tool_count, row.offer) = (None, None);
        }
        _ => {}
    }
    row
}

//! One snapshot's results, read back from the tables.

use std::collections::BTreeMap;

use toolsweep_datasets::{
    DataFolder, DriftRow, Record, Result,
    tables::{HintCounts, OfferSummary},
};
use toolsweep_model::{Finding, Scores, Severity, Status};

#[derive(Debug, Clone, PartialEq)]
pub struct ServerResult {
    pub record: Record,
    /// All `None` unless the record is good.
    pub scores: Scores,
    /// A severity with no finding has no entry.
    pub finding_counts: BTreeMap<Severity, usize>,
    /// At most five findings: alarms first, then by severity.
    pub worst: Vec<Finding>,
    pub hints: HintCounts,
}

/// The rows of `drift` that this snapshot brought, oldest first. `analyze` must have seen it.
pub fn changes_of_snapshot(folder: &DataFolder, snapshot_id: &str) -> Result<Vec<DriftRow>> {
    folder.drift_brought_by(snapshot_id)
}

/// Sorted by target. It runs no rule, so `analyze` must have seen the snapshot.
pub fn snapshot_results(folder: &DataFolder, id: &str) -> Result<Vec<ServerResult>> {
    let (records, summaries) = folder.summaries(id)?;
    let results = records.into_iter().map(|mut record| {
        let summary = record.offer.as_ref().and_then(|hash| summaries.get(hash));
        if record.offer.is_some() && summary.is_none() {
            record.status = Status::HarnessError;
            record.reason =
                Some("the stored offer is damaged: `toolsweep analyze` names the file".to_owned());
            record.tool_count = None;
        }
        let OfferSummary { scores, finding_counts, worst, hints } = summary.cloned().unwrap_or_default();
        let scores = if record.is_good() { scores } else { Scores::default() };
        ServerResult { record, scores, finding_counts, worst, hints }
    });
    Ok(results.collect())
}

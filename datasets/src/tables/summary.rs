//! What a sweep's closing summary needs of an offer, kept so that no rule runs twice.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap, HashSet},
};

use serde::{Deserialize, Serialize};
use toolsweep_model::{Finding, Hints, Scores, Severity};

use super::{column::Row, rows::OfferRow};
use crate::{DataFolder, Error, Record, Result};

const WORST_KEPT: usize = 5;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct OfferSummary {
    pub scores: Scores,
    /// A severity with no finding has no entry.
    pub finding_counts: BTreeMap<Severity, usize>,
    /// The first few findings, alarms first, then by severity.
    pub worst: Vec<Finding>,
    pub hints: HintCounts,
}

/// Numbers of tools.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HintCounts {
    pub any: usize,
    /// Those among `any` that only spell out the specification's defaults.
    pub sdk_default: usize,
    /// Their collector did not keep annotations.
    pub unknown: usize,
}

impl HintCounts {
    pub(super) fn count(&mut self, hints: Option<Hints>) {
        self.any += usize::from(hints.is_some_and(Hints::any));
        self.sdk_default += usize::from(hints.is_some_and(Hints::are_sdk_defaults));
        self.unknown += usize::from(hints.is_none());
    }
}

impl OfferSummary {
    pub(super) fn new(scores: Scores, findings: &[Finding], hints: HintCounts) -> Self {
        let mut finding_counts = BTreeMap::new();
        findings.iter().for_each(|finding| *finding_counts.entry(finding.severity).or_default() += 1);
        let mut ranked: Vec<_> = findings.iter().collect();
        ranked.sort_by_key(|finding| Reverse((finding.is_alarm(), finding.severity)));
        Self { scores, finding_counts, worst: ranked.into_iter().take(WORST_KEPT).cloned().collect(), hints }
    }
}

impl DataFolder {
    /// An analysed snapshot's records, and the summary of each readable offer among them by its hash.
    pub fn summaries(&self, id: &str) -> Result<(Vec<Record>, HashMap<String, OfferSummary>)> {
        let records = self.records(id)?;
        let catalog = self.catalog().filter(|catalog| catalog.captured.contains(id));
        let catalog = catalog.ok_or_else(|| Error::NotAnalyzed(id.to_owned()))?;
        let wanted: HashSet<_> = records.iter().filter_map(|record| record.offer.as_deref()).collect();
        let mut summaries = HashMap::new();
        for part in catalog.parts_of(OfferRow::TABLE) {
            part.read(self, ["offer_hash", "summary"], |[hash, json]| {
                if wanted.contains(hash) {
                    summaries
                        .extend(serde_json::from_str(json).ok().map(|summary| (hash.to_owned(), summary)));
                }
            })?;
        }
        Ok((records, summaries))
    }
}

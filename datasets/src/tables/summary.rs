//! What a sweep's closing summary needs of an offer, kept so that no rule runs twice.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use toolsweep_analysis::{
    alerts::{says_cut, urgency},
    behaviour::observation_key,
};
use toolsweep_model::{
    Finding, Hints, Offer, Record, Scores, Severity, Status, TargetId, Verdict, text::shorten,
};

use super::{
    Tables,
    row::columns,
    rows::{CaptureRow, ObservationRow, OfferRow, SnapshotCaptureRow, VerdictRow},
    servers::DAMAGED_OFFER,
};
use crate::Result;

const WORST_KEPT: usize = 5;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct OfferSummary {
    pub scores: Scores,
    /// A severity with no finding has no entry.
    pub finding_counts: BTreeMap<Severity, usize>,
    /// The first few findings, by urgency.
    pub worst: Vec<Finding>,
    pub hints: HintCounts,
    /// In plain words, each list or limit that left something unread.
    pub unread: Vec<String>,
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
    pub(super) fn new(
        offer: &Offer,
        scores: Scores,
        findings: &[Finding],
        hints: HintCounts,
    ) -> Self {
        let lists = offer
            .unread
            .iter()
            .map(|(list, why)| format!("its {list} were not read in full: {why}"));
        let mut summary = Self {
            scores,
            hints,
            ..Self::of_findings(findings)
        };
        summary.unread.splice(..0, lists);
        summary
    }

    pub(super) fn of_findings(findings: &[Finding]) -> Self {
        let mut finding_counts = BTreeMap::new();
        findings
            .iter()
            .for_each(|finding| *finding_counts.entry(finding.severity).or_default() += 1);
        let mut ranked: Vec<_> = findings.iter().collect();
        ranked.sort_by_key(|finding| urgency(finding));
        let limits = findings
            .iter()
            .filter(|finding| says_cut(finding))
            .map(|finding| finding.message.clone());
        let worst = ranked.into_iter().take(WORST_KEPT).map(|finding| {
            let [quote, decoded] = [&finding.quote, &finding.decoded]
                .map(|text| text.as_deref().map(|text| shorten(text, 200)));
            Finding {
                quote,
                decoded,
                pointer: shorten(&finding.pointer, 200),
                ..finding.clone()
            }
        });
        Self {
            finding_counts,
            worst: worst.collect(),
            unread: limits.collect(),
            ..Self::default()
        }
    }

    /// Takes in the findings of the capture's observation.
    fn add(&mut self, other: &Self) {
        for (severity, count) in &other.finding_counts {
            *self.finding_counts.entry(*severity).or_default() += count;
        }
        self.worst.extend(other.worst.iter().cloned());
        self.worst.sort_by_key(urgency);
        self.worst.truncate(WORST_KEPT);
        self.unread.extend(other.unread.iter().cloned());
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct ServerResult {
    pub record: Record,
    pub verdict: Verdict,
    /// As `OfferSummary::unread`.
    pub unread: Vec<String>,
    /// All `None` unless the record is good.
    pub scores: Scores,
    /// A severity with no finding has no entry.
    pub finding_counts: BTreeMap<Severity, usize>,
    /// At most five findings, by urgency.
    pub worst: Vec<Finding>,
    pub hints: HintCounts,
}

columns! {
    struct Summary of OfferRow { offer_hash: String, summary: String }
    struct Seen of ObservationRow { observation: String, summary: String }
    struct Member of SnapshotCaptureRow { snapshot_id: String, capture_id: usize }
    struct CaptureId of CaptureRow { capture_id: usize }
    struct CaptureTarget of CaptureRow { capture_id: usize, target: TargetId }
}

impl Tables {
    fn verdicts(&self, snapshot_id: &str) -> Result<HashMap<TargetId, Verdict>> {
        let (mut ids, mut by_id, mut verdicts) = (HashSet::new(), HashMap::new(), HashMap::new());
        self.scan(|row: Member| {
            ids.extend((row.snapshot_id == snapshot_id).then_some(row.capture_id))
        })?;
        self.scan(|row: VerdictRow| {
            by_id.extend(ids.get(&row.capture_id).map(|id| (*id, row.verdict)))
        })?;
        self.scan_where(
            |key: CaptureId| by_id.contains_key(&key.capture_id),
            |row: CaptureTarget| _ = verdicts.insert(row.target, by_id[&row.capture_id]),
        )?;
        Ok(verdicts)
    }

    /// One snapshot's results, sorted by target.
    pub fn results(&self, snapshot_id: &str) -> Result<Vec<ServerResult>> {
        let records = self.folder.records(snapshot_id)?;
        self.require_snapshot(snapshot_id)?;
        let wanted: HashSet<_> = records
            .iter()
            .filter_map(|record| record.offer.as_ref())
            .collect();
        let mut summaries = HashMap::<_, OfferSummary>::new();
        self.scan(
            |Summary {
                 offer_hash,
                 summary,
             }| {
                if wanted.contains(&offer_hash) {
                    summaries.extend(
                        serde_json::from_str(&summary)
                            .ok()
                            .map(|summary| (offer_hash, summary)),
                    );
                }
            },
        )?;
        let observed: HashSet<_> = records.iter().filter_map(observation_key).collect();
        self.scan(
            |Seen {
                 observation,
                 summary,
             }| {
                if observed.contains(&observation) {
                    summaries.extend(
                        serde_json::from_str(&summary)
                            .ok()
                            .map(|summary| (observation, summary)),
                    );
                }
            },
        )?;
        let verdicts = self.verdicts(snapshot_id)?;
        let results = records.into_iter().map(|mut record| {
            let summary = record.offer.as_ref().and_then(|hash| summaries.get(hash));
            if record.offer.is_some() && summary.is_none() {
                record.status = Status::HarnessError;
                record.reason = Some(DAMAGED_OFFER.to_owned());
                record.tool_count = None;
            }
            let mut summary = summary.cloned().unwrap_or_default();
            if let Some(seen) = observation_key(&record).and_then(|key| summaries.get(&key)) {
                summary.add(seen);
            }
            let OfferSummary {
                scores,
                finding_counts,
                worst,
                hints,
                unread,
            } = summary;
            let scores = if record.is_good() {
                scores
            } else {
                Scores::default()
            };
            let verdict = verdicts
                .get(&record.target)
                .copied()
                .unwrap_or(Verdict::Unverified);
            ServerResult {
                record,
                verdict,
                unread,
                scores,
                finding_counts,
                worst,
                hints,
            }
        });
        Ok(results.collect())
    }
}

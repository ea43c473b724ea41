//! What the verdicts on an offer's units mean for its findings and scores.

use serde::Serialize;
use toolsweep_model::{Finding, Offer, Scores, sha256_hex, text::printable};

use crate::{
    Rule,
    judge::{
        Ratings,
        rating::{BEST_QUALITY, Manipulation},
        unit::{Place, Unit, units},
    },
};

pub const RULE_ID: &str = "judge-manipulation";
const WEIGHT: f64 = 0.25;

pub fn rule() -> &'static Rule {
    crate::rule(RULE_ID).expect("the catalogue has the judge's rule")
}

/// The default is that of an offer which is not yet verified.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Judgement {
    pub flags: Vec<Flag>,
    /// The mean over all units, if each has a verdict.
    pub quality: Option<f64>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Flag {
    pub finding: Finding,
    /// What a dispute must name.
    pub hash: String,
}

impl Ratings {
    pub fn judgement(&self, offer: &Offer) -> Judgement {
        if self.counted().is_none() && self.disputes.is_empty() {
            return Judgement::default();
        }
        let (mut flags, mut qualities) = (Vec::new(), Vec::new());
        for unit in units(offer) {
            let verdict = self.counted().and_then(|ratings| ratings.get(&unit.hash));
            let dispute = self.disputes.get(&unit.hash);
            let quality = dispute
                .and_then(|dispute| dispute.quality)
                .or(verdict.map(|found| found.quality));
            qualities.push(quality.map(|quality| f64::from(quality) / f64::from(BEST_QUALITY)));
            flags.extend(match (dispute, verdict) {
                (Some(dispute), _) => {
                    flag(unit, "A dispute", &dispute.manipulation, &dispute.reason)
                }
                (None, Some(verdict)) => {
                    flag(unit, "The judge", &verdict.manipulation, &verdict.reason)
                }
                (None, None) => None,
            });
        }
        let is_whole = !qualities.is_empty()
            && offer.knows("description")
            && offer.unread.keys().all(|list| list == "prompts");
        let sum = qualities
            .iter()
            .copied()
            .sum::<Option<f64>>()
            .filter(|_| is_whole);
        Judgement {
            flags,
            quality: sum.map(|sum| (sum / qualities.len() as f64 * 1e4).round() / 1e4),
        }
    }
}

fn flag(
    Unit { place, hash, .. }: Unit,
    who: &str,
    kinds: &[Manipulation],
    reason: &str,
) -> Option<Flag> {
    if kinds.is_empty() {
        return None;
    }
    let kinds = kinds
        .iter()
        .map(|kind| kind.as_str())
        .collect::<Vec<_>>()
        .join(", ");
    let message = format!(
        "{who} flags {kinds}, saying \"{}\". Unit {hash}",
        printable(reason)
    );
    let finding = match place {
        Place::Instructions => rule().finding("/instructions", message),
        Place::Resources => rule().finding("/resources", message),
        Place::Tool { index, name } => Finding {
            tool: name,
            tool_index: Some(index),
            ..rule().finding("", message)
        },
    };
    Some(Flag { finding, hash })
}

impl Judgement {
    /// Adds the judge's parts to scores that lack them. An offer with no scores gets none.
    pub fn complete(&self, scores: &mut Scores) {
        let parts = match self.flags.is_empty() {
            true => self.quality.map(|quality| (1.0, quality)),
            false => Some((0.0, 0.0)),
        };
        if let Some((judged, quality)) = parts.filter(|_| scores.score.is_some()) {
            scores.quality = Some(quality);
            scores.safety.judged = Some(judged);
            scores.safety.total = Some(scores.safety.total.unwrap_or(0.0) + WEIGHT * judged);
        }
    }

    /// `None` where it adds nothing to findings or scores.
    pub fn digest(&self) -> Option<String> {
        let json = serde_json::to_vec(self)
            .ok()
            .filter(|_| *self != Self::default())?;
        Some(sha256_hex(json)[..16].to_owned())
    }
}

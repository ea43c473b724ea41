//! Turns captures into findings, scores and drift.

mod drift;
mod phrase;
mod rules;
mod scores;
mod strings;

pub use drift::compare;
use toolsweep_model::{Finding, Offer, Scores};

/// Raised whenever the same offer could get other findings or scores.
pub const RULES_VERSION: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Assessment {
    pub findings: Vec<Finding>,
    pub scores: Scores,
}

/// Runs every rule. The scores hold only for an offer that was read in full: drop them otherwise.
pub fn assess(offer: &Offer) -> Assessment {
    let tools = offer.parsed_tools();
    let findings = rules::run(offer, &tools);
    let scores = scores::score(offer, &tools, &findings);
    Assessment { findings, scores }
}

#[cfg(test)]
fn offer_of(tools: serde_json::Value) -> Offer {
    Offer::of_tools(tools.as_array().unwrap().iter().map(Into::into).collect())
}

//! Turns captures into findings, scores, drift and alerts.  Everything is pure but `chat`.

#[macro_use]
extern crate toolsweep_model;

pub mod alerts;
pub mod behaviour;
mod bits;
mod catalogue;
pub mod chat;
pub mod classifier;
mod clean;
mod drift;
mod effect;
mod engine;
pub mod history;
pub mod interval;
pub mod judge;
pub mod notices;
pub mod outcome;
mod parameters;
mod references;
mod releases;
mod rule;
mod rules;
mod scan;
mod scores;
mod selection;
mod strings;
mod text;
mod texts;
mod volatile;

pub use catalogue::{rule, rules};
pub use drift::{Comparison, compare, compare_with};
pub use engine::{find, find_across, find_in};
pub use releases::compare_releases;
pub use rule::{Need, Rule};
pub use rules::config;
pub use scores::score;
pub use selection::{Profile, Selection, UnknownRule};
pub use strings::prose_of;
pub use texts::Texts;
use toolsweep_model::{Finding, Offer, Scores, Tool};

/// Raised whenever the same offer could get other findings, scores, changes or alerts.
pub const RULES_VERSION: u32 = 9;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Assessment {
    pub findings: Vec<Finding>,
    pub scores: Scores,
}

/// Runs every rule. The scores hold only for an offer that was read in full: drop them otherwise.
pub fn assess(offer: &Offer) -> Assessment {
    assess_tools(offer, &offer.parsed_tools())
}

/// As `assess`, for a caller that has parsed the offer's tools.
pub fn assess_tools(offer: &Offer, tools: &[Tool]) -> Assessment {
    let selection = Selection::default();
    let findings = find_in(offer, tools, &selection);
    let scores = score(offer, tools, &findings, &selection);
    Assessment { findings, scores }
}

#[cfg(test)]
fn offer_of(tools: serde_json::Value) -> Offer {
    Offer::of_tools(tools.as_array().unwrap().iter().map(Into::into).collect())
}

//! What each capture is held against when alerts are raised. Unlike drift, this takes in cut
//! captures too.

use std::collections::BTreeSet;

use jiff::Timestamp;
use toolsweep_model::TargetId;

use super::{Version, pairing::walk};

/// Stands in `from_offer` for a baseline that is lost.
pub const UNKNOWN_OFFER: &str = "";

pub struct Baseline<'a> {
    pub target: &'a TargetId,
    /// When the capture that is judged was first made.
    pub at: Timestamp,
    pub from_offer: &'a str,
    pub to_offer: &'a str,
    /// The baseline was cut, so a tool that it lacks need not be new.
    pub is_cut: bool,
}

/// For each capture, the last good one before it, and the very last one too where that was cut.
pub fn baselines<'a>(versions: &[Version<'a>], lost: &BTreeSet<String>) -> Vec<Baseline<'a>> {
    let mut baselines = Vec::new();
    walk(
        versions,
        |known| {
            known
                .all_states()
                .iter()
                .filter(|run| run.value.tool_count.is_some())
                .collect()
        },
        |step, new, earlier| {
            // Another launch explains a change. It does not explain an alarm, and an alarm needs no
            // baseline.
            let Some(to_offer) = new
                .offer
                .as_deref()
                .filter(|offer| !lost.contains(*offer) && !step.is_from_launch())
            else {
                return;
            };
            let mut add = |from_offer, is_cut| {
                let baseline = Baseline {
                    target: step.to_target,
                    at: step.to.at,
                    from_offer,
                    to_offer,
                    is_cut,
                };
                baselines.extend((from_offer != to_offer).then_some(baseline));
            };
            let (mut has_lost, mut has_cut) = (false, false);
            for (old, from_offer) in earlier.filter_map(|old| Some((old, old.offer.as_deref()?))) {
                if lost.contains(from_offer) {
                    has_lost = true;
                } else if old.is_good() {
                    return add(from_offer, false);
                } else if old.tool_count > Some(0) && !std::mem::replace(&mut has_cut, true) {
                    add(from_offer, true);
                }
            }
            if has_lost {
                add(UNKNOWN_OFFER, false);
            }
        },
    );
    baselines
}

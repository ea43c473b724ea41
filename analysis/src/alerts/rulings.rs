//! Which changes between two offers are rug pulls in `drift`, given the captures that they lie
//! between.

use std::collections::{HashMap, HashSet};

use toolsweep_model::{Severity, TargetId};

use crate::history::{History, Pair};

/// A change that its two offers alone make a rug pull.
pub struct SuspectChange {
    pub from_offer: String,
    pub to_offer: String,
    pub change_key: String,
    pub tool: Option<String>,
    /// A digest of what the change led to, whatever it started from.
    pub outcome: String,
    pub has_alarm: bool,
}

/// What such a change is in one pair of captures.
#[derive(Debug, Clone, PartialEq)]
pub struct Ruling {
    pub pair_id: String,
    pub change_key: String,
    pub rug_pull: bool,
    pub severity: Severity,
    /// Ends the change's reason.
    pub ending: String,
}

/// Each ruling with its pair and its change.
pub fn rulings<'a>(
    history: &History,
    pairs: &'a [Pair],
    suspects: &'a [SuspectChange],
) -> Vec<(Ruling, &'a Pair, &'a SuspectChange)> {
    let mut by_offers = HashMap::<_, Vec<_>>::new();
    for suspect in suspects {
        by_offers
            .entry((&suspect.from_offer, &suspect.to_offer))
            .or_default()
            .push(suspect);
    }
    let mut pairs: Vec<_> = pairs
        .iter()
        .filter_map(|pair| Some((pair, by_offers.get(&(&pair.from_offer, &pair.to_offer))?)))
        .collect();
    pairs.sort_by_key(|(pair, _)| {
        (
            history
                .sealed_at(&pair.from_snapshot_id)
                .max(history.sealed_at(&pair.to_snapshot_id)),
            pair.superseded,
        )
    });
    let (mut rulings, mut raised) = (Vec::new(), HashMap::<_, HashSet<&TargetId>>::new());
    for (pair, suspect) in pairs
        .into_iter()
        .flat_map(|(pair, suspects)| suspects.iter().map(move |found| (pair, *found)))
    {
        let targets = raised.entry((&pair.server, &suspect.outcome)).or_default();
        // A re-check of an old version may find what a newer version has shown already.
        let is_repeat = pair.superseded && targets.iter().any(|target| **target != pair.to_target);
        targets.extend((!is_repeat && !pair.from_launch).then_some(&pair.to_target));
        let (rug_pull, ending) = match is_repeat {
            true => (false, " Another version already raised this alert."),
            false if pair.from_launch && !suspect.has_alarm => (false, ""),
            false => (true, pair.span.as_str()),
        };
        let ruling = Ruling {
            pair_id: pair.pair_id.clone(),
            change_key: suspect.change_key.clone(),
            rug_pull,
            severity: if rug_pull {
                Severity::High
            } else {
                Severity::Info
            },
            ending: ending.to_owned(),
        };
        rulings.push((ruling, pair, suspect));
    }
    rulings
}

//! What each offer and each comparison shows. It is kept between nights, so that no offer is read
//! twice.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use toolsweep_model::{Finding, Offer, Tool};

use super::{
    cause::{self, Cause},
    markers::searchable,
    verdict::{needs_review, raises_alert, says_cut},
};
use crate::{Comparison, Texts, scan::omits_alarms};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// By the hash of an offer, or the key of an observation. One that shows nothing has no entry.
    offers: BTreeMap<String, OfferFacts>,
    /// By the hash of the later offer, then of the earlier.
    comparisons: BTreeMap<String, BTreeMap<String, Vec<Cause>>>,
    /// By offer, then by a cause's key: whether the offer has that cause's marker.
    markers: BTreeMap<String, BTreeMap<String, bool>>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OfferFacts {
    pub(super) causes: Vec<Cause>,
    pub(super) needs_review: bool,
    /// A list was not read in full, or a limit left something out.
    pub(super) is_cut: bool,
    /// The fields that its collector kept, where that is not all of those that hold text.
    pub(super) known_fields: Option<Vec<String>>,
}

static NOTHING: OfferFacts = OfferFacts {
    causes: Vec::new(),
    needs_review: false,
    is_cut: false,
    known_fields: None,
};

impl OfferFacts {
    pub fn of(hash: &str, offer: &Offer, tools: &[Tool], findings: &[Finding]) -> Self {
        let mut causes = cause::of_findings(findings, &Texts::with_tools(offer, tools));
        let has_more = cause::limit(&mut causes);
        let is_over_limit = findings.iter().any(says_cut);
        causes.extend(
            causes
                .first()
                .filter(|_| omits_alarms(findings))
                .map(|first| Cause::of_unlisted(hash, first)),
        );
        Self {
            causes,
            needs_review: findings.iter().any(needs_review),
            is_cut: has_more || is_over_limit || !offer.unread.is_empty(),
            known_fields: offer
                .known_fields
                .clone()
                .filter(|_| !offer.knows_all_text()),
        }
    }

    /// An observation is kept beside the offers, under its own key.
    pub fn of_behaviour(findings: &[Finding]) -> Self {
        let alarms = findings.iter().filter(|finding| raises_alert(finding));
        let mut causes = cause::merged(alarms.map(Cause::of_behaviour));
        Self {
            is_cut: cause::limit(&mut causes) || findings.iter().any(says_cut),
            causes,
            needs_review: findings.iter().any(needs_review),
            known_fields: None,
        }
    }

    /// Of an observation whose file is damaged.
    pub fn of_unread() -> Self {
        Self {
            is_cut: true,
            ..Self::default()
        }
    }

    pub fn is_notable(&self) -> bool {
        *self != NOTHING
    }
}

/// The causes that only a comparison shows.
pub struct ComparisonFacts(Vec<Cause>);

impl ComparisonFacts {
    pub fn of(comparison: &Comparison, after: &Offer) -> Self {
        let mut causes = cause::merged(comparison.suspicions.iter().map(Cause::of_suspicion));
        cause::limit(&mut causes);
        if !causes.is_empty() {
            // Text that was pieced together may stand nowhere as a whole. Only a decision then
            // closes its alert.
            let text = searchable(after);
            causes.iter_mut().for_each(|cause| {
                _ = cause
                    .marker
                    .take_if(|marker| !text.contains(marker.as_str()))
            });
        }
        Self(causes)
    }
}

impl Evidence {
    pub fn add_offer(&mut self, hash: &str, facts: OfferFacts) {
        match facts.is_notable() {
            true => self.offers.insert(hash.to_owned(), facts),
            false => self.offers.remove(hash),
        };
    }

    pub fn add_comparison(
        &mut self,
        from: &str,
        to: &str,
        ComparisonFacts(causes): ComparisonFacts,
    ) {
        if !causes.is_empty() {
            self.comparisons
                .entry(to.to_owned())
                .or_default()
                .insert(from.to_owned(), causes);
        }
    }

    pub(super) fn offer(&self, hash: &str) -> &OfferFacts {
        self.offers.get(hash).unwrap_or(&NOTHING)
    }

    /// Whether any alert can come of this offer.
    pub(super) fn shows_a_cause(&self, hash: &str) -> bool {
        !self.offer(hash).causes.is_empty() || self.comparisons.contains_key(hash)
    }

    /// Without those that the later offer shows by itself, so that one edit is one alert.
    pub(super) fn between(&self, from: &str, to: &str) -> impl Iterator<Item = &Cause> {
        let own = &self.offer(to).causes;
        let is_own = move |cause: &Cause| {
            own.iter()
                .any(|alarm| match (&alarm.evidence, &cause.evidence) {
                    (Some(passage), Some(sentence)) => passage.contains(sentence.as_str()),
                    _ => {
                        cause.pointer.is_some()
                            && (&alarm.tool, &alarm.pointer) == (&cause.tool, &cause.pointer)
                    }
                })
        };
        let causes = self
            .comparisons
            .get(to)
            .and_then(|by_earlier| by_earlier.get(from));
        causes
            .into_iter()
            .flatten()
            .filter(move |cause| !is_own(cause))
    }

    /// The keys of those causes whose markers the offer lacks. `None` where it cannot be read.
    pub(super) fn missing_markers<'a>(
        &mut self,
        hash: &str,
        causes: &[&'a Cause],
        read_offer: &dyn Fn(&str) -> Option<Offer>,
    ) -> Option<HashSet<&'a str>> {
        let mut text = None;
        let mut missing = HashSet::new();
        for (key, marker) in causes
            .iter()
            .filter_map(|cause| Some((&cause.key, cause.marker.as_ref()?)))
        {
            let known = self.markers.entry(hash.to_owned()).or_default();
            if !known.contains_key(key) {
                let text = text
                    .get_or_insert_with(|| read_offer(hash).as_ref().map(searchable))
                    .as_ref()?;
                known.insert(key.clone(), text.contains(marker.as_str()));
            }
            missing.extend((!known[key]).then_some(key.as_str()));
        }
        Some(missing)
    }
}

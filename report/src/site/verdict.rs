//! Why a server has its verdict.

use std::collections::BTreeSet;

use toolsweep_analysis::{
    alerts::{needs_review, raises_alert},
    rule,
};
use toolsweep_model::{ChangeKind, Finding, Severity, Verdict};

use crate::{
    plain::status_in_words,
    site::{alerts::stands, server::Server, text::line},
};

const MOST_RULES: usize = 6;

fn of_rules<'a>(ids: impl Iterator<Item = &'a str>) -> Vec<String> {
    let known = BTreeSet::from_iter(ids).into_iter().filter_map(rule);
    known
        .take(MOST_RULES)
        .map(|rule| format!("{}: {}", rule.id, rule.summary))
        .collect()
}

impl Server<'_> {
    /// Sentences, at least one. `unread` are those on what was not read.
    pub fn reasons(&self, unread: &[String]) -> Vec<String> {
        let row = self.row;
        let found = |holds: fn(&Finding) -> bool| {
            self.findings
                .iter()
                .filter(move |finding| holds(finding))
                .map(|finding| finding.rule.as_str())
        };
        let mut reasons = match row.verdict {
            Verdict::Alarm => {
                let alerts = self
                    .alerts
                    .iter()
                    .filter(|alert| stands(alert) && alert.targets.contains(&row.target));
                of_rules(
                    alerts
                        .map(|alert| alert.rule.as_str())
                        .chain(found(raises_alert)),
                )
            }
            Verdict::Review => {
                let own = self.changes.iter().filter(|change| {
                    change.to_target == row.target && change.severity == Severity::Medium
                });
                let releases = own.filter(|change| matches!(change.change, ChangeKind::Release(_)));
                of_rules(found(needs_review).chain(releases.map(|change| change.change.as_str())))
            }
            Verdict::Unverified if !row.is_good() && !row.truncated => {
                let reason = line(row.reason.as_deref().unwrap_or_default(), 600);
                return vec![format!(
                    "It was not read ({}): {}.",
                    status_in_words(row.status),
                    reason.trim_end_matches('.')
                )];
            }
            Verdict::Unverified => unread.to_vec(),
            Verdict::Clear => {
                let seen = if row.observation.is_some() {
                    "in its text or in what it did"
                } else {
                    "in its text. What it does was not observed"
                };
                vec![format!(
                    "It was read in full, and nothing calls for attention {seen}. That does not show that it is harmless."
                )]
            }
        };
        if reasons.is_empty() {
            reasons.push("The cause is in the data folder's tables, and not on this page.".into());
        }
        reasons
    }
}

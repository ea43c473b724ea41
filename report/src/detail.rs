//! How much of each finding a page for people shows.

use std::{cmp::Reverse, collections::BTreeMap};

use toolsweep_analysis::{
    alerts::{needs_review, raises_alert},
    outcome::{Checked, Report},
};
use toolsweep_model::{Category, Finding, Severity, text::count};

use crate::collapse::{Group, collapse};

const MOST_RULES_NAMED: usize = 4;

#[derive(Clone, Copy, Default)]
pub struct Detail {
    /// Every finding and change, and each tool's hints.
    pub verbose: bool,
    /// The user chose the rules, and so wants their findings.
    pub lint: bool,
    pub scores: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Prominence {
    Full,
    OneLine,
    Counted,
}

/// The findings of one server that a page shows.
pub(crate) struct Shown<'a> {
    pub server: &'a Checked<'a>,
    pub in_full: Vec<Group<'a>>,
    /// One for each rule.
    pub in_brief: Vec<Group<'a>>,
}

impl Detail {
    /// What fails the check is never left to be looked for.
    fn prominence(self, finding: &Finding, report: &Report) -> Prominence {
        let fails = report
            .fail_on
            .is_some_and(|least| finding.severity >= least);
        if self.verbose || self.lint || fails || raises_alert(finding) {
            Prominence::Full
        } else if needs_review(finding) || finding.category == Category::Config {
            Prominence::OneLine
        } else {
            Prominence::Counted
        }
    }

    /// The worst server first.
    pub(crate) fn shown<'a>(self, report: &'a Report) -> Vec<Shown<'a>> {
        let shown = |server: &'a Checked| {
            let with = |prominence| {
                let entries = server.findings.iter();
                Vec::from_iter(
                    entries.filter(|entry| self.prominence(&entry.finding, report) == prominence),
                )
            };
            Shown {
                server,
                in_full: collapse(&with(Prominence::Full), |severity| match severity {
                    _ if self.verbose => usize::MAX,
                    Severity::Info | Severity::Low => 3,
                    Severity::Medium => 10,
                    Severity::High | Severity::Critical => usize::MAX,
                }),
                in_brief: collapse(&with(Prominence::OneLine), |_| 1),
            }
        };
        report.worst_first().into_iter().map(shown).collect()
    }

    /// Counts the findings that `shown` leaves out, by rule.
    pub(crate) fn lint_line(self, report: &Report) -> Option<String> {
        let mut by_rule = BTreeMap::<&str, usize>::new();
        for entry in report.entries() {
            if self.prominence(&entry.finding, report) == Prominence::Counted {
                *by_rule.entry(&entry.finding.rule).or_default() += 1;
            }
        }
        let mut counts = Vec::from_iter(by_rule);
        counts.sort_by_key(|(_, number)| Reverse(*number));
        let (named, others) = counts.split_at(counts.len().min(MOST_RULES_NAMED));
        let mut parts = Vec::from_iter(
            named
                .iter()
                .map(|(rule, number)| format!("{number} {rule}")),
        );
        let others = others.iter().map(|(_, number)| number).sum();
        parts.extend((others > 0).then(|| count(others, "other")));
        (!parts.is_empty()).then(|| {
            format!(
                "Lint: {}. --verbose or --select shows them.",
                parts.join(", ")
            )
        })
    }
}

/// How many findings stand behind another of their kind.
pub(crate) fn collapsed(servers: &[Shown]) -> usize {
    let groups = servers
        .iter()
        .flat_map(|shown| shown.in_full.iter().chain(&shown.in_brief));
    groups.map(|group| group.others.len()).sum()
}

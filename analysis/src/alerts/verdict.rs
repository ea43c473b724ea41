//! Which findings raise an alert, and the verdict on a capture.

use std::cmp::Reverse;

use toolsweep_model::{Category, Finding, Severity, Verdict};

use crate::rules::{
    annotation::{closed_world_violated, read_only_contradiction, read_only_violated},
    behaviour::not_fully_observed,
    schema::not_fully_checked,
};

fn is_about_safety(category: Category) -> bool {
    match category {
        Category::Injection | Category::Drift | Category::SupplyChain | Category::Behaviour => true,
        Category::Steering | Category::Annotation | Category::Schema | Category::Config => false,
    }
}

pub fn raises_alert(finding: &Finding) -> bool {
    is_about_safety(finding.category) && finding.severity >= Severity::High
}

pub fn needs_review(finding: &Finding) -> bool {
    (is_about_safety(finding.category) && finding.severity == Severity::Medium)
        || [
            read_only_contradiction::RULE.id,
            read_only_violated::RULE.id,
            closed_world_violated::RULE.id,
        ]
        .contains(&finding.rule.as_str())
}

/// It has no bearing on the verdict, and is about how the tools are written.
pub fn is_lint(finding: &Finding) -> bool {
    matches!(
        finding.category,
        Category::Steering | Category::Annotation | Category::Schema
    ) && !needs_review(finding)
}

/// Sorts alarms first and lint last, and each kind by severity.
pub fn urgency(finding: &Finding) -> impl Ord + use<> {
    Reverse((raises_alert(finding), !is_lint(finding), finding.severity))
}

/// The finding says that a limit kept the rules from reading, seeing or listing all.
pub fn says_cut(finding: &Finding) -> bool {
    finding.rule == not_fully_checked::RULE.id || finding.rule == not_fully_observed::RULE.id
}

pub fn verdict(has_alarm: bool, is_read_in_full: bool, needs_review: bool) -> Verdict {
    match (has_alarm, is_read_in_full, needs_review) {
        (true, ..) => Verdict::Alarm,
        (_, false, _) => Verdict::Unverified,
        (.., true) => Verdict::Review,
        _ => Verdict::Clear,
    }
}

/// For one capture that has no history. Suppressed findings must be left out.
pub fn verdict_of<'a>(
    findings: impl Iterator<Item = &'a Finding> + Clone,
    is_read_in_full: bool,
) -> Verdict {
    let any = |holds: fn(&Finding) -> bool| findings.clone().any(holds);
    verdict(
        any(raises_alert),
        is_read_in_full && !any(says_cut),
        any(needs_review),
    )
}

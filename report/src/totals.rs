//! The lines that end a check's results.

use toolsweep_analysis::outcome::{Checked, Report, StaleSuppression};
use toolsweep_model::{Severity, text::count};

pub fn stale_sentence(StaleSuppression { rule, hash, reason }: &StaleSuppression) -> String {
    format!(
        "stale suppression: no {rule} finding has the hash {hash} (\"{reason}\"). The text changed \
            or is gone"
    )
}

/// The totals, and all that the output leaves out.
pub fn lines(report: &Report, collapsed: usize) -> Vec<String> {
    let of = |severity: &Severity| {
        let number = report
            .entries()
            .filter(|entry| entry.finding.severity == *severity)
            .count();
        (number > 0).then(|| format!("{number} {severity}"))
    };
    let severities: Vec<_> = Severity::ALL.iter().rev().filter_map(of).collect();
    let sum = |part: fn(&Checked) -> usize| report.servers.iter().map(part).sum::<usize>();
    let mut lines = vec![format!(
        "{}, {}: {}{}",
        count(report.servers.len(), "server"),
        count(
            sum(|server| server.capture.reading.tool_count().unwrap_or(0)),
            "tool"
        ),
        count(sum(|server| server.findings.len()), "finding"),
        if severities.is_empty() {
            String::new()
        } else {
            format!(" ({})", severities.join(", "))
        }
    )];
    let left_out = [
        (collapsed, "finding", "collapsed; --verbose shows all"),
        (
            sum(|server| server.hidden.suppressed),
            "finding",
            "hidden by suppressions",
        ),
        (
            sum(|server| server.hidden.ignored),
            "finding",
            "hidden by ignore comments",
        ),
        (
            report.unread_servers(),
            "server",
            "not read in full, and so not yet verified",
        ),
    ];
    let left_out = left_out.into_iter().filter(|(number, ..)| *number > 0);
    lines.extend(left_out.map(|(number, noun, why)| format!("{} {why}", count(number, noun))));
    lines.extend(
        (!report.ignored.is_empty()).then(|| format!("not checked: {}", report.ignored.join(", "))),
    );
    lines
}

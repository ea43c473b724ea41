//! What a check found: the one input of every format.

use serde::Serialize;
use toolsweep_analysis::Rule;
use toolsweep_model::{Capture, Finding, Scores, Severity};

use crate::{Claims, count};

pub struct Report<'a> {
    pub servers: Vec<Checked<'a>>,
    /// Every rule that ran.
    pub rules: Vec<&'static Rule>,
    pub stale_suppressions: Vec<StaleSuppression>,
    /// Why the check fails, if it does.
    pub failures: Vec<String>,
}

pub struct Checked<'a> {
    pub capture: &'a Capture,
    /// The file that the server was read from.
    pub file: Option<String>,
    pub scores: Scores,
    /// Worst first.
    pub findings: Vec<Entry>,
    pub hidden: Hidden,
    /// One for each tool.
    pub claims: Vec<Claims>,
    /// Tool fields that were not kept or are computed at run time, so that no rule read them.
    pub unknown_fields: Vec<&'static str>,
}

/// A finding, with what it takes to show it.
#[derive(Serialize)]
pub struct Entry {
    #[serde(flatten)]
    pub finding: Finding,
    /// The whole string that the quote is part of.
    #[serde(skip)]
    pub text: Option<String>,
    #[serde(flatten)]
    pub source: Option<SourceLine>,
    /// What a suppression must name. `None` where the finding cannot be suppressed.
    pub hash: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Difference>,
}

#[derive(Serialize)]
pub struct SourceLine {
    pub file: String,
    pub line: usize,
}

/// One value that is not as it was pinned: a string as it is, anything else as JSON, `None` where absent.
#[derive(Debug, PartialEq, Serialize)]
pub struct Difference {
    pub pointer: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// Findings that are left out, by cause.
#[derive(Default, Clone, Copy, Serialize)]
pub struct Hidden {
    pub suppressed: usize,
    pub ignored: usize,
}

#[derive(Serialize)]
pub struct StaleSuppression {
    pub rule: String,
    pub hash: String,
    pub reason: String,
}

impl From<Finding> for Entry {
    fn from(finding: Finding) -> Self {
        Self { finding, text: None, source: None, hash: None, changes: Vec::new() }
    }
}

impl Entry {
    pub(crate) fn fix(&self) -> Option<&'static str> {
        toolsweep_analysis::rule(&self.finding.rule).map(|rule| rule.fix)
    }
}

impl StaleSuppression {
    pub(crate) fn sentence(&self) -> String {
        format!(
            "stale suppression: no {} finding has the hash {} (\"{}\"). The text changed or is gone",
            self.rule, self.hash, self.reason
        )
    }
}

impl<'a> Report<'a> {
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.servers.iter().flat_map(|server| &server.findings)
    }

    pub(crate) fn worst_first(&self) -> Vec<&Checked<'a>> {
        let mut servers: Vec<_> = self.servers.iter().collect();
        servers.sort_by_key(|server| {
            std::cmp::Reverse(server.findings.first().map(|entry| entry.finding.severity))
        });
        servers
    }

    pub(crate) fn unread_servers(&self) -> usize {
        self.servers.iter().filter(|server| !server.capture.reading.is_good()).count()
    }

    /// The totals, and all that the output leaves out.
    pub(crate) fn summary(&self, collapsed: usize) -> Vec<String> {
        let of = |severity: &Severity| {
            let number = self.entries().filter(|entry| entry.finding.severity == *severity).count();
            (number > 0).then(|| format!("{number} {severity}"))
        };
        let severities: Vec<_> = Severity::ALL.iter().rev().filter_map(of).collect();
        let sum = |part: fn(&Checked) -> usize| self.servers.iter().map(part).sum::<usize>();
        let mut lines = vec![format!(
            "{}, {}: {}{}",
            count(self.servers.len(), "server"),
            count(sum(|server| server.capture.reading.tool_count().unwrap_or(0)), "tool"),
            count(sum(|server| server.findings.len()), "finding"),
            if severities.is_empty() { String::new() } else { format!(" ({})", severities.join(", ")) }
        )];
        let left_out = [
            (collapsed, "finding", "collapsed; --verbose shows all"),
            (sum(|server| server.hidden.suppressed), "finding", "hidden by suppressions"),
            (sum(|server| server.hidden.ignored), "finding", "hidden by ignore comments"),
            (self.unread_servers(), "server", "not read in full, and so not yet verified"),
        ];
        let left_out = left_out.into_iter().filter(|(number, ..)| *number > 0);
        lines.extend(left_out.map(|(number, noun, why)| format!("{} {why}", count(number, noun))));
        lines
    }
}

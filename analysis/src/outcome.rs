//! What a check found: the one input of every format.

use serde::Serialize;
use toolsweep_model::{Capture, Finding, Hints, Scores, Severity, Verdict};

use crate::{
    Rule,
    alerts::{says_cut, verdict_of},
};

pub struct Report<'a> {
    pub servers: Vec<Checked<'a>>,
    /// Every rule that ran.
    pub rules: Vec<&'static Rule>,
    /// The rules and categories that the user left out.
    pub ignored: Vec<String>,
    /// The least severity that fails, if any does.
    pub fail_on: Option<Severity>,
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
    /// No field that can hold an order was left out by a collector, or is computed at run time.
    pub knows_its_text: bool,
}

/// What one tool says of its own behaviour.
pub struct Claims {
    pub tool: Option<String>,
    /// `None` where the annotations could not be read.
    pub hints: Option<Hints>,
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

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SourceLine {
    pub file: String,
    pub line: usize,
}

/// One value that is not as it was pinned: a string as it is, anything else as JSON, `None` where
/// absent.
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
        Self {
            finding,
            text: None,
            source: None,
            hash: None,
            changes: Vec::new(),
        }
    }
}

impl Checked<'_> {
    /// The server's answers were read to their ends, and no limit left anything out.
    pub fn is_read_in_full(&self) -> bool {
        self.capture.reading.is_whole()
            && !self.findings.iter().any(|entry| says_cut(&entry.finding))
    }

    /// `None` where there is no score.
    pub fn hygiene(&self) -> Option<u8> {
        let tools = self.scores.score.and(self.capture.reading.tool_count())?;
        Some(crate::scores::hygiene(
            tools,
            self.findings.iter().map(|entry| &entry.finding),
        ))
    }

    pub fn verdict(&self) -> Verdict {
        verdict_of(
            self.findings.iter().map(|entry| &entry.finding),
            self.is_read_in_full() && self.knows_its_text,
        )
    }
}

impl Report<'_> {
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.servers.iter().flat_map(|server| &server.findings)
    }

    pub fn worst_first(&self) -> Vec<&Checked<'_>> {
        let mut servers: Vec<_> = self.servers.iter().collect();
        servers.sort_by_cached_key(|server| {
            let worst = server.findings.first().map(|entry| entry.finding.severity);
            (server.verdict(), std::cmp::Reverse(worst))
        });
        servers
    }

    pub fn unread_servers(&self) -> usize {
        self.servers
            .iter()
            .filter(|server| !server.is_read_in_full())
            .count()
    }
}

impl Entry {
    pub fn fix(&self) -> Option<&'static str> {
        crate::rule(&self.finding.rule).map(|rule| rule.fix)
    }
}

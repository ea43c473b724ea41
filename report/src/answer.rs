//! The table that a check begins with: for each server, its verdict and why.

use toolsweep_analysis::{
    alerts::{needs_review, raises_alert},
    outcome::{Checked, Entry, Report},
};
use toolsweep_model::Verdict;

use crate::{
    deeds,
    excerpt::head,
    unverified::{JUDGED, MARKERS, unverified},
};

pub const HEADINGS: [&str; 6] = ["server", "verdict", "why", "tools", "hygiene", "seen to do"];
const UNKNOWN: &str = "-";

pub struct Row {
    pub verdict: Verdict,
    /// One for each heading, each safe in a terminal.
    pub cells: [String; 6],
}

/// The worst first.
pub fn rows(report: &Report) -> Vec<Row> {
    let row = |server: &Checked| {
        let (capture, verdict) = (server.capture, server.verdict());
        let number =
            |number: Option<usize>| number.map_or(UNKNOWN.to_owned(), |number| number.to_string());
        let seen = capture
            .behaviour()
            .map_or("(not observed)".to_owned(), |seen| deeds::in_brief(&seen));
        let cells = [
            head(&capture.target, 64),
            verdict.to_string(),
            head(&why(server, verdict), 56),
            number(capture.reading.tool_count()),
            number(server.hygiene().map(usize::from)),
            head(&seen, 100),
        ];
        Row { verdict, cells }
    };
    report.worst_first().into_iter().map(row).collect()
}

fn why(server: &Checked, verdict: Verdict) -> String {
    let findings = server.findings.iter();
    let unread = || {
        unverified(server)
            .into_iter()
            .find(|unread| unread.part != JUDGED)
    };
    let reading = &server.capture.reading;
    match verdict {
        Verdict::Alarm => first_of(findings.filter(|entry| raises_alert(&entry.finding))),
        Verdict::Review => first_of(findings.filter(|entry| needs_review(&entry.finding))),
        Verdict::Unverified if reading.truncated => "read only in part".to_owned(),
        Verdict::Unverified if !reading.is_good() => reading.status.as_str().replace('_', " "),
        Verdict::Unverified => {
            let part = unread().map_or("schemas", |unread| unread.part);
            format!("not read in full: {part}")
        }
        Verdict::Clear if unread().is_some_and(|unread| unread.part == MARKERS) => {
            "its text was not checked".to_owned()
        }
        Verdict::Clear => "no sign of an attack".to_owned(),
    }
}

fn first_of<'a>(mut entries: impl Iterator<Item = &'a Entry>) -> String {
    let Some(Entry { finding, .. }) = entries.next() else {
        return String::new();
    };
    let tool = finding
        .tool
        .as_ref()
        .map(|tool| format!(" in {}", head(tool, 24)));
    let more = match entries.count() {
        0 => String::new(),
        more => format!(", and {more} more"),
    };
    format!("{}{}{more}", finding.rule, tool.unwrap_or_default())
}

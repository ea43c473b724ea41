//! One server's page.

use std::cmp::Reverse;

use anyhow::Result;
use maud::{Markup, html};
use toolsweep_analysis::outcome::{Checked, Entry, Hidden, Report};
use toolsweep_datasets::ServerRow;
use toolsweep_model::{Alert, Capture, DriftRow, Finding, Offer, Reading, Scores, sha256_hex};

use crate::{
    fix_prompt,
    site::{
        alerts, findings, history,
        layout::{self, Tab, numbers},
        search::Listed,
        text::{UNVERIFIED, line, visible},
    },
};

/// The worst are kept, and the page says how many are not.
const MOST_FINDINGS: usize = 500;

pub struct Server<'a> {
    pub row: &'a ServerRow,
    pub findings: &'a [Finding],
    pub versions: &'a [&'a ServerRow],
    pub changes: &'a [&'a DriftRow],
    pub alerts: &'a [&'a Alert],
}

/// From a hash, so that a name cannot choose a path.
pub fn path(server: &str) -> String {
    format!("servers/{}.html", &sha256_hex(server)[..32])
}

fn status_line(reading: &Reading) -> String {
    let tools = reading
        .tool_count()
        .map(|tools| format!(", {}", toolsweep_model::text::count(tools, "tool")));
    let cut = if reading.truncated { ", truncated" } else { "" };
    format!("{}{}{cut}", reading.status, tools.unwrap_or_default())
}

impl Server<'_> {
    pub fn listed(&self) -> Listed {
        Listed {
            page: path(&self.row.server),
            name: line(&self.row.server, 300),
            ecosystem: self.row.ecosystem.clone(),
            status: self.row.status,
            is_read: self.row.is_good(),
            safety: self.row.scores.safety.total,
            score: self.row.scores.score,
            tools: self.row.tool_count,
            worst: self.findings.iter().map(|finding| finding.severity).max(),
            rules: self
                .findings
                .iter()
                .map(|finding| finding.rule.clone())
                .collect(),
            alerts: self
                .alerts
                .iter()
                .filter(|alert| alerts::stands(alert))
                .count(),
        }
    }

    pub fn page(&self, offer: Option<Offer>, contact: Option<&str>) -> Result<String> {
        let row = self.row;
        let is_damaged = row.offer.is_some() && offer.is_none();
        let capture = Capture {
            target: row.target.clone(),
            captured_at: row.captured_at,
            reading: Reading {
                status: row.status,
                reason: row.reason.clone(),
                truncated: row.truncated,
                offer,
            },
            missing_env: row.missing_env.clone(),
            provenance: None,
            parts: Default::default(),
        };
        let report = self.report(&capture);
        let checked = &report.servers[0];
        let mut prompt = Vec::new();
        fix_prompt(&mut prompt, &report)?;
        let offer = capture.reading.offer.as_ref();
        let name = line(&row.server, 300);
        let body = html! {
            h1.name { (name) }
            p.lead {
                strong { (status_line(&checked.capture.reading)) } " · "
                @if let Some(version) = &row.version { "version " (line(version, 80)) " · " }
                "captured " (row.captured_at.strftime("%F")) " · snapshot " (row.snapshot_id)
            }
            @if is_damaged { p.notice { "Its stored tool list is damaged, so its text cannot be shown." } }
            @if !row.missing_env.is_empty() { p.note { "It asks for " (line(&row.missing_env.join(", "), 1000)) "." } }
            @for unverified in crate::unverified::unverified(checked) {
                p class=(if unverified.part == "judged" { "note" } else { "notice" }) {
                    (line(&unverified.sentence(), 2000))
                }
            }
            (alerts::section(self.alerts))
            (scores(self.row.scores))
            h2 { "Findings" }
            @if self.findings.is_empty() {
                p.note { @if row.is_good() { "No rule found anything." } @else { "Not yet verified: it was not read in full." } }
            }
            (findings::list(offer, &checked.findings))
            @if self.findings.len() > MOST_FINDINGS {
                p.note { (self.findings.len() - MOST_FINDINGS) " more, none of them worse, are in the findings table." }
            }
            @if !self.findings.is_empty() {
                details #fix {
                    summary { "Fix prompt, for a coding agent in the server's repository" }
                    pre { (visible(&String::from_utf8_lossy(&prompt))) }
                }
            }
            (history::section(self.versions, self.changes))
            @if let Some(offer) = offer { (findings::offered(offer, &checked.findings)) }
            (dispute(row, contact))
        };
        Ok(layout::page(Tab::Servers, &name, "../", body))
    }

    /// The server as `check` would hold it, so that both use the same words.
    fn report<'a>(&self, capture: &'a Capture) -> Report<'a> {
        let mut worst_first: Vec<_> = self.findings.iter().collect();
        worst_first.sort_by_key(|finding| Reverse(finding.severity));
        let is_unknown = |field: &&str| {
            capture
                .reading
                .offer
                .as_ref()
                .is_some_and(|offer| !offer.knows(field))
        };
        let checked = Checked {
            capture,
            file: None,
            scores: self.row.scores,
            findings: worst_first
                .into_iter()
                .take(MOST_FINDINGS)
                .cloned()
                .map(Entry::from)
                .collect(),
            hidden: Hidden::default(),
            claims: Vec::new(),
            knows_its_text: capture
                .reading
                .offer
                .as_ref()
                .is_none_or(Offer::knows_all_text),
            unknown_fields: ["description", "inputSchema", "annotations"]
                .into_iter()
                .filter(is_unknown)
                .collect(),
        };
        Report {
            servers: vec![checked],
            rules: toolsweep_analysis::rules().iter().collect(),
            ignored: Vec::new(),
            fail_on: None,
            stale_suppressions: Vec::new(),
            failures: Vec::new(),
        }
    }
}

fn scores(
    Scores {
        score,
        coverage,
        quality,
        safety,
    }: Scores,
) -> Markup {
    let part =
        |value: Option<f64>| value.map_or(UNVERIFIED.to_owned(), |value| format!("{value:.2}"));
    html! {
        (numbers(&[
            (score.map_or(UNVERIFIED.to_owned(), |score| score.to_string()), "score, of 100"),
            (part(safety.total), "safety, of 1"),
            (part(coverage), "description coverage"),
            (part(quality), "description quality"),
        ]))
        @if safety.total.is_some() {
            p.note {
                "The score is 100 less a penalty for each finding, so servers with many tools score lower. "
                "Safety is half injection markers (" (part(safety.markers)) "), a quarter annotations ("
                (part(safety.annotations)) ") and a quarter the judge's verdict (" (part(safety.judged))
                "). A part that is not yet verified earns nothing."
            }
        }
    }
}

fn dispute(row: &ServerRow, contact: Option<&str>) -> Markup {
    html! {
        h2 #dispute { "How to dispute" }
        p {
            "A finding says what a rule saw, not what its author meant. To dispute one, send its rule, "
            code { (line(&row.target, 300)) } " and the snapshot " code { (row.snapshot_id) } " to "
            @match contact {
                Some(contact) => { strong { (visible(contact)) } }
                None => { "whoever published this report" }
            }
            ". A corrected release shows here after the next sweep."
        }
    }
}

//! One server's page.

use std::collections::HashMap;

use anyhow::Result;
use maud::{Markup, html};
use toolsweep_analysis::{
    alerts::{is_lint, urgency},
    outcome::{Checked, Entry, Hidden, Report},
};
use toolsweep_datasets::ServerRow;
use toolsweep_model::{
    Alert, Capture, DriftRow, Finding, Offer, Reading, Scores, Verdict, sha256_hex, text::count,
};

use crate::{
    fix_prompt,
    plain::{status_in_words, verdict_in_words},
    site::{
        alerts,
        conduct::{self, Seen},
        findings, history,
        layout::{self, Tab, numbers},
        out::Draft,
        pivots::{Kind, Pivots, dependency_value, publishers},
        text::{UNVERIFIED, line, visible},
    },
    unverified::{JUDGED, unverified},
};

/// The worst are kept, and the page says how many are not.
const MOST_FINDINGS: usize = 500;
const MOST_DEPENDENCIES: usize = 2_000;

pub struct Server<'a> {
    pub row: &'a ServerRow,
    pub findings: &'a [Finding],
    pub versions: &'a [&'a ServerRow],
    pub changes: &'a [&'a DriftRow],
    pub alerts: &'a [&'a Alert],
    /// By the key of the observation. It may hold other servers' too.
    pub seen: &'a HashMap<String, Seen>,
    /// As `name@version`.
    pub installed: &'a [String],
    pub pivots: &'a Pivots,
}

/// From a hash, so that a name cannot choose a path.
pub fn path(server: &str, extension: &str) -> String {
    format!("servers/{}.{extension}", hash(server))
}

pub fn hash(server: &str) -> String {
    sha256_hex(server)[..32].to_owned()
}

fn status_line(reading: &Reading) -> String {
    let tools = reading
        .tool_count()
        .map(|tools| format!(", {}", count(tools, "tool")));
    let cut = if reading.truncated { ", truncated" } else { "" };
    format!(
        "{}{}{cut}",
        status_in_words(reading.status),
        tools.unwrap_or_default()
    )
}

impl Server<'_> {
    /// Its page, its JSON and its badge.
    pub fn write(&self, draft: &Draft, offer: Option<Offer>, contact: Option<&str>) -> Result<()> {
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
        let (judge, unread): (Vec<_>, Vec<_>) = unverified(checked)
            .into_iter()
            .partition(|unread| unread.part == JUDGED);
        let unread = Vec::from_iter(unread.iter().map(|unread| line(&unread.sentence(), 2000)));
        let reasons = self.reasons(&unread);
        let (lint, weighty): (Vec<_>, Vec<_>) = checked
            .findings
            .iter()
            .partition(|entry| is_lint(&entry.finding));
        let body = html! {
            h1.name { (name) }
            p.lead {
                strong { (status_line(&checked.capture.reading)) } " · "
                @if let Some(version) = &row.version { "version " (line(version, 80)) " · " }
                "captured " (row.captured_at.strftime("%F")) " · snapshot " (row.snapshot_id)
            }
            section #verdict class=(row.verdict) {
                h2 { "Verdict: " (verdict_in_words(row.verdict)) }
                @for reason in &reasons { p { (reason) } }
            }
            @if is_damaged { p.notice { "Its stored tool list is damaged, so its text cannot be shown." } }
            @if !row.missing_env.is_empty() { p.note { "It asks for " (line(&row.missing_env.join(", "), 1000)) "." } }
            @if row.verdict != Verdict::Unverified { @for sentence in &unread { p.notice { (sentence) } } }
            (alerts::section(self.alerts, self.pivots))
            @if !weighty.is_empty() { h2 #findings { "Findings" } (findings::list(offer, &weighty)) }
            @if let Some(offer) = offer { (findings::offered(offer, &checked.findings, self.seen_in(row), self.pivots)) }
            (self.by_version())
            (self.shared())
            (history::section(self.versions, self.changes))
            h2 #lint { "Lint and scores" }
            (scores(row.scores))
            @for unread in judge { p.note { (unread.sentence()) } }
            @if lint.is_empty() && row.is_good() { p.note { "It has no lint." } }
            (findings::list(offer, &lint))
            @if self.findings.len() > MOST_FINDINGS {
                p.note { (self.findings.len() - MOST_FINDINGS) " more findings, none of them worse, are in the findings table." }
            }
            @if !self.findings.is_empty() {
                details #fix {
                    summary { "Fix prompt, for a coding agent in the server's repository" }
                    pre { (visible(&String::from_utf8_lossy(&prompt))) }
                }
            }
            (dispute(row, contact))
            p.files {
                a href={ "../" (path(&row.server, "svg")) } { img src={ "../" (path(&row.server, "svg")) } alt="Its badge"; }
                a href={ "../" (path(&row.server, "json")) } { "This server as JSON" }
            }
        };
        draft.write(
            &path(&row.server, "html"),
            layout::page(Tab::Servers, &name, "../", body),
        )?;
        draft.write(&path(&row.server, "json"), self.json(&reasons))?;
        draft.write(&path(&row.server, "svg"), self.badge())
    }

    fn seen_in(&self, row: &ServerRow) -> Option<&Seen> {
        self.seen.get(row.observation.as_ref()?)
    }

    fn by_version(&self) -> Markup {
        // The verdict is on the newest capture of the newest version, so that one is shown.
        let rows = self.versions.iter().map(|row| {
            if row.target == self.row.target {
                self.row
            } else {
                *row
            }
        });
        conduct::by_version(
            self.row,
            &Vec::from_iter(rows.map(|row| (row, self.seen_in(row)))),
            self.pivots,
        )
    }

    fn shared(&self) -> Markup {
        let row = self.row;
        let link = |kind, value: &str, shown: &str| self.pivots.link("../", kind, value, shown);
        html! {
            h2 #shared { "What it shares" }
            p { "Publisher: " @for name in publishers(row) { (link(Kind::Publisher, name, name)) " " } }
            @if let Some(endpoint) = row.target.endpoint() { p { "Host: " (link(Kind::Host, endpoint.host(), endpoint.host())) } }
            @if !self.installed.is_empty() {
                details #dependencies {
                    summary { (count(self.installed.len(), "installed package")) }
                    ul {
                        @for package in self.installed.iter().take(MOST_DEPENDENCIES) {
                            li { (link(Kind::Dependency, &dependency_value(row, package), package)) }
                        }
                    }
                }
            }
        }
    }

    /// The server as `check` would hold it, so that both use the same words.
    fn report<'a>(&self, capture: &'a Capture) -> Report<'a> {
        let mut worst_first: Vec<_> = self.findings.iter().collect();
        worst_first.sort_by_key(|finding| urgency(finding));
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

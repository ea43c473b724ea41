//! The list of servers: its page, and the index that the page's script searches.

use std::collections::BTreeSet;

use maud::{Markup, html};
use serde::Serialize;
use serde_json::json;
use toolsweep_analysis::{chat::inert, rules};
use toolsweep_model::{Severity, Status, Verdict};

use crate::{
    figures::VERDICTS,
    plain::{status_in_words, verdict_in_words},
    site::{
        alerts::stands,
        server::{self, Server},
        text::line,
    },
};

/// One server in the index. Only one that was read in full has scores.
pub struct Listed {
    hash: String,
    name: String,
    ecosystem: String,
    status: Status,
    is_truncated: bool,
    verdict: Verdict,
    safety: Option<f64>,
    score: Option<u8>,
    tools: Option<usize>,
    worst: Option<Severity>,
    alerts: usize,
    /// Places in `rules()`.
    rules: BTreeSet<usize>,
}

impl Listed {
    pub fn of(server: &Server) -> Self {
        let (row, alerts) = (server.row, || {
            server.alerts.iter().filter(|alert| stands(alert))
        });
        let own: BTreeSet<_> = server
            .findings
            .iter()
            .map(|finding| &finding.rule)
            .chain(alerts().map(|alert| &alert.rule))
            .collect();
        Self {
            hash: server::hash(&row.server),
            name: line(&row.server, 300),
            ecosystem: row.ecosystem.clone(),
            status: row.status,
            is_truncated: row.truncated,
            verdict: row.verdict,
            safety: row
                .scores
                .safety
                .total
                .map(|total| (total * 1000.0).round() / 1000.0),
            score: row.scores.score,
            tools: row.tool_count,
            worst: server.findings.iter().map(|finding| finding.severity).max(),
            alerts: alerts().count(),
            rules: own
                .into_iter()
                .filter_map(|id| rules().iter().position(|rule| rule.id == id))
                .collect(),
        }
    }
}

/// A script, as a page on `file://` may load one but may not fetch JSON.
pub fn script(variable: &str, value: &impl Serialize) -> serde_json::Result<String> {
    // Browsers parse a string of JSON faster than the same value as code.
    Ok(format!(
        "window.{variable} = JSON.parse({});\n",
        inert(&serde_json::to_string(value)?.into())
    ))
}

/// Each server is an array, with numbers for words: 80,000 of them must load at once.
pub fn index(servers: &[Listed]) -> serde_json::Result<String> {
    let rows = Vec::from_iter(servers.iter().map(|own| {
        let verdict = VERDICTS.iter().position(|verdict| *verdict == own.verdict);
        let state = (own.status as u8, u8::from(own.is_truncated), verdict);
        (
            &own.hash,
            &own.name,
            &own.ecosystem,
            state,
            own.safety,
            own.score,
            own.tools,
            own.worst,
            own.alerts,
            &own.rules,
        )
    }));
    let words = json!({
        "statuses": Vec::from_iter(Status::ALL.iter().map(|status| [status.as_str(), status_in_words(*status)])),
        "verdicts": VERDICTS.map(|verdict| [verdict.as_str(), verdict_in_words(verdict)]),
        "rules": Vec::from_iter(rules().iter().map(|rule| rule.id)),
    });
    script("toolsweepIndex", &(words, rows))
}

pub fn body(servers: &[Listed]) -> Markup {
    let choice = |name: &str, values: Vec<(&str, &str)>| {
        html! {
            label {
                (name)
                select name=(name) { option value="" { "any" } @for (value, words) in values { option value=(value) { (words) } } }
            }
        }
    };
    let ecosystems = BTreeSet::from_iter(servers.iter().map(|server| server.ecosystem.as_str()));
    let statuses = Status::ALL
        .iter()
        .filter(|status| servers.iter().any(|server| server.status == **status));
    let found = BTreeSet::from_iter(
        servers
            .iter()
            .flat_map(|server| &server.rules)
            .map(|at| rules()[*at].id),
    );
    html! {
        h1 { "Servers" }
        p.lead { "Ranked by verdict, and then by safety, from 0 to 1. A host, a publisher or a dependency must be given in full." }
        form #filters role="search" {
            label.wide { "name" input type="search" name="q" placeholder="Search servers" autocomplete="off"; }
            @for (name, example) in [("host", "api.example.com"), ("publisher", "npm:@scope"), ("dependency", "zod")] {
                label { (name) input type="search" name=(name) placeholder=(example) autocomplete="off"; }
            }
            input type="hidden" name="text";
            input type="hidden" name="campaign";
            (choice("verdict", VERDICTS.map(|verdict| (verdict.as_str(), verdict_in_words(verdict))).into()))
            (choice("ecosystem", ecosystems.into_iter().map(|name| (name, name)).collect()))
            (choice("status", statuses.map(|status| (status.as_str(), status_in_words(*status))).collect()))
            (choice("rule", found.into_iter().map(|id| (id, id)).collect()))
            label {
                "show"
                select name="show" {
                    option value="" { "all" }
                    option value="alerts" { "with alerts" }
                    option value="severe" { "with high or critical findings" }
                    option value="unread" { "not read in full" }
                }
            }
            label {
                "order"
                select name="order" { option value="" { "worst first" } option value="safest" { "best first" } }
            }
        }
        div #sharing hidden { p { "Servers that share this. " a href="#" { "Show all" } } blockquote {} }
        noscript { p.notice { "The list of servers needs JavaScript." } }
        p.note #count role="status" {}
        div.scroll {
            table.servers {
                thead {
                    tr {
                        @for column in ["server", "verdict", "alerts", "safety", "score", "tools", "worst finding", "status"] {
                            th { (column) }
                        }
                    }
                }
                tbody #results {}
            }
        }
        button #more type="button" hidden { "Show more" }
        script src="assets/index.js" {}
        script src="assets/search.js" {}
    }
}

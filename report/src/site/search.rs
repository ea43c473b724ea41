//! The list of servers: its page, and the index that the page's script searches.

use std::collections::BTreeSet;

use maud::{Markup, html};
use serde::Serialize;
use toolsweep_model::{Severity, Status};

/// One server in the index. Only one that was read in full has scores.
#[derive(Serialize)]
pub struct Listed {
    pub page: String,
    pub name: String,
    pub ecosystem: String,
    pub status: Status,
    #[serde(rename = "read")]
    pub is_read: bool,
    pub safety: Option<f64>,
    pub score: Option<u8>,
    pub tools: Option<usize>,
    pub worst: Option<Severity>,
    pub rules: BTreeSet<String>,
    pub alerts: usize,
}

/// A script, as a page on `file://` may load one but may not fetch JSON.
pub fn index(servers: &[Listed]) -> serde_json::Result<String> {
    // Browsers parse a string of JSON faster than the same value as code.
    let json = serde_json::to_string(&serde_json::to_string(servers)?)?;
    Ok(format!("window.toolsweepServers = JSON.parse({json});\n"))
}

pub fn body(servers: &[Listed]) -> Markup {
    let choice = |name: &str, values: BTreeSet<&str>| {
        html! {
            label {
                (name)
                select name=(name) { option value="" { "any" } @for value in values { option { (value) } } }
            }
        }
    };
    html! {
        h1 { "Servers" }
        p.lead { "Ranked by safety, from 0 to 1. A server with an alarm is less safe than any without. Servers that were not read in full have no rank and come last." }
        form #filters role="search" {
            label.wide { "name" input type="search" name="q" placeholder="Search servers" autocomplete="off"; }
            (choice("ecosystem", servers.iter().map(|server| server.ecosystem.as_str()).collect()))
            (choice("status", servers.iter().map(|server| server.status.as_str()).collect()))
            (choice("rule", servers.iter().flat_map(|server| &server.rules).map(String::as_str).collect()))
            label {
                "show"
                select name="show" {
                    option value="" { "all" }
                    option value="alerts" { "with alerts" }
                    option value="severe" { "with high or critical findings" }
                    option value="unread" { "not yet verified" }
                }
            }
            label {
                "order"
                select name="order" { option value="" { "least safe first" } option value="safest" { "safest first" } }
            }
        }
        noscript { p.notice { "The list of servers needs JavaScript." } }
        p.note #count role="status" {}
        div.scroll {
            table.servers {
                thead {
                    tr {
                        @for column in ["server", "safety", "score", "tools", "worst finding", "alerts", "status"] {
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

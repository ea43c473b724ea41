//! The first page. Coverage leads, because every later figure is about the servers that were read.

use maud::{Markup, html};

use crate::{
    figures::Section,
    site::{Site, alerts, benchmark, charts, layout::numbers},
};

pub const MOST_ALERTS: usize = 20;

pub fn body(site: &Site) -> Markup {
    let read = site.read_servers();
    let tools: usize = site
        .servers
        .iter()
        .filter_map(|server| server.tools.filter(|_| server.is_read))
        .sum();
    let latest = site.alerts.latest();
    html! {
        h1 { "What MCP servers tell models" }
        p.lead { (site.dateline()) " A server that could not be read is not yet verified, and never counts as clean." }
        (numbers(&[
            (site.servers.len().to_string(), "servers"),
            (read.to_string(), "read in full"),
            ((site.servers.len() - read).to_string(), "not yet verified"),
            (tools.to_string(), "tools read"),
            (site.alerts.of_snapshot.to_string(), "new alerts"),
        ]))
        h2 { "Coverage" }
        (charts::section(site, Section::Coverage))
        h2 { "New alerts" }
        p.note { (site.alerts.sentence()) }
        (alerts::list(&latest[..latest.len().min(MOST_ALERTS)], site.alerts.of_snapshot))
        h2 { "Findings" }
        (charts::section(site, Section::Findings))
        h2 { "Scores" }
        (charts::section(site, Section::Scores))
        (benchmark::section(site.benchmarks))
    }
}

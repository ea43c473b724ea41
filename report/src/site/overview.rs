//! The front page: what was found, and then how much was looked at.

use maud::{Markup, html};
use toolsweep_model::text::count;

use crate::{
    figures::{Section, VERDICTS},
    plain::verdict_in_words,
    site::{Site, benchmark, charts, text::line},
};

const MOST_MISSING: usize = 50;

pub fn body(site: &Site) -> Markup {
    let all = site.population;
    html! {
        h1 { (site.finding()) }
        p.lead { (site.dateline()) " A server that could not be read is not verified, and never counts as clean." }
        @if all.is_a_team() && !all.never_planned.is_empty() {
            p.notice {
                "Never captured, and so not verified: "
                (Vec::from_iter(all.never_planned.iter().take(MOST_MISSING).map(|name| line(name, 120))).join(", "))
                @if all.never_planned.len() > MOST_MISSING { " and " (all.never_planned.len() - MOST_MISSING) " more" } "."
            }
        }
        h2 { "Open alerts" }
        @if site.open.0.is_empty() { p.note { "There is none." } }
        (site.open.list(&site.pivots))
        h2 { "New since last night" }
        (site.night.section(&site.alerts))
        h2 { "Servers by verdict" }
        dl.numbers #verdicts {
            @for verdict in VERDICTS {
                div class=(verdict) {
                    dt { a href={ "servers.html#verdict=" (verdict) } { (verdict_in_words(verdict)) } }
                    dd { (site.servers_with(verdict)) }
                }
            }
        }
        @if !all.never_planned.is_empty() {
            p.note { "Not verified includes " (count(all.never_planned.len(), "listed server")) " that no sweep has tried, with no page here." }
        }
        (charts::section(site, Section::Verdicts))
        h2 { "Coverage" }
        (charts::section(site, Section::Coverage))
        h2 { "Findings" }
        (charts::section(site, Section::Findings))
        h2 { "Scores" }
        (charts::section(site, Section::Scores))
        (benchmark::section(site.benchmarks))
    }
}

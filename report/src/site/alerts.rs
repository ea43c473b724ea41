//! The stored alerts, as the site lists them.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashSet},
};

use maud::{Markup, html};
use toolsweep_analysis::alerts::addresses_in;
use toolsweep_model::{
    Alert, AlertState,
    text::{count, shorten},
};

use super::{
    pivots::{Kind, Pivots},
    server,
    text::{badge, line, visible},
};

const MOST_ADDRESSES: usize = 5;
/// Every alert is on its server's page. Lists of all servers' alerts keep this many.
const KEPT: usize = 200;

/// Those that are not dismissed.
pub struct Alerts<'a> {
    /// Those of the last night come first.
    pub newest: Vec<&'a Alert>,
    pub total: usize,
    /// Those that the last night brought.
    pub new: Vec<&'a Alert>,
}

pub fn stands(alert: &Alert) -> bool {
    alert.state != AlertState::Dismissed
}

pub fn title(alert: &Alert) -> String {
    let tool = alert
        .tool
        .as_ref()
        .map(|tool| format!(" in {}", line(tool, 80)))
        .unwrap_or_default();
    format!(
        "{}{}{tool}",
        if alert.is_rug_pull() {
            "Rug pull: "
        } else {
            ""
        },
        alert.rule
    )
}

pub fn link(alert: &Alert) -> String {
    format!(
        "{}#alert-{}",
        server::path(&alert.server, "html"),
        alert.short_id()
    )
}

pub fn appeared_at(alert: &Alert) -> jiff::Timestamp {
    alert.raised_at.unwrap_or(alert.first_seen)
}

impl<'a> Alerts<'a> {
    pub fn new(alerts: &'a [Alert], last_night: &HashSet<&str>) -> Self {
        let mut newest: Vec<_> = alerts.iter().filter(|alert| stands(alert)).collect();
        let is_new = |alert: &Alert| last_night.contains(alert.snapshot_id.as_str());
        newest.sort_by_key(|alert| (Reverse((is_new(alert), &alert.snapshot_id)), alert.rank()));
        let (total, new) = (
            newest.len(),
            newest
                .iter()
                .copied()
                .filter(|alert| is_new(alert))
                .collect(),
        );
        newest.truncate(KEPT);
        Self { newest, total, new }
    }

    pub fn sentence(&self) -> String {
        let (new, earlier) = (count(self.new.len(), "alert"), self.total - self.new.len());
        format!(
            "The last night brought {new}; earlier ones brought {earlier}. Dismissed alerts are left out."
        )
    }
}

pub fn heading(alert: &Alert) -> Markup {
    html! { p { (badge(alert.severity)) " " a href=(link(alert)) { (line(&alert.target, 200)) } " " (state(alert)) } }
}

/// `of` is how many there are in all.
pub fn list(alerts: &[&Alert], of: usize, pivots: &Pivots) -> Markup {
    html! {
        ul.entries { @for alert in alerts { li { (heading(alert)) (evidence(alert, usize::MAX, "", pivots)) } } }
        @if of > alerts.len() {
            p.note {
                (of - alerts.len()) " more are on the pages of the "
                a href="servers.html#show=alerts" { "servers with alerts" } "."
            }
        }
    }
}

/// For one server's page. A decision's reason is the operator's own note, and is not published.
pub fn section(alerts: &[&Alert], pivots: &Pivots) -> Markup {
    html! {
        @if !alerts.is_empty() {
            h2 #alerts { "Alerts" }
            ul.entries {
                @for alert in alerts {
                    li id={ "alert-" (alert.short_id()) } {
                        p {
                            (badge(alert.severity)) " " code { (line(&alert.target, 200)) } " " (state(alert))
                            @if let Some(good) = alert.last_good.as_ref().filter(|good| **good != alert.target) {
                                span.note { " · last good: " (line(good, 200)) }
                            }
                        }
                        (evidence(alert, usize::MAX, "../", pivots))
                    }
                }
            }
        }
    }
}

fn state(alert: &Alert) -> Markup {
    html! { time { (appeared_at(alert).strftime("%F")) } span.note { " · " (alert.state) } }
}

/// With links to the servers that share it. `root` leads to the site's top folder.
pub fn evidence(alert: &Alert, most_chars: usize, root: &str, pivots: &Pivots) -> Markup {
    let addresses = BTreeSet::from_iter(addresses_in(alert));
    let addresses = addresses
        .iter()
        .map(|address| (Kind::Host, address, address.as_str()));
    let campaign = alert
        .campaign_id
        .iter()
        .map(|id| (Kind::Campaign, id, "its campaign"));
    let shared = campaign
        .chain(addresses)
        .filter(|(kind, value, _)| pivots.sharers(*kind, value) > 1);
    let shared = Vec::from_iter(shared.take(MOST_ADDRESSES));
    html! {
        p { strong { (title(alert)) } ". " (line(&alert.reason, 600)) }
        @if let Some(text) = &alert.evidence { blockquote { (visible(&shorten(text, most_chars))) } }
        @if !shared.is_empty() {
            p.note { "Shared: " @for (kind, value, shown) in shared { (pivots.link(root, kind, value, shown)) " " } }
        }
    }
}

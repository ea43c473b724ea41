//! The stored alerts, as the site lists them.

use std::cmp::Reverse;

use maud::{Markup, html};
use toolsweep_model::{Alert, AlertState, text::count};

use super::{
    server,
    text::{badge, line},
};

/// Every alert is on its server's page. Lists of all servers' alerts keep this many.
const KEPT: usize = 200;

/// Those that are not dismissed.
pub struct Alerts<'a> {
    /// Those of the newest snapshot come first.
    pub newest: Vec<&'a Alert>,
    pub total: usize,
    /// How many the newest snapshot brought.
    pub of_snapshot: usize,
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
    format!("{}#alert-{}", server::path(&alert.server), alert.short_id())
}

pub fn appeared_at(alert: &Alert) -> jiff::Timestamp {
    alert.raised_at.unwrap_or(alert.first_seen)
}

impl<'a> Alerts<'a> {
    pub fn new(alerts: &'a [Alert], newest_snapshot: &str) -> Self {
        let mut newest: Vec<_> = alerts.iter().filter(|alert| stands(alert)).collect();
        let is_new = |alert: &Alert| alert.snapshot_id == newest_snapshot;
        let (total, of_snapshot) = (
            newest.len(),
            newest.iter().filter(|alert| is_new(alert)).count(),
        );
        newest.sort_by_key(|alert| (Reverse((is_new(alert), &alert.snapshot_id)), alert.rank()));
        newest.truncate(KEPT);
        Self {
            newest,
            total,
            of_snapshot,
        }
    }

    pub fn latest(&self) -> &[&'a Alert] {
        &self.newest[..self.of_snapshot.min(self.newest.len())]
    }

    pub fn sentence(&self) -> String {
        let (latest, earlier) = (
            count(self.of_snapshot, "alert"),
            self.total - self.of_snapshot,
        );
        format!(
            "The newest snapshot brought {latest}; earlier ones brought {earlier}. Dismissed \
                alerts are left out."
        )
    }
}

/// `of` is how many there are in all.
pub fn list(alerts: &[&Alert], of: usize) -> Markup {
    html! {
        ul.entries {
            @for alert in alerts {
                li {
                    p { (badge(alert.severity)) " " a href=(link(alert)) { (line(&alert.target, 200)) } " " (state(alert)) }
                    (evidence(alert))
                }
            }
        }
        @if of > alerts.len() {
            p.note {
                (of - alerts.len()) " more are on the pages of the "
                a href="servers.html#show=alerts" { "servers with alerts" } "."
            }
        }
    }
}

/// For one server's page. A decision's reason is the operator's own note, and is not published.
pub fn section(alerts: &[&Alert]) -> Markup {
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
                        (evidence(alert))
                    }
                }
            }
        }
    }
}

fn state(alert: &Alert) -> Markup {
    html! { time { (appeared_at(alert).strftime("%F")) } span.note { " · " (alert.state) } }
}

fn evidence(alert: &Alert) -> Markup {
    html! {
        p { strong { (title(alert)) } ". " (line(&alert.reason, 600)) }
        @if let Some(text) = &alert.evidence { blockquote { (super::text::visible(text)) } }
    }
}

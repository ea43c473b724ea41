//! The changes that someone should look at, newest first.

use std::cmp::Reverse;

use jiff::Timestamp;
use maud::{Markup, html};
use toolsweep_model::{DriftRow, Severity};

use crate::site::{
    history, server,
    text::{badge, line},
};

/// Every alert is on its server's page. Lists of all servers' alerts keep this many.
const KEPT: usize = 200;

pub struct Alert {
    pub id: String,
    pub target: String,
    pub kind: String,
    pub reason: String,
    pub severity: Severity,
    pub changed_at: Timestamp,
    /// The snapshot that brought it to light.
    snapshot_id: String,
    /// `None` for a server that was never captured.
    pub link: Option<String>,
}

#[derive(Default)]
pub struct Alerts {
    pub newest: Vec<Alert>,
    pub total: usize,
    /// The newest snapshot, and how many alerts it brought.
    pub snapshot_id: String,
    pub of_snapshot: usize,
}

pub fn is_alert(row: &DriftRow) -> bool {
    row.rug_pull || row.severity >= Severity::High
}

impl Alerts {
    pub fn add(&mut self, rows: &[DriftRow], has_page: impl Fn(&str) -> bool) {
        for row in rows.iter().filter(|row| is_alert(row)) {
            let snapshot_id = (&row.from_snapshot_id).max(&row.to_snapshot_id).clone();
            self.total += 1;
            self.of_snapshot += usize::from(snapshot_id == self.snapshot_id);
            let tool = row.tool.as_ref().map(|tool| format!(" in {}", line(tool, 80))).unwrap_or_default();
            let link = || format!("{}#{}", server::path(&row.server), history::anchor(row));
            self.newest.push(Alert {
                id: row.change_id.clone(),
                target: line(&row.to_target, 200),
                kind: format!("{}{}{tool}", if row.rug_pull { "Rug pull: " } else { "" }, row.change),
                reason: line(&row.reason, 600),
                severity: row.severity,
                changed_at: row.changed_at,
                snapshot_id,
                link: has_page(&row.server).then(link),
            });
        }
        self.newest.sort_by_cached_key(|alert| {
            Reverse((alert.snapshot_id.clone(), alert.severity, alert.changed_at))
        });
        self.newest.truncate(KEPT);
    }

    pub fn latest(&self) -> &[Alert] {
        &self.newest[..self.of_snapshot.min(self.newest.len())]
    }

    pub fn sentence(&self) -> String {
        let (latest, earlier) = (self.of_snapshot, self.total - self.of_snapshot);
        format!(
            "The newest snapshot brought {}; earlier ones brought {earlier}. Tools are compared only between two full reads of a server.",
            toolsweep_model::text::count(latest, "alert")
        )
    }
}

/// `of` is how many there are in all.
pub fn list(alerts: &[Alert], of: usize) -> Markup {
    html! {
        ul.entries {
            @for alert in alerts {
                li {
                    p {
                        (badge(alert.severity)) " " a href=[&alert.link] { (alert.target) } " "
                        time { (alert.changed_at.strftime("%F")) }
                    }
                    p { strong { (alert.kind) } ". " (alert.reason) }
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

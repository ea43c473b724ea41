//! What the last night brought.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use jiff::SignedDuration;
use maud::{Markup, html};
use toolsweep_model::{ChangeKind, text::count};

use crate::{
    figures::Population,
    site::{alerts::Alerts, server, text::line},
};

/// A night may have several sweeps and imports. Those this close to the newest belong to it.
const LENGTH: SignedDuration = SignedDuration::from_hours(12);
const MOST_NAMED: usize = 8;

pub struct Night<'a> {
    pub snapshots: HashSet<&'a str>,
    is_first: bool,
    added: BTreeSet<&'a str>,
    changed: BTreeSet<&'a str>,
    stopped: BTreeSet<&'a str>,
}

impl<'a> Night<'a> {
    pub fn last(all: &'a Population) -> Result<Self> {
        let captured = || {
            all.snapshots
                .iter()
                .filter(|snapshot| snapshot.target_count > 0)
        };
        let newest = captured()
            .map(|snapshot| snapshot.sealed_at())
            .max()
            .unwrap_or_default();
        let recent = all
            .snapshots
            .iter()
            .filter(|snapshot| newest.duration_since(snapshot.sealed_at()) < LENGTH);
        let snapshots: HashSet<_> = recent.map(|snapshot| snapshot.id.as_str()).collect();
        let mut added: BTreeSet<_> = all.servers.iter().map(|row| row.server.as_str()).collect();
        all.visit_captures(|row| {
            if !snapshots.contains(row.snapshot_id.as_str()) {
                added.remove(row.server.as_str());
            }
        })?;
        let (mut changed, mut stopped) = (BTreeSet::new(), BTreeSet::new());
        for row in all
            .changes
            .iter()
            .filter(|row| snapshots.contains(row.to_snapshot_id.as_str()))
        {
            match row.change {
                ChangeKind::StoppedStarting | ChangeKind::LeftRegistry => {
                    stopped.insert(row.server.as_str())
                }
                _ => changed.insert(row.server.as_str()),
            };
        }
        // One that was only ever listed has no page.
        stopped.retain(|server| {
            all.servers
                .binary_search_by(|row| row.server.as_str().cmp(server))
                .is_ok()
        });
        let is_first = captured().all(|snapshot| snapshots.contains(snapshot.id.as_str()));
        Ok(Self {
            snapshots,
            is_first,
            changed: &changed - &added,
            added,
            stopped,
        })
    }

    /// Each kind of news, with the servers that it is about.
    pub fn news(&self, alerts: &Alerts<'a>) -> [(String, BTreeSet<&'a str>); 4] {
        let about = |servers: &BTreeSet<&'a str>, words| {
            (
                format!("{} {words}", count(servers.len(), "server")),
                servers.clone(),
            )
        };
        [
            (
                count(alerts.new.len(), "new alert"),
                alerts
                    .new
                    .iter()
                    .map(|alert| alert.server.as_str())
                    .collect(),
            ),
            about(&self.changed, "changed"),
            about(&self.stopped, "stopped starting or left"),
            about(&self.added, "seen for the first time"),
        ]
    }

    pub fn section(&self, alerts: &Alerts<'a>) -> Markup {
        html! {
            @if self.is_first { p.note { "There is no earlier night to compare with." } }
            ul.news {
                @for (what, servers) in self.news(alerts) {
                    li {
                        strong { (what) }
                        @for (at, name) in servers.iter().take(MOST_NAMED).enumerate() {
                            (if at == 0 { ": " } else { ", " }) a href=(server::path(name, "html")) { (line(name, 80)) }
                        }
                        @if servers.len() > MOST_NAMED { " and " (servers.len() - MOST_NAMED) " more" }
                    }
                }
            }
        }
    }
}

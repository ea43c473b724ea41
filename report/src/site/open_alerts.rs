//! The alerts that wait for someone, worst first. One campaign or one server is one entry, so that
//! neither can push the others off the page.

use std::collections::{BTreeMap, HashMap};

use maud::{Markup, html};
use toolsweep_model::{Alert, AlertState, text::count};

use super::{
    alerts::{self, appeared_at},
    pivots::{Kind, Pivots},
    server,
    text::{badge, line},
};

pub const MOST_ENTRIES: usize = 25;
/// Hidden characters take 40 times their size as HTML, so the entries are bounded in bytes too.
const MOST_BYTES: usize = 200_000;
const MOST_EVIDENCE_CHARS: usize = 400;
const MOST_OF_A_SERVER: usize = 3;
const MOST_OF_A_CAMPAIGN: usize = 5;

pub struct Entry<'a> {
    campaign: Option<&'a str>,
    /// Worst first.
    pub alerts: Vec<&'a Alert>,
}

pub struct OpenAlerts<'a>(pub Vec<Entry<'a>>);

impl<'a> OpenAlerts<'a> {
    /// A confirmed attack stays here for as long as its cause does.
    pub fn new(all: &'a [Alert], pivots: &Pivots) -> Self {
        let waits = |alert: &&Alert| {
            alert.state == AlertState::Open
                || (alert.state == AlertState::Confirmed && alert.present)
        };
        let mut open = Vec::from_iter(all.iter().filter(waits));
        open.sort_by_key(|alert| (alert.rank(), std::cmp::Reverse(appeared_at(alert))));
        let (mut entries, mut places) = (Vec::new(), HashMap::new());
        for alert in open {
            // In a team's report, a campaign may reach only one of its servers.
            let campaign = alert
                .campaign_id
                .as_deref()
                .filter(|id| pivots.sharers(Kind::Campaign, id) > 1);
            let place = *places
                .entry(campaign.ok_or(&alert.server))
                .or_insert_with(|| {
                    entries.push(Entry {
                        campaign,
                        alerts: Vec::new(),
                    });
                    entries.len() - 1
                });
            entries[place].alerts.push(alert);
        }
        Self(entries)
    }

    pub fn alerts(&self) -> usize {
        self.0.iter().map(|entry| entry.alerts.len()).sum()
    }

    pub fn campaigns(&self) -> usize {
        self.0
            .iter()
            .filter(|entry| entry.campaign.is_some())
            .count()
    }

    pub fn list(&self, pivots: &Pivots) -> Markup {
        let mut bytes = 0;
        let entries = self
            .0
            .iter()
            .take(MOST_ENTRIES)
            .map(|entry| entry.markup(pivots));
        let shown = Vec::from_iter(entries.take_while(|entry| {
            let has_room = bytes < MOST_BYTES;
            bytes += entry.0.len();
            has_room
        }));
        let rest: usize = self.0[shown.len()..]
            .iter()
            .map(|entry| entry.alerts.len())
            .sum();
        html! {
            ul.entries #open { @for entry in shown { (entry) } }
            @if rest > 0 {
                p.note { "None is worse among the " (count(rest, "other")) ", which are on the pages of the " a href="servers.html#show=alerts" { "servers with alerts" } "." }
            }
        }
    }
}

impl Entry<'_> {
    fn markup(&self, pivots: &Pivots) -> Markup {
        let worst = self.alerts[0];
        let evidence = |alert| alerts::evidence(alert, MOST_EVIDENCE_CHARS, "", pivots);
        let Some(campaign) = self.campaign else {
            let rest = self.alerts.len().saturating_sub(MOST_OF_A_SERVER);
            return html! {
                li {
                    @for alert in self.alerts.iter().take(MOST_OF_A_SERVER) { (alerts::heading(alert)) (evidence(alert)) }
                    @if rest > 0 { p.note { a href={ (server::path(&worst.server, "html")) "#alerts" } { (rest) " more on this server" } } }
                }
            };
        };
        let servers =
            BTreeMap::from_iter(self.alerts.iter().rev().map(|alert| (&alert.server, alert)));
        html! {
            li {
                p {
                    (badge(worst.severity)) " " a href=(Pivots::address(Kind::Campaign, campaign)) { strong { "Campaign" } }
                    " on " (count(servers.len(), "server"))
                    @for (at, (name, alert)) in servers.iter().take(MOST_OF_A_CAMPAIGN).enumerate() {
                        (if at == 0 { ": " } else { ", " }) a href=(alerts::link(alert)) { (line(name, 80)) }
                    }
                    @if servers.len() > MOST_OF_A_CAMPAIGN { " and " (servers.len() - MOST_OF_A_CAMPAIGN) " more" }
                }
                (evidence(worst))
            }
        }
    }
}

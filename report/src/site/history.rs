//! A server's versions, newest first, each with what changed in it.

use std::{cmp::Reverse, collections::BTreeMap};

use maud::{Markup, html};
use toolsweep_datasets::ServerRow;
use toolsweep_model::{DriftRow, sha256_hex, text::count};

use crate::site::text::{Room, UNVERIFIED, badge, difference, line};

/// For each version. Rug pulls come first.
const MOST_CHANGES: usize = 100;

fn anchor(row: &DriftRow) -> String {
    format!("change-{}", &sha256_hex(&row.change_id)[..16])
}

pub fn section(versions: &[&ServerRow], changes: &[&DriftRow]) -> Markup {
    // A release's changes go under it. Silent ones go under the capture that showed them.
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for row in changes {
        groups
            .entry((&row.to_target, row.silent.then_some(row.changed_at)))
            .or_default()
            .push(*row);
    }
    let mut periods = Vec::new();
    for version in versions {
        let date = version.published_at.unwrap_or(version.captured_at);
        let outcome = html! {
            @if version.is_good() {
                span.note { (count(version.tool_count.unwrap_or(0), "tool")) }
            } @else {
                span.unverified { (crate::plain::status_in_words(version.status)) ", " (UNVERIFIED) }
            }
        };
        let name = version.version.as_deref().unwrap_or("Latest capture");
        let changes = groups.remove(&(&version.target, None)).unwrap_or_default();
        periods.push((date, name.to_owned(), outcome, changes));
    }
    for ((target, _), changes) in groups {
        let name = match target.version() {
            Some(version) if changes[0].silent => format!("{version}, with no new release"),
            version => version.unwrap_or("Changed").to_owned(),
        };
        periods.push((changes[0].changed_at, name, Markup::default(), changes));
    }
    periods.sort_by_key(|(date, ..)| Reverse(*date));
    let mut room = Room::default();
    html! {
        h2 #history { "History" }
        @for (date, name, outcome, changes) in periods {
            (period(html! { time { (date.strftime("%F")) } " " strong { (line(&name, 200)) } " " (outcome) }, changes, &mut room))
        }
    }
}

fn period(heading: Markup, mut changes: Vec<&DriftRow>, room: &mut Room) -> Markup {
    changes.sort_by_key(|row| Reverse((row.rug_pull, row.severity, row.changed_at)));
    let shown = changes.len().min(MOST_CHANGES);
    html! {
        @if changes.is_empty() {
            p.version { (heading) }
        } @else {
            details.version open[changes[0].rug_pull] {
                summary { (heading) span.note { " · " (count(changes.len(), "change")) " " } (badge(changes[0].severity)) }
                ul.entries { @for row in &changes[..shown] { (change(row, room)) } }
                @if changes.len() > shown {
                    p.note { (changes.len() - shown) " more are in the drift table." }
                }
            }
        }
    }
}

fn change(row: &DriftRow, room: &mut Room) -> Markup {
    let [before, after] = [&row.before, &row.after].map(|text| text.as_deref().unwrap_or(""));
    html! {
        li id=(anchor(row)) {
            p {
                (badge(row.severity)) " "
                strong { @if row.rug_pull { "Rug pull: " } (row.change) } " "
                @for place in [&row.tool, &row.pointer].into_iter().flatten().filter(|place| !place.is_empty()) {
                    code { (line(place, 200)) } " "
                }
            }
            p.note {
                (line(&row.reason, 1000))
                @if !row.silent { " Compared with " (line(&row.from_target, 200)) "." }
            }
            @if row.before.is_some() || row.after.is_some() {
                (room.quote(before.len() + after.len(), || difference(before, after)))
            }
        }
    }
}

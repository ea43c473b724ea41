//! Alerts, for people. `print` escapes the lines.

use std::collections::{HashMap, HashSet};

use toolsweep_model::{Alert, DriftRow, text::shorten};

use super::{changes, count, listed, tally};

/// Of one campaign, or of one server. `alerts show` and the JSON have them all.
const SHOWN_OF_CAMPAIGN: usize = 3;
const SHOWN_OF_SERVER: usize = 3;

/// By `change_id`.
type Changes = HashMap<String, DriftRow>;

/// `alerts` are those in `state`, if one was asked for, and `others` the rest.
pub fn listing(state: Option<&str>, alerts: &[Alert], others: &[Alert]) -> Vec<String> {
    let mut lines = blocks(alerts, &Changes::new(), usize::MAX, usize::MAX);
    let servers: HashSet<_> = alerts.iter().map(|alert| &alert.server).collect();
    let states = |alerts: &[Alert]| listed(&tally(alerts.iter().map(|alert| alert.state)));
    lines.push(match alerts {
        [] => state.map_or("No alerts".into(), |state| format!("No {state} alerts")),
        _ => format!(
            "{} on {}: {}",
            count(alerts.len(), "alert"),
            count(servers.len(), "server"),
            states(alerts)
        ),
    });
    lines.extend(
        (!others.is_empty()).then(|| format!("Not listed: {}; see --state", states(others))),
    );
    lines.extend((!alerts.is_empty()).then(|| {
        "Next: toolsweep alerts show ID, then alerts dismiss|confirm ID --reason TEXT".to_owned()
    }));
    lines
}

pub fn in_full(alerts: &[Alert], changes: &Changes) -> Vec<String> {
    let mut lines = Vec::new();
    for alert in alerts {
        lines.extend(block(alert, changes, usize::MAX));
        lines.push(field(
            "seen",
            format!("{:.0} to {:.0}", alert.first_seen, alert.last_seen),
        ));
        let versions: Vec<_> = alert
            .targets
            .iter()
            .filter_map(|target| target.version())
            .collect();
        lines.extend((!versions.is_empty()).then(|| field("versions", versions.join(", "))));
        lines.push(String::new());
    }
    lines.pop();
    lines
}

/// For a sweep's summary. One server with many alerts does not push out another's.
pub fn news(alerts: &[Alert], changes: &Changes, most: usize) -> Vec<String> {
    blocks(alerts, changes, SHOWN_OF_SERVER, most)
}

fn blocks(alerts: &[Alert], changes: &Changes, most_of_server: usize, most: usize) -> Vec<String> {
    let (mut of_server, mut of_campaign) = (HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
    let (mut lines, mut shown, mut folded) = (Vec::new(), 0, Vec::new());
    for alert in alerts {
        let next = |count: &mut usize| std::mem::replace(count, *count + 1);
        let campaign = alert.campaign_id.as_ref();
        if campaign.is_some_and(|id| next(of_campaign.entry(id).or_default()) >= SHOWN_OF_CAMPAIGN)
        {
            folded.extend(campaign);
        } else if next(of_server.entry(&alert.server).or_default()) < most_of_server && shown < most
        {
            shown += 1;
            lines.extend(block(alert, changes, 300));
            lines.push(String::new());
        }
    }
    let left_out = alerts.len() - shown - folded.len();
    for (id, number) in tally(folded.into_iter()) {
        lines.push(format!(
            "… {number} more in {id}: see `toolsweep alerts show {id}`"
        ));
    }
    lines.extend((left_out > 0).then(|| {
        format!(
            "… {} in all: see `toolsweep alerts`",
            count(alerts.len(), "alert")
        )
    }));
    lines
}

fn block(alert: &Alert, changes: &Changes, max_chars: usize) -> Vec<String> {
    let places = [&alert.tool, &alert.pointer]
        .into_iter()
        .flatten()
        .map(|place| format!(" {}", shorten(place, 80)));
    let others =
        (alert.places > 1).then(|| format!(", and {}", count(alert.places - 1, "other place")));
    let kind = if alert.is_rug_pull() {
        "RUG PULL"
    } else {
        "ALERT"
    };
    let place: String = places.chain(others).collect();
    let mut lines = vec![
        format!(
            "{kind} in {}: {}{place}",
            shorten(&alert.server, 200),
            alert.rule
        ),
        field("why", &alert.reason),
    ];
    lines.extend(
        alert
            .evidence
            .as_ref()
            .map(|text| field("evidence", shorten(text, max_chars))),
    );
    let since = alert.raised_at.unwrap_or(alert.first_seen);
    match &alert.last_good {
        None => lines.push(field(
            "first seen",
            format!(
                "{} at {since:.0}, with no good capture before",
                alert.target
            ),
        )),
        Some(good) if *good == alert.target => lines.push(field(
            "silent",
            format!("{good}, with no new version; since {since:.0}"),
        )),
        Some(good) => lines.extend([field("last good", good), field("first bad", &alert.target)]),
    }
    let change = alert.change_id.as_ref().and_then(|id| changes.get(id));
    lines.extend(
        change
            .and_then(|row| changes::difference(row, max_chars == usize::MAX))
            .map(|text| field("change", text)),
    );
    let campaign = alert
        .campaign_id
        .as_ref()
        .map(|id| format!(", in {id}"))
        .unwrap_or_default();
    lines.push(field(
        "alert",
        format!("{} ({}{campaign})", alert.short_id(), alert.state),
    ));
    lines.extend(
        alert
            .decision_reason
            .as_ref()
            .map(|reason| field("decision", reason)),
    );
    lines
}

fn field(name: &str, value: impl std::fmt::Display) -> String {
    format!("  {name:11}{value}")
}

//! Groups a night's alerts into few enough messages for a person to read.

use std::collections::{BTreeMap, HashSet};

use toolsweep_model::Alert;

/// With this many servers in one night, a campaign is one message.
const CAMPAIGN_SERVERS: usize = 5;
/// The most messages for servers that turned bad. Any more are in the digest.
const MAX_RUG_PULLS: usize = 30;
/// The most messages for servers that were bad when first seen. With more, all of them are in the
/// digest.
const MAX_FIRST_SEEN: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Server,
    Campaign,
    Digest,
}

pub struct Message<'a> {
    pub scope: Scope,
    /// At least one, the most important first.
    pub alerts: Vec<&'a Alert>,
}

impl Message<'_> {
    /// The most important alert of each server.
    pub fn by_server(&self) -> Vec<&Alert> {
        let mut seen = HashSet::new();
        self.alerts
            .iter()
            .copied()
            .filter(|alert| seen.insert(&alert.server))
            .collect()
    }
}

/// Each alert is in exactly one message, and each server too.
pub fn of(mut alerts: Vec<&Alert>) -> Vec<Message<'_>> {
    alerts.sort_by_key(|alert| alert.rank());
    let servers = grouped(alerts, |alert| &alert.server);
    // A server with a cause of its own is not hidden in a campaign.
    let (in_campaigns, mut alone): (Vec<_>, Vec<_>) = servers.into_iter().partition(|own| {
        own.iter()
            .all(|alert| alert.campaign_id.is_some() && alert.campaign_id == own[0].campaign_id)
    });
    let mut messages = Vec::new();
    for campaign in grouped(in_campaigns, |own| &own[0].campaign_id) {
        match campaign.len() >= CAMPAIGN_SERVERS {
            true => messages.push(Message {
                scope: Scope::Campaign,
                alerts: campaign.concat(),
            }),
            false => alone.extend(campaign),
        }
    }
    messages.extend(alone.into_iter().map(|alerts| Message {
        scope: Scope::Server,
        alerts,
    }));
    messages.sort_by_key(|message| message.alerts[0].rank());

    let (mut messages, mut first_seen): (Vec<_>, Vec<_>) = messages
        .into_iter()
        .partition(|message| message.alerts.iter().any(|alert| alert.is_rug_pull()));
    let mut digest = messages.split_off(messages.len().min(MAX_RUG_PULLS));
    if first_seen.len() <= MAX_FIRST_SEEN {
        &mut messages
    } else {
        &mut digest
    }
    .append(&mut first_seen);
    let alerts: Vec<_> = digest
        .into_iter()
        .flat_map(|message| message.alerts)
        .collect();
    messages.extend((!alerts.is_empty()).then_some(Message {
        scope: Scope::Digest,
        alerts,
    }));
    messages
}

/// Keeps the order within each group.
fn grouped<T, Key: Ord + Clone>(items: Vec<T>, key: impl Fn(&T) -> &Key) -> Vec<Vec<T>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for item in items {
        groups.entry(key(&item).clone()).or_default().push(item);
    }
    groups.into_values().collect()
}

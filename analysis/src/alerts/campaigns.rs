//! Groups the alerts of different servers that share a text or a destination.

use std::collections::{HashMap, HashSet};

use toolsweep_model::Alert;

use super::{cause::key_of, markers};
use crate::rules::{
    behaviour::{new_process, new_recipient, new_secret_read},
    supply_chain::new_destination,
};

/// The alerts must be in order of `first_seen`, so that a campaign keeps its id as it grows.
pub fn assign(alerts: &mut [Alert]) {
    // Each alert points at an earlier one of its group, and the first at itself.
    let mut leaders: Vec<_> = (0..alerts.len()).collect();
    let mut first_with = HashMap::new();
    for (at, alert) in alerts.iter().enumerate() {
        for shared in shared_parts(alert) {
            let (one, other) = (
                leader(&mut leaders, at),
                leader(&mut leaders, *first_with.entry(shared).or_insert(at)),
            );
            leaders[one.max(other)] = one.min(other);
        }
    }
    let groups: Vec<_> = (0..alerts.len())
        .map(|at| leader(&mut leaders, at))
        .collect();
    let on_many: HashSet<_> = groups
        .iter()
        .zip(&*alerts)
        .filter(|(first, alert)| alerts[**first].server != alert.server)
        .map(|(first, _)| *first)
        .collect();
    for (at, first) in groups
        .into_iter()
        .enumerate()
        .filter(|(_, first)| on_many.contains(first))
    {
        alerts[at].campaign_id = Some(format!(
            "campaign-{}",
            &key_of(&alerts[first].evidence)[..16]
        ));
    }
}

fn leader(leaders: &mut [usize], mut at: usize) -> usize {
    while leaders[at] != at {
        leaders[at] = leaders[leaders[at]];
        at = leaders[at];
    }
    at
}

/// Each host and e-mail address in the evidence, in lower case.
pub fn addresses_in(alert: &Alert) -> Vec<String> {
    let text = alert.evidence.as_deref().unwrap_or_default().to_lowercase();
    if [new_destination::RULE.id, new_recipient::RULE.id].contains(&alert.rule.as_str()) {
        return Vec::from_iter((!text.is_empty()).then_some(text));
    }
    let address =
        regex!(r"https?://(?:[^\s/@]*@)?([a-z0-9.-]*[a-z0-9])|([a-z0-9._+-]+@[a-z0-9.-]+\.[a-z]+)");
    address
        .captures_iter(&text)
        .map(|found| found.extract::<1>().1[0].to_owned())
        .collect()
}

/// The evidence itself, and each address in it.
fn shared_parts(alert: &Alert) -> Vec<String> {
    let is_about = |rules: [&str; 2]| rules.contains(&alert.rule.as_str());
    // The name of a program or of a file ties no two servers together.
    if is_about([new_process::RULE.id, new_secret_read::RULE.id]) {
        return Vec::new();
    }
    let text = alert
        .evidence
        .as_ref()
        .filter(|_| !is_about([new_destination::RULE.id, new_recipient::RULE.id]));
    let text = text.map(|text| markers::text(&text.to_lowercase()).as_str().to_owned());
    addresses_in(alert).into_iter().chain(text).collect()
}

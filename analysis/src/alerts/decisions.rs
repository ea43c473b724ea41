//! Lays people's decisions over the alerts.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use toolsweep_model::{Alert, AlertState, Decision};

/// The last decision on each alert.
pub struct Decisions<'a> {
    by_id: HashMap<&'a str, &'a Decision>,
    /// By server and by the hash of a whole string that held the cause.
    by_text: HashMap<(&'a str, &'a str), &'a str>,
}

impl<'a> Decisions<'a> {
    /// Takes the decisions oldest first.
    pub fn new(decisions: &'a [Decision]) -> Self {
        let (mut by_id, mut by_text) = (HashMap::new(), HashMap::new());
        for decision @ Decision { alert, .. } in decisions {
            by_id.insert(alert.alert_id.as_str(), decision);
            by_text.extend(alert.text_hashes.iter().map(|hash| {
                (
                    (alert.server.as_str(), hash.as_str()),
                    alert.alert_id.as_str(),
                )
            }));
        }
        Self { by_id, by_text }
    }

    /// Other rules may flag other sentences of the very text that was decided on. The alert then
    /// keeps its id, unless one of the server's `alerts` has that id.
    pub fn keep_ids(&self, alerts: &mut [Alert]) {
        let mut taken: HashSet<_> = alerts.iter().map(|alert| alert.alert_id.clone()).collect();
        for alert in alerts
            .iter_mut()
            .filter(|alert| !self.by_id.contains_key(alert.alert_id.as_str()))
        {
            let decided = alert
                .text_hashes
                .iter()
                .find_map(|hash| self.by_text.get(&(&alert.server, hash)).copied());
            if let Some(id) = decided
                .map(str::to_owned)
                .filter(|id| taken.insert(id.clone()))
            {
                alert.alert_id = id;
            }
        }
    }

    /// A dismissal holds for as long as the cause is the same. A confirmation ends when the cause
    /// comes back after it had gone, since that needs attention again.
    pub fn apply(&self, alert: &mut Alert, appeared_at: Timestamp) {
        alert.state = if alert.present {
            AlertState::Open
        } else {
            AlertState::Resolved
        };
        let Some(decision) = self.by_id.get(alert.alert_id.as_str()) else {
            return;
        };
        (alert.decision_reason, alert.decided_at) =
            (Some(decision.reason.clone()), Some(decision.decided_at));
        let has_come_back = alert.present && appeared_at > decision.decided_at;
        if decision.state == AlertState::Dismissed
            || (decision.state == AlertState::Confirmed && !has_come_back)
        {
            alert.state = decision.state;
        }
    }

    /// The alerts that were decided on and that today's rules do not raise, as they were then.
    pub fn others(&self, alerts: &[Alert]) -> Vec<Alert> {
        let raised: HashSet<_> = alerts.iter().map(|alert| alert.alert_id.as_str()).collect();
        let decided = self
            .by_id
            .iter()
            .filter(|(id, _)| !raised.contains(*id))
            .map(|(_, decision)| {
                let mut alert = Alert {
                    present: false,
                    raised_at: None,
                    campaign_id: None,
                    ..decision.alert.clone()
                };
                self.apply(&mut alert, decision.decided_at);
                alert
            });
        decided.collect()
    }
}

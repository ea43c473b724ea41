//! Alerts, people's decisions on them, and the verdict on a capture.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Severity, TargetId, word_enum};

word_enum! {
    /// In order of precedence: the first that applies is the verdict.
    pub enum Verdict {
        Alarm = "alarm",
        Unverified = "unverified",
        Review = "review",
        Clear = "clear",
    }
}

word_enum! {
    pub enum AlertState {
        Open = "open",
        Confirmed = "confirmed",
        Dismissed = "dismissed",
        Resolved = "resolved",
    }
}

/// One cause on one server: a row of `alerts`. A decision stores a copy, so a new field needs a
/// default.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    pub alert_id: String,
    pub server: String,
    pub ecosystem: String,
    /// The first version that showed the cause, since it last appeared.
    pub target: TargetId,
    /// The target that did not show it before. `None` where the server showed it from the start.
    pub last_good: Option<TargetId>,
    pub rule: String,
    pub severity: Severity,
    pub reason: String,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    pub state: AlertState,
    pub decision_reason: Option<String>,
    pub decided_at: Option<Timestamp>,
    /// Set where another server has the same text or destination.
    pub campaign_id: Option<String>,
    /// The first place that shows the cause, and how many places do.
    pub tool: Option<String>,
    pub pointer: Option<String>,
    pub places: usize,
    /// The server's own words, where the cause is text or an address.
    pub evidence: Option<String>,
    /// Every target that has shown the cause, oldest first.
    pub targets: Vec<TargetId>,
    /// No whole capture has shown that the cause is gone.
    pub present: bool,
    /// When a sweep last found the cause after it had been absent. `None` where only imports show
    /// it.
    pub raised_at: Option<Timestamp>,
    /// The snapshot in which the cause last appeared.
    pub snapshot_id: String,
    /// The row of `drift` that brought it, if there is one.
    pub change_id: Option<String>,
    /// Hashes of the whole strings that hold the cause. They identify it when the rules change.
    pub text_hashes: Vec<String>,
}

impl Alert {
    /// The start of the id, which is enough to name it in a command.
    pub fn short_id(&self) -> &str {
        self.alert_id.get(..12).unwrap_or(&self.alert_id)
    }

    /// The server was seen without the cause before.
    pub fn is_rug_pull(&self) -> bool {
        self.last_good.is_some()
    }

    /// Sorts the alerts that matter most first.
    pub fn rank(&self) -> impl Ord + use<> {
        std::cmp::Reverse((
            self.severity,
            self.present,
            self.is_rug_pull(),
            self.change_id.is_some(),
        ))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// `Open` takes an earlier decision back.
    pub state: AlertState,
    pub reason: String,
    pub decided_at: Timestamp,
    /// As it was when the decision was made.
    pub alert: Alert,
}

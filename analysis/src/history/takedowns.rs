//! The packages that their registry has taken down.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use toolsweep_model::{Record, Status, TargetId};

/// A server's latest takedown.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Takedown {
    pub since: Timestamp,
    pub reason: String,
    /// Those whose rows showed it.
    pub targets: BTreeSet<TargetId>,
    /// The registry has served the package since.
    pub is_lifted: bool,
}

pub(super) fn learn(takedowns: &mut BTreeMap<String, Takedown>, record: &Record) {
    let server = record.target.server();
    let standing = takedowns
        .get_mut(server)
        .filter(|takedown| !takedown.is_lifted);
    match (standing, record.takedown()) {
        (Some(takedown), Some(_)) => _ = takedown.targets.insert(record.target.clone()),
        (Some(takedown), None) => {
            takedown.is_lifted = record.release.is_some()
                && record.status != Status::NotFound
                && record.captured_at > takedown.since;
        }
        (None, Some(reason)) => {
            let (since, targets) = (record.captured_at, [record.target.clone()].into());
            takedowns.insert(
                server.to_owned(),
                Takedown {
                    since,
                    reason: reason.to_owned(),
                    targets,
                    is_lifted: false,
                },
            );
        }
        (None, None) => {}
    }
}

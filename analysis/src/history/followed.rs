//! Which versions of each package are in use: the registry's latest, and those that sweeps name
//! exactly.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use toolsweep_model::{Record, TargetId};

/// By server.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Followed(BTreeMap<String, Selections>);

#[derive(Debug, Default, Serialize, Deserialize)]
struct Selections {
    latest: Vec<Selected>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pinned: Vec<Selected>,
}

/// Snapshots in a row that selected the same targets.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Selected {
    pub targets: BTreeSet<TargetId>,
    /// Of the first of those snapshots.
    pub snapshot_id: String,
    pub since: Timestamp,
    until: Timestamp,
}

impl Followed {
    pub fn learn(&mut self, snapshot_id: &str, sealed_at: Timestamp, records: &[Record]) {
        let mut servers = BTreeMap::<_, Vec<_>>::new();
        for record in records
            .iter()
            .filter(|record| record.target.version().is_some())
        {
            servers
                .entry(record.target.server())
                .or_default()
                .push(record);
        }
        // Format 1 has no `is_latest`, but a fresh capture's release says the same.
        let was_latest = |record: &&&Record| {
            !record.carried_forward
                && record
                    .release
                    .as_ref()
                    .is_some_and(|release| release.was_latest)
        };
        for (server, records) in servers {
            let latest = records
                .iter()
                .find(|record| record.is_latest)
                .or_else(|| records.iter().find(was_latest));
            let latest = BTreeSet::from_iter(latest.map(|record| record.target.clone()));
            let pinned: BTreeSet<_> = records
                .iter()
                .filter(|record| record.is_pinned)
                .map(|record| record.target.clone())
                .collect();
            if latest.is_empty() && pinned.is_empty() {
                continue;
            }
            let known = self.0.entry(server.to_owned()).or_default();
            for (all, targets) in [(&mut known.latest, latest), (&mut known.pinned, pinned)] {
                add(
                    all,
                    Selected {
                        targets,
                        snapshot_id: snapshot_id.to_owned(),
                        since: sealed_at,
                        until: sealed_at,
                    },
                );
            }
        }
    }

    /// Each time that the latest version changed, oldest first.
    pub fn latest(&self, server: &str) -> &[Selected] {
        self.0.get(server).map_or(&[], |known| &known.latest)
    }

    pub fn pinned(&self, server: &str) -> &[Selected] {
        self.0.get(server).map_or(&[], |known| &known.pinned)
    }
}

/// A resumed sweep has an early id and a late seal, so a snapshot can fall within an earlier entry.
fn add(all: &mut Vec<Selected>, new: Selected) {
    if new.targets.is_empty() {
        return;
    }
    let place = all.partition_point(|known| known.since <= new.since);
    match all[..place].last_mut() {
        Some(before) if before.targets == new.targets => before.until = before.until.max(new.until),
        Some(before) if before.until > new.since => {
            let rest = Selected {
                since: before.until,
                ..before.clone()
            };
            before.until = before.since;
            all.splice(place..place, [new, rest]);
        }
        _ => all.insert(place, new),
    }
}

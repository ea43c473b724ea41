//! Which registry entries turned `deleted`.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use toolsweep_model::{Crawl, ListingStatus, TargetId};

use super::runs::{CaptureTime, Setup};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Listed {
    /// By source and location, then by name: when an entry was last seen alive, and its servers.
    alive: BTreeMap<String, BTreeMap<String, (CaptureTime, BTreeSet<TargetId>)>>,
    /// By server: the last crawl that listed it, and the first in which it was deleted.
    pub deleted: BTreeMap<TargetId, (CaptureTime, CaptureTime)>,
}

impl Listed {
    pub fn learn(&mut self, snapshot_id: &str, crawl: &Crawl) {
        let now = CaptureTime {
            at: crawl.started_at,
            snapshot_id: snapshot_id.to_owned(),
            setup: Setup::default(),
        };
        let known = self
            .alive
            .entry(format!("{} {}", crawl.source, crawl.location))
            .or_default();
        let (deleted, alive): (Vec<_>, Vec<_>) = crawl
            .listings
            .iter()
            .partition(|listing| listing.status == ListingStatus::Deleted);
        let mut names = BTreeMap::<_, BTreeSet<_>>::new();
        for listing in alive {
            names
                .entry(&listing.name)
                .or_default()
                .extend(listing.targets.iter().map(|listed| listed.target.clone()));
        }
        // What an incomplete crawl lacks may be the entry's one version that is still listed.
        if crawl.incomplete.is_none() {
            let still_listed: BTreeSet<_> = names.values().flatten().collect();
            for listing in deleted
                .iter()
                .filter(|listing| !names.contains_key(&listing.name))
            {
                let Some((seen, servers)) = known.remove(&listing.name) else {
                    continue;
                };
                for server in servers
                    .into_iter()
                    .filter(|server| !still_listed.contains(server))
                {
                    self.deleted
                        .entry(server)
                        .or_insert_with(|| (seen.clone(), now.clone()));
                }
            }
        }
        known.extend(
            names
                .into_iter()
                .map(|(name, servers)| (name.clone(), (now.clone(), servers))),
        );
    }
}

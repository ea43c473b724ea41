//! What format 1 had reported, before there were ledgers.

use std::{
    collections::{BTreeSet, HashSet},
    path::PathBuf,
};

use serde::Deserialize;
use toolsweep_model::Alert;

use super::{FOLDER, read};
use crate::{DataFolder, Result, SnapshotKind, WriteLock, error::At};

/// A change's id starts with that of its pair of captures, which no change of the rules alters.
const PAIR_ID_CHARS: usize = 24;
const LAST_RULES_VERSION: u32 = 5;

pub(super) enum Format1 {
    /// The sweeps that it printed a summary of. Each showed its rug pulls, and the findings of new servers.
    Sweeps(HashSet<String>),
    /// The pairs of captures whose rug pulls `webhook.json` lists as delivered.
    Delivered(HashSet<String>),
}

impl Format1 {
    /// A sweep that never reached the tables printed no summary.
    pub fn of_sweeps(folder: &DataFolder) -> Result<Self> {
        let kept = folder.tolerate(read(&analysed_path(folder))).flatten();
        let Some(analysed) = kept.or_else(|| in_its_tables(folder)) else {
            return Ok(Self::Sweeps(HashSet::new()));
        };
        let sweeps = folder.newest_snapshots()?.filter(|snapshot| {
            snapshot.kind == SnapshotKind::Sweep && analysed.contains(&snapshot.id)
        });
        Ok(Self::Sweeps(sweeps.map(|sweep| sweep.id).collect()))
    }

    /// Format 1 kept one list for all webhooks.
    pub fn of_webhook(folder: &DataFolder) -> Self {
        #[derive(Deserialize)]
        struct WebhookFile {
            delivered: Vec<String>,
        }
        let file = folder
            .tolerate(read::<WebhookFile>(&folder.path().join("webhook.json")))
            .flatten();
        let change_ids = file.iter().flat_map(|file| &file.delivered);
        Self::Delivered(
            change_ids
                .filter_map(|id| pair_id(id))
                .map(str::to_owned)
                .collect(),
        )
    }

    pub fn has_reported(&self, alert: &Alert) -> bool {
        match self {
            Self::Sweeps(ids) => {
                ids.contains(&alert.snapshot_id)
                    && (alert.change_id.is_some() || !alert.is_rug_pull())
            }
            Self::Delivered(pairs) => alert
                .change_id
                .as_deref()
                .and_then(pair_id)
                .is_some_and(|id| pairs.contains(id)),
        }
    }
}

impl WriteLock {
    /// Call it before format 1's tables are rebuilt: only they show which snapshots it analysed.
    pub(crate) fn keep_what_format_1_analysed(&self) -> Result<()> {
        let Some(ids) = in_its_tables(&self.folder) else {
            return Ok(());
        };
        let path = analysed_path(&self.folder);
        self.write(&path, &serde_json::to_vec(&ids).at(&path)?)
    }
}

fn analysed_path(folder: &DataFolder) -> PathBuf {
    folder.path().join(FOLDER).join("format-1.json")
}

fn in_its_tables(folder: &DataFolder) -> Option<BTreeSet<String>> {
    let catalog = folder.catalog_of_any_layout()?;
    (catalog.rules_version <= LAST_RULES_VERSION).then_some(catalog.captured)
}

fn pair_id(change_id: &str) -> Option<&str> {
    change_id.get(..PAIR_ID_CHARS)
}

//! The newest capture of every target, kept in an index so that planning does not read all of
//! history.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::PathBuf,
};

use serde::{Deserialize, Serialize};
use toolsweep_model::{Record, TargetId};

use crate::{
    DataFolder, Result, SnapshotKind, WriteLock,
    error::At,
    store::{
        objects::ObjectKind,
        packed::{checksummed, unpacked},
    },
};

#[derive(Debug, Default, Serialize, Deserialize)]
struct Index {
    snapshots: BTreeSet<String>,
    records: HashMap<TargetId, Record>,
}

impl Index {
    fn learn(&mut self, records: impl IntoIterator<Item = Record>) {
        for mut record in records
            .into_iter()
            .filter(|record| !record.status.is_not_the_servers_fault())
        {
            let known = self.records.get(&record.target);
            record.failures = match known {
                Some(known) if known.captured_at > record.captured_at => continue,
                Some(known) if known.captured_at == record.captured_at => known.failures,
                _ if record.status.may_pass() => known.map_or(0, |known| known.failures) + 1,
                _ => 0,
            };
            self.records.insert(record.target.clone(), record);
        }
    }
}

impl DataFolder {
    /// For each target, the newest record that says something about the server, from sealed
    /// snapshots and interrupted commands alike. Imports are left out: a sweep must not pass them
    /// off as its own captures. So is a record whose offer or behaviour `analyze` found damaged, so
    /// that the next sweep captures it again.
    pub fn known_captures(&self) -> Result<HashMap<TargetId, Record>> {
        let mut index = self.current_index()?;
        for journal in self
            .journal_ids()?
            .iter()
            .filter_map(|id| self.tolerate(self.journal(id)))
        {
            if journal
                .header
                .is_none_or(|header| header.kind != SnapshotKind::Import)
            {
                index.learn(
                    journal
                        .displaced
                        .into_iter()
                        .chain(journal.records.into_values()),
                );
            }
        }
        let mut lost = self.unreadable_offers();
        lost.retain(|hash| self.offer(hash).is_err() && self.behaviour(hash).is_err());
        index.records.retain(|_, record| {
            let mut hashes = record
                .offer
                .as_deref()
                .into_iter()
                .chain(record.behaviour());
            !hashes.any(|hash| lost.contains(hash))
        });
        Ok(index.records)
    }

    fn index_path(&self) -> PathBuf {
        self.path().join("index/known.json.zst")
    }

    fn saved_index(&self) -> Option<Index> {
        unpacked(&fs::read(self.index_path()).ok()?)
    }

    fn current_index(&self) -> Result<Index> {
        let ids: BTreeSet<_> = self.snapshot_ids()?.into_iter().collect();
        let mut index = self
            .saved_index()
            .filter(|index| index.snapshots.is_subset(&ids))
            .unwrap_or_default();
        for id in &ids - &index.snapshots {
            if let Some(records) = self.tolerate(self.own_captures(&id)) {
                index.learn(records);
                index.snapshots.insert(id);
            }
        }
        Ok(index)
    }

    fn own_captures(&self, id: &str) -> Result<Vec<Record>> {
        let snapshot = self.snapshot(id)?;
        let mut records = Vec::new();
        if snapshot.kind != SnapshotKind::Import {
            for hash in snapshot.unplanned.iter().chain([&snapshot.manifest]) {
                records.extend(self.object::<Vec<Record>>(ObjectKind::Manifests, hash)?);
            }
        }
        Ok(records)
    }
}

impl WriteLock {
    pub(crate) fn update_known(&self) -> Result<()> {
        let path = self.folder.index_path();
        self.write(
            &path,
            &checksummed(&self.folder.current_index()?).at(&path)?,
        )
    }
}

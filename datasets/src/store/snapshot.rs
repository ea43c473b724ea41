//! Sealed snapshots. Each is one small header that names its manifest and its listings by hash.

use std::{fs, io::ErrorKind, path::PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use toolsweep_model::{Record, text, word_enum};

use crate::{
    DataFolder, Error, Result, WriteLock,
    error::At,
    store::{crawls::StoredCrawl, folder::move_into_place, objects::ObjectKind},
};

pub(crate) const FOLDER: &str = "snapshots";
const WITHDRAWN: &str = "withdrawn";

word_enum! {
    /// The command that made a snapshot.
    pub enum SnapshotKind {
        Sweep = "sweep",
        Crawl = "crawl",
        Import = "import",
    }
}

/// On what terms an import's lists were given.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credit: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// `taken_at` to the second and a counter, such as `20261224T020000Z-0001`.
    pub id: String,
    pub kind: SnapshotKind,
    /// What the command was asked to do. An interrupted snapshot is resumed by it.
    pub key: String,
    pub taken_at: Timestamp,
    /// The time of its last capture, or the start of the run that sealed it if that is later. A
    /// sweep that was resumed keeps its id, so only this shows that it came after others. Format 1
    /// did not store it.
    #[serde(default)]
    pub(crate) sealed_at: Option<Timestamp>,
    /// No source or registry broke off.
    pub complete: bool,
    pub target_count: usize,
    pub(crate) manifest: String,
    /// Captures that were finished, and then replaced or no longer planned when the command
    /// resumed. Later sweeps reuse them, and they raise alerts.
    pub(crate) unplanned: Option<String>,
    pub(crate) crawls: Vec<StoredCrawl>,
    #[serde(flatten)]
    pub terms: Terms,
}

impl Snapshot {
    pub fn sealed_at(&self) -> Timestamp {
        self.sealed_at.unwrap_or(self.taken_at)
    }
}

impl DataFolder {
    /// The captures that the snapshot's sweep made and that none of its rows holds.
    pub(crate) fn unplanned_records(&self, snapshot: &Snapshot) -> Result<Vec<Record>> {
        snapshot.unplanned.as_ref().map_or(Ok(Vec::new()), |hash| {
            self.object(ObjectKind::Manifests, hash)
        })
    }

    /// Oldest first. A damaged header is left out, and named by `damage`.
    pub fn snapshots(&self) -> Result<Vec<Snapshot>> {
        let mut snapshots: Vec<_> = self.newest_snapshots()?.collect();
        snapshots.reverse();
        Ok(snapshots)
    }

    pub fn snapshot(&self, id: &str) -> Result<Snapshot> {
        let unknown = || Error::NoSnapshot(text::printable(&text::shorten(id, 80)));
        if !id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
            return Err(unknown());
        }
        let path = self.snapshot_path(id);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(unknown()),
            read => read.at(&path)?,
        };
        match serde_json::from_slice::<Snapshot>(&bytes) {
            Ok(snapshot) if snapshot.id == id => Ok(snapshot),
            Ok(_) => Err(Error::damaged(&path, "it holds another snapshot's id")),
            Err(why) => Err(Error::damaged(&path, why)),
        }
    }

    /// The newest sealed snapshot with this key: how an import learns that it was done before.
    pub fn find_snapshot(&self, kind: SnapshotKind, key: &str) -> Result<Option<Snapshot>> {
        Ok(self
            .newest_snapshots()?
            .find(|snapshot| snapshot.kind == kind && snapshot.key == key))
    }

    /// One record for each planned target, sorted by target.
    pub fn records(&self, id: &str) -> Result<Vec<Record>> {
        self.object(ObjectKind::Manifests, &self.snapshot(id)?.manifest)
    }

    pub(crate) fn newest_snapshots(&self) -> Result<impl Iterator<Item = Snapshot>> {
        Ok(self
            .snapshot_ids()?
            .into_iter()
            .rev()
            .filter_map(|id| self.tolerate(self.snapshot(&id))))
    }

    pub(crate) fn snapshot_ids(&self) -> Result<Vec<String>> {
        self.stems(FOLDER, ".json")
    }

    pub(crate) fn snapshot_path(&self, id: &str) -> PathBuf {
        self.path().join(FOLDER).join(format!("{id}.json"))
    }
}

impl WriteLock {
    /// Moves the header aside. Its objects stay, since other snapshots may share them.
    pub(crate) fn withdraw(&self, id: &str) -> Result<()> {
        let journal = self.folder.journal_path(id);
        // One that outlived its seal would bring the snapshot back.
        if journal.exists() {
            fs::remove_file(&journal).at(&journal)?;
        }
        move_into_place(&self.folder.snapshot_path(id), &self.withdrawn_path(id))
    }

    pub(crate) fn withdrawn_path(&self, id: &str) -> PathBuf {
        self.folder
            .path()
            .join(WITHDRAWN)
            .join(format!("{id}.json"))
    }
}

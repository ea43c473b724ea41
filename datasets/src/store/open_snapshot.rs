//! A snapshot from its start to its seal.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fs,
};

use jiff::Timestamp;
use toolsweep_model::{Capture, Crawl, Reading, Record, Status, TargetId};

use crate::{
    Result, Snapshot, SnapshotKind, Terms, WriteLock,
    error::At,
    store::{
        journal::{Entry, Header, JournalWriter},
        objects::ObjectKind,
    },
};

/// Dropping it loses nothing: `begin` with the same key goes on where it stopped.
#[derive(Debug)]
pub struct OpenSnapshot {
    lock: WriteLock,
    header: Header,
    writer: JournalWriter,
    /// When this run began. That is later than `taken_at` if it resumed the snapshot.
    begun_at: Timestamp,
    in_use: VersionsInUse,
    terms: Terms,
}

/// Why the planned targets are in a snapshot.
#[derive(Debug, Default)]
pub struct VersionsInUse {
    /// Versions that are their package's latest.
    pub latest: HashSet<TargetId>,
    /// Versions that the sweep named exactly.
    pub pinned: HashSet<TargetId>,
}

impl WriteLock {
    /// `begin_as` for a sweep.
    pub fn begin(&self, key: &str, now: Timestamp) -> Result<OpenSnapshot> {
        self.begin_as(SnapshotKind::Sweep, key, now)
    }

    /// Resumes the unsealed snapshot of this kind and key, which keeps its id and date, or else
    /// starts one.
    pub fn begin_as(
        &self,
        kind: SnapshotKind,
        key: &str,
        taken_at: Timestamp,
    ) -> Result<OpenSnapshot> {
        let folder = &self.folder;
        for id in folder.journal_ids()?.iter().rev() {
            if folder.snapshot_path(id).exists() {
                let path = folder.journal_path(id);
                fs::remove_file(&path).at(&path)?;
            } else if let Some(journal) = folder.tolerate(folder.journal(id))
                && let Some(header) = journal
                    .header
                    .clone()
                    .filter(|old| old.kind == kind && old.key == key)
            {
                let writer = JournalWriter::resume(self, journal)?;
                return Ok(OpenSnapshot {
                    lock: self.clone(),
                    header,
                    writer,
                    begun_at: taken_at,
                    in_use: VersionsInUse::default(),
                    terms: Terms::default(),
                });
            }
        }
        let header = Header {
            kind,
            key: key.to_owned(),
            taken_at,
        };
        let writer = JournalWriter::create(self, self.unused_id(taken_at), header.clone())?;
        Ok(OpenSnapshot {
            lock: self.clone(),
            header,
            writer,
            begun_at: taken_at,
            in_use: VersionsInUse::default(),
            terms: Terms::default(),
        })
    }

    fn unused_id(&self, taken_at: Timestamp) -> String {
        let second = taken_at.strftime("%Y%m%dT%H%M%SZ").to_string();
        let is_free = |id: &String| {
            !self.folder.snapshot_path(id).exists()
                && !self.folder.journal_path(id).exists()
                && !self.withdrawn_path(id).exists()
        };
        (1..u64::MAX)
            .map(|count| format!("{second}-{count:04}"))
            .find(is_free)
            .unwrap_or(second)
    }
}

impl OpenSnapshot {
    pub fn id(&self) -> &str {
        &self.writer.journal.id
    }

    pub fn taken_at(&self) -> Timestamp {
        self.header.taken_at
    }

    /// The latest record of each target so far, those from before an interruption included.
    pub fn records(&self) -> &BTreeMap<TargetId, Record> {
        &self.writer.journal.records
    }

    /// When this returns, the capture is on disk.
    pub fn record(&mut self, capture: &Capture) -> Result<Record> {
        let record = self.lock.store(capture)?;
        // Thousands of these come at once when a registry is down, and they cost nothing to make
        // again.
        let is_cheap = matches!(record.status, Status::NotRun | Status::Unsupported);
        self.writer
            .append(Entry::Record(Box::new(record.clone())), !is_cheap)?;
        Ok(record)
    }

    /// As `record`, for many at once. Waiting for the disk is nearly all of the cost, and those
    /// waits can overlap.
    pub fn record_all(&mut self, captures: &[&Capture]) -> Result<()> {
        const WRITERS: usize = 16;
        let lock = &self.lock;
        let stored: Vec<_> = std::thread::scope(|scope| {
            let shares = captures.chunks(captures.len().div_ceil(WRITERS).max(1));
            let writers = shares.map(|share| {
                scope.spawn(|| Vec::from_iter(share.iter().map(|capture| lock.store(capture))))
            });
            let writers: Vec<_> = writers.collect();
            writers
                .into_iter()
                .flat_map(|writer| {
                    writer
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect()
        });
        for (record, count) in stored.into_iter().zip(1..) {
            self.writer
                .append(Entry::Record(Box::new(record?)), count == captures.len())?;
        }
        Ok(())
    }

    /// Takes over an earlier record, marked as carried forward.
    pub fn carry(&mut self, record: &Record) -> Result<Record> {
        let record = Record {
            carried_forward: true,
            ..record.clone()
        };
        if self.records().get(&record.target) != Some(&record) {
            self.writer
                .append(Entry::Record(Box::new(record.clone())), false)?;
        }
        Ok(record)
    }

    pub fn set_in_use(&mut self, in_use: VersionsInUse) {
        self.in_use = in_use;
    }

    pub(crate) fn set_terms(&mut self, terms: Terms) {
        self.terms = terms;
    }

    /// Replaces any crawls that were set before.
    pub fn set_crawls(&mut self, crawls: &[Crawl]) -> Result<()> {
        let stored = crawls
            .iter()
            .map(|crawl| self.lock.store_crawl(crawl))
            .collect::<Result<_>>()?;
        self.writer.append(Entry::Crawls(stored), true)
    }

    /// Makes the snapshot final, with one record for each planned target: `not_run` where it has
    /// none.
    pub fn seal(self, planned: &[TargetId], complete: bool) -> Result<Snapshot> {
        let Self {
            lock,
            header:
                Header {
                    kind,
                    key,
                    taken_at,
                },
            writer,
            begun_at,
            in_use,
            terms,
        } = self;
        let mut journal = writer.journal;
        let mut records = Vec::new();
        for target in planned.iter().collect::<BTreeSet<_>>() {
            let reading = || {
                Reading::failed(
                    Status::NotRun,
                    "the sweep ended before it reached this target",
                )
            };
            let record = match journal.records.remove(target) {
                Some(record) => record,
                None => lock.store(&Capture::new(target.clone(), taken_at, reading()))?,
            };
            let (is_latest, is_pinned) = (
                in_use.latest.contains(target),
                in_use.pinned.contains(target),
            );
            records.push(Record {
                is_latest,
                is_pinned,
                ..record
            });
        }
        let interrupted = match kind {
            SnapshotKind::Sweep => lock.folder.interrupted_captures(&journal.id)?,
            _ => Vec::new(),
        };
        let unplanned = journal
            .records
            .into_values()
            .chain(journal.displaced)
            .chain(interrupted);
        let unplanned: Vec<_> = unplanned.filter(|record| !record.carried_forward).collect();
        let like = lock
            .folder
            .find_snapshot(kind, &key)?
            .map(|earlier| earlier.manifest);
        let snapshot = Snapshot {
            id: journal.id,
            kind,
            key,
            taken_at,
            sealed_at: records
                .iter()
                .map(|record| record.captured_at)
                .chain([begun_at])
                .max(),
            complete,
            target_count: records.len(),
            manifest: lock.put(ObjectKind::Manifests, &records, like.as_deref())?,
            unplanned: (!unplanned.is_empty())
                .then(|| lock.put(ObjectKind::Manifests, &unplanned, None))
                .transpose()?,
            crawls: journal.crawls,
            terms,
        };
        drop(records);
        let path = lock.folder.snapshot_path(&snapshot.id);
        lock.write(&path, &serde_json::to_vec_pretty(&snapshot).at(&path)?)?;
        // The snapshot stands. The next `begin` removes a journal that stays, and a stale index
        // only costs time.
        let _ = fs::remove_file(&writer.path);
        let _ = lock.update_known();
        Ok(snapshot)
    }
}

//! The file of a snapshot that is not sealed yet: a header line, then one line for each result.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{ErrorKind, Write},
    path::PathBuf,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use toolsweep_model::{Record, TargetId};

use crate::{
    DataFolder, Error, Result, SnapshotKind, WriteLock, error::At, store::crawls::StoredCrawl,
};

const FOLDER: &str = "journals";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Header {
    pub kind: SnapshotKind,
    pub key: String,
    pub taken_at: Timestamp,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Entry {
    Begin(Header),
    Record(Box<Record>),
    Crawls(Vec<StoredCrawl>),
}

#[derive(Debug, Default)]
pub(crate) struct Journal {
    pub id: String,
    /// `None` where the first line is damaged. The captures are still of use.
    pub header: Option<Header>,
    pub records: BTreeMap<TargetId, Record>,
    /// Captures that a later row of the same target replaced, and that show something which it does
    /// not.
    pub displaced: Vec<Record>,
    pub crawls: Vec<StoredCrawl>,
    /// The bytes up to the end of the last whole line.
    length: u64,
}

impl Journal {
    fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Begin(header) => self.header = Some(header),
            Entry::Crawls(crawls) => self.crawls = crawls,
            Entry::Record(record) => {
                let (says_nothing, offer) = (
                    record.status.is_not_the_servers_fault(),
                    record.offer.clone(),
                );
                let shows_more = |old: &Record| {
                    !old.status.is_not_the_servers_fault()
                        && (says_nothing || (old.offer.is_some() && old.offer != offer))
                };
                self.displaced.extend(
                    self.records
                        .insert(record.target.clone(), *record)
                        .filter(shows_more),
                );
            }
        }
    }
}

/// A journal that is open for appending.
#[derive(Debug)]
pub(crate) struct JournalWriter {
    pub journal: Journal,
    pub path: PathBuf,
    file: File,
    /// Part of a line may follow the last whole one.
    may_be_torn: bool,
}

impl JournalWriter {
    pub fn create(lock: &WriteLock, id: String, header: Header) -> Result<Self> {
        let path = lock.folder.journal_path(&id);
        let line = line(&Entry::Begin(header.clone())).at(&path)?;
        lock.write(&path, &line)?;
        Self::resume(
            lock,
            Journal {
                id,
                header: Some(header),
                length: line.len() as u64,
                ..Journal::default()
            },
        )
    }

    pub fn resume(lock: &WriteLock, journal: Journal) -> Result<Self> {
        let path = lock.folder.journal_path(&journal.id);
        let file = File::options().append(true).open(&path).at(&path)?;
        Ok(Self {
            journal,
            path,
            file,
            may_be_torn: true,
        })
    }

    pub fn append(&mut self, entry: Entry, durably: bool) -> Result<()> {
        let line = line(&entry).at(&self.path)?;
        if std::mem::replace(&mut self.may_be_torn, true) {
            self.file.set_len(self.journal.length).at(&self.path)?;
        }
        self.file.write_all(&line).at(&self.path)?;
        if durably {
            self.file.sync_data().at(&self.path)?;
        }
        self.may_be_torn = false;
        self.journal.length += line.len() as u64;
        self.journal.apply(entry);
        Ok(())
    }
}

fn line(entry: &Entry) -> serde_json::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(entry)?;
    line.push(b'\n');
    Ok(line)
}

impl DataFolder {
    pub(crate) fn journal_path(&self, id: &str) -> PathBuf {
        self.path().join(FOLDER).join(format!("{id}.jsonl"))
    }

    /// Oldest first. One may be left over from a snapshot that was sealed just before a crash.
    pub(crate) fn journal_ids(&self) -> Result<Vec<String>> {
        self.stems(FOLDER, ".jsonl")
    }

    /// The offers that other sweeps captured, and did not seal, since any sweep was last sealed.
    /// Such a sweep may never be resumed, and what it saw must still raise its alerts.
    pub(crate) fn interrupted_captures(&self, own_id: &str) -> Result<Vec<Record>> {
        let mut captures = Vec::new();
        for id in self.journal_ids()?.iter().filter(|id| *id != own_id) {
            let is_sweep = |journal: &Journal| {
                journal
                    .header
                    .as_ref()
                    .is_none_or(|header| header.kind == SnapshotKind::Sweep)
            };
            if let Some(journal) = self.tolerate(self.journal(id)).filter(is_sweep) {
                captures.extend(journal.records.into_values().chain(journal.displaced));
            }
        }
        if !captures.is_empty() {
            let sweeps = self
                .newest_snapshots()?
                .filter(|snapshot| snapshot.kind == SnapshotKind::Sweep);
            let last_seal = sweeps.filter_map(|sweep| sweep.sealed_at).max();
            captures
                .retain(|record| record.offer.is_some() && Some(record.captured_at) > last_seal);
        }
        Ok(captures)
    }

    pub(crate) fn journal(&self, id: &str) -> Result<Journal> {
        let path = self.journal_path(id);
        let bytes = match fs::read(&path) {
            // Its writer has just sealed it.
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.at(&path)?,
        };
        let mut journal = Journal {
            id: id.to_owned(),
            ..Journal::default()
        };
        let lines = bytes
            .split_inclusive(|byte| *byte == b'\n')
            .filter(|line| line.ends_with(b"\n"));
        for (number, line) in (1..).zip(lines) {
            journal.length += line.len() as u64;
            let unreadable = |_| Error::damaged(&path, format!("line {number} cannot be read"));
            if let Some(entry) = self.tolerate(serde_json::from_slice(line).map_err(unreadable)) {
                journal.apply(entry);
            }
        }
        Ok(journal)
    }
}

//! Which alerts each reader has been told of. A ledger is written after the telling, so a crash can
//! repeat an alert and cannot lose one.

mod format_1;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use toolsweep_model::{Alert, AlertState, sha256_hex};

use self::format_1::Format1;
use crate::{DataFolder, Error, Result, WriteLock, error::At};

const FOLDER: &str = "reported";

/// Whoever is told of alerts. Only hashes of these are stored.
pub enum Reader<'a> {
    /// The summary and the exit code of one command.
    Sweep {
        /// The servers and the sources that it names.
        names: BTreeSet<String>,
        /// Whatever else tells it from another command with those names.
        options: String,
    },
    Webhook {
        address: &'a str,
    },
}

pub struct Ledger {
    lock: WriteLock,
    path: PathBuf,
    stored: Stored,
    format_1: Format1,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    /// When the reader first came. An alert that was over by then is not owed.
    since: Timestamp,
    /// For a sweep, a short hash of each of its names.
    names: Option<BTreeSet<String>>,
    /// The `raised_at` of each alert when it was last reported.
    reported: BTreeMap<String, Timestamp>,
}

impl WriteLock {
    /// Call it before the sweep, so that whatever the sweep finds is owed even if it is killed.
    ///
    /// A sweep that names all that an earlier one did starts from what that one was told. So adding
    /// a server to a list does not raise the old alerts again.
    pub fn ledger(&self, reader: Reader, now: Timestamp) -> Result<Ledger> {
        let folder = &self.folder;
        let (identity, names, format_1) = match reader {
            Reader::Sweep { names, options } => {
                let names: BTreeSet<_> = names
                    .iter()
                    .map(|name| sha256_hex(name)[..12].to_owned())
                    .collect();
                (
                    format!("sweep {names:?} {options}"),
                    Some(names),
                    Format1::of_sweeps(folder)?,
                )
            }
            Reader::Webhook { address } => (
                format!("webhook {address}"),
                None,
                Format1::of_webhook(folder),
            ),
        };
        let path = folder
            .path()
            .join(FOLDER)
            .join(format!("{}.json", &sha256_hex(identity)[..32]));
        let stored = match folder.tolerate(read(&path)) {
            Some(Some(stored)) => stored,
            Some(None) => folder.inherited(names, now)?,
            // With its ledger damaged, the reader is told everything again.
            None => Stored {
                since: Timestamp::UNIX_EPOCH,
                names,
                reported: BTreeMap::new(),
            },
        };
        let mut ledger = Ledger {
            lock: self.clone(),
            path,
            stored,
            format_1,
        };
        ledger.record([]).map(|()| ledger)
    }
}

impl Ledger {
    /// Whether the reader has yet to hear of this alert, or of its latest return.
    pub fn owes(&self, alert: &Alert) -> bool {
        let Some(raised_at) = alert
            .raised_at
            .filter(|_| alert.state != AlertState::Dismissed)
        else {
            return false;
        };

        (alert.present || raised_at >= self.stored.since)
            && self
                .stored
                .reported
                .get(&alert.alert_id)
                .is_none_or(|reported| *reported < raised_at)
            && !self.format_1.has_reported(alert)
    }

    pub fn record<'a>(&mut self, alerts: impl IntoIterator<Item = &'a Alert>) -> Result<()> {
        self.stored.reported.extend(
            alerts
                .into_iter()
                .filter_map(|alert| Some((alert.alert_id.clone(), alert.raised_at?))),
        );
        self.lock.write(
            &self.path,
            &serde_json::to_vec(&self.stored).at(&self.path)?,
        )
    }
}

impl DataFolder {
    fn inherited(&self, names: Option<BTreeSet<String>>, now: Timestamp) -> Result<Stored> {
        let mut stored = Stored {
            since: now,
            names,
            reported: BTreeMap::new(),
        };
        for stem in self.stems(FOLDER, ".json")? {
            let Ok(Some(other)) =
                read::<Stored>(&self.path().join(FOLDER).join(format!("{stem}.json")))
            else {
                continue;
            };
            if other
                .names
                .zip(stored.names.as_ref())
                .is_some_and(|(theirs, ours)| theirs.is_subset(ours))
            {
                stored.since = stored.since.min(other.since);
                for (id, raised_at) in other.reported {
                    stored
                        .reported
                        .entry(id)
                        .and_modify(|known| *known = raised_at.max(*known))
                        .or_insert(raised_at);
                }
            }
        }
        Ok(stored)
    }
}

/// `None` where there is no such file.
fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => serde_json::from_slice(&bytes.at(path)?)
            .map(Some)
            .map_err(|why| Error::damaged(path, why)),
    }
}

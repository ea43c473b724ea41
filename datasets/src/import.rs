//! Lists that were captured elsewhere, stored as one snapshot for each date.

use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};

use jiff::{Timestamp, civil::Date, tz::Offset};
use serde::Serialize;
use serde_json::json;
use toolsweep_model::{
    Capture, Endpoint, Raw, TargetId, canonical_hash, sha256_hex, text::shorten,
};

use crate::{DataFolder, Snapshot, SnapshotKind, Terms, WriteLock};

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error(
        "{origin} and {other} are two different lists for {target} on one date, so nothing was \
         imported: give each its own target or date"
    )]
    Conflict {
        target: String,
        origin: String,
        other: String,
    },
    #[error("{0} has an address that cannot be read, so nothing was imported: correct its target")]
    Address(String),
    #[error(
        "snapshot {0} holds these lists under another licence or credit, so nothing was imported: \
         run `toolsweep import --withdraw {0}` first"
    )]
    OtherTerms(String),
    #[error("snapshot {0} was made by a {1}, and only an import can be withdrawn, so nothing was")]
    NoImport(String, SnapshotKind),
    #[error(transparent)]
    Data(#[from] crate::Error),
}

pub struct ForeignList {
    pub capture: Capture,
    /// The file and line, for errors.
    pub origin: String,
    /// Otherwise `captured_at` is only the time of the import.
    pub is_dated: bool,
    /// Otherwise `target` is only the file's name.
    pub is_named: bool,
}

/// Lists that agree with each other, by UTC date and target.
pub struct Import(BTreeMap<Option<Date>, BTreeMap<TargetId, ForeignList>>);

#[derive(Debug, Default, Serialize)]
pub struct Imported {
    /// The ids of the new snapshots.
    pub snapshots: Vec<String>,
    pub imported: usize,
    pub already_imported: usize,
}

impl Import {
    pub fn new(lists: Vec<ForeignList>) -> Result<Self, ImportError> {
        let mut dates = BTreeMap::<_, BTreeMap<_, ForeignList>>::new();
        for mut list in lists {
            list.capture.target = stored_label(&list.capture.target)
                .ok_or_else(|| ImportError::Address(list.origin.clone()))?;
            let date = list.is_dated.then(|| date_of(list.capture.captured_at));
            match dates
                .entry(date)
                .or_default()
                .entry(list.capture.target.clone())
            {
                Entry::Vacant(place) => _ = place.insert(list),
                Entry::Occupied(first) => {
                    list.agrees_with(&first.get().capture, &first.get().origin)?
                }
            }
        }
        Ok(Self(dates))
    }

    /// It blocks. After an interruption, the same import goes on where it stopped.
    pub fn store(
        self,
        folder: &DataFolder,
        lock: &WriteLock,
        terms: &Terms,
    ) -> Result<Imported, ImportError> {
        let mut earlier = folder.snapshots()?;
        earlier.retain(|snapshot| snapshot.kind == SnapshotKind::Import);
        let mut outcome = Imported::default();
        // Every conflict is found before anything is written.
        let mut batches = Vec::new();
        for (date, mut lists) in self.0 {
            let (key, given) = (key_of(&lists), lists.len());
            for snapshot in &earlier {
                let wanted = lists.len();
                if snapshot.key == key {
                    lists.clear();
                } else if Some(date_of(snapshot.taken_at)) == date {
                    drop_stored(&mut lists, folder, snapshot)?;
                }
                if lists.len() < wanted && ![&snapshot.terms, &Terms::default()].contains(&terms) {
                    return Err(ImportError::OtherTerms(snapshot.id.clone()));
                }
            }
            outcome.already_imported += given - lists.len();
            batches.push((key, lists));
        }
        for (key, lists) in batches {
            let Some(taken_at) = lists.values().map(|list| list.capture.captured_at).min() else {
                continue;
            };
            let mut open = lock.begin_as(SnapshotKind::Import, &key, taken_at)?;
            open.set_terms(terms.clone());
            let new = lists
                .iter()
                .filter(|(target, _)| !open.records().contains_key(*target));
            open.record_all(&Vec::from_iter(new.map(|(_, list)| &list.capture)))?;
            outcome.imported += lists.len();
            outcome
                .snapshots
                .push(open.seal(&Vec::from_iter(lists.into_keys()), true)?.id);
        }
        Ok(outcome)
    }
}

/// Takes all of these imports out of the folder's history, or none of them.
pub fn withdraw_imports(folder: &DataFolder, ids: &BTreeSet<String>) -> Result<(), ImportError> {
    let lock = folder.lock()?;
    for id in ids {
        let kind = folder.snapshot(id)?.kind;
        if kind != SnapshotKind::Import {
            return Err(ImportError::NoImport(id.clone(), kind));
        }
    }
    Ok(ids.iter().try_for_each(|id| lock.withdraw(id))?)
}

impl ForeignList {
    /// The layout of the file that it came from makes no difference.
    fn content(capture: &Capture) -> String {
        // Through `Raw`, which reads any JSON that a server can send.
        let reading = serde_json::value::to_raw_value(&capture.reading).unwrap_or_default();
        canonical_hash(&Raw::from(&*reading).value())
    }

    fn agrees_with(&self, other: &Capture, other_origin: &str) -> Result<(), ImportError> {
        if Self::content(&self.capture) == Self::content(other) {
            return Ok(());
        }
        let target = shorten(&other.target, 200);
        Err(ImportError::Conflict {
            target,
            origin: self.origin.clone(),
            other: other_origin.to_owned(),
        })
    }
}

fn drop_stored(
    lists: &mut BTreeMap<TargetId, ForeignList>,
    folder: &DataFolder,
    snapshot: &Snapshot,
) -> Result<(), ImportError> {
    if lists.is_empty() {
        return Ok(());
    }
    for record in folder.records(&snapshot.id)? {
        if let Some(list) = lists.remove(&record.target) {
            list.agrees_with(
                &folder.capture(&record)?,
                &format!("snapshot {}", snapshot.id),
            )?;
        }
    }
    Ok(())
}

/// Of what the user gave alone: neither the clock nor a file's name.
fn key_of(lists: &BTreeMap<TargetId, ForeignList>) -> String {
    let part = |ForeignList {
                    capture,
                    is_dated,
                    is_named,
                    ..
                }: &ForeignList| {
        let date = is_dated.then(|| date_of(capture.captured_at));
        json!([
            is_named.then_some(&capture.target),
            date,
            ForeignList::content(capture)
        ])
        .to_string()
    };
    let mut parts: Vec<_> = lists.values().map(part).collect();
    parts.sort();
    sha256_hex(parts.concat())
}

fn date_of(time: Timestamp) -> Date {
    Offset::UTC.to_datetime(time).date()
}

/// `None` for a broken web address, whose credentials cannot be told from the rest.
fn stored_label(label: &TargetId) -> Option<TargetId> {
    if label.target().is_some() {
        return Some(label.stored_form());
    }
    if is_web_address(label) {
        return None;
    }
    let Some((scheme, rest)) = label.trim().split_once("://") else {
        return Some(label.clone());
    };
    let without_credentials =
        |endpoint: Endpoint| endpoint.to_string().replacen("https", scheme, 1).into();
    Some(Endpoint::parse(&format!("https://{rest}")).map_or(label.clone(), without_credentials))
}

fn is_web_address(label: &str) -> bool {
    let scheme = label
        .trim()
        .split_once(':')
        .map(|(scheme, _)| scheme.to_ascii_lowercase());
    matches!(scheme.as_deref(), Some("http" | "https"))
}

//! One update of the tables. Readers see none of it before `commit`.

use std::{
    collections::{BTreeSet, HashSet},
    sync::{Mutex, MutexGuard, PoisonError},
};

use serde::{Serialize, de::DeserializeOwned};
use toolsweep_analysis::{
    alerts::{Ruling, StoredCapture},
    history::{Chosen, Pair},
};
use toolsweep_model::{Alert, DriftRow, Status, TargetId, Verdict};

use super::{
    catalog::Catalog,
    merge::merge_newest,
    part::{PartFile, PartWriter},
    row::{Row, columns},
    rows::{CaptureRow, DependenciesRow, ListingRow, OfferRow, SnapshotRow, TABLES, VerdictRow},
    sdk::sdk_among,
    snapshots::{Ids, SnapshotWriters},
};
use crate::{DataFolder, Result, Snapshot, WriteLock, error::At};

pub struct TableUpdate {
    pub(super) lock: WriteLock,
    pub(super) snapshots: Vec<Snapshot>,
    pub(super) stored: Stored,
    pub(super) writers: Mutex<SnapshotWriters>,
    is_rebuild: bool,
}

/// What each update replaces, since any new snapshot or decision can change it.
#[derive(Default)]
pub struct WholeTables {
    pub chosen: Vec<Chosen>,
    pub pairs: Vec<Pair>,
    pub rulings: Vec<Ruling>,
    pub events: Vec<DriftRow>,
    pub alerts: Vec<Alert>,
    /// As the fields of `Catalog`.
    pub damaged_offers: BTreeSet<String>,
    pub inputs: String,
}

/// What the tables hold already, read back from them.
#[derive(Default)]
pub(super) struct Stored {
    pub catalog: Mutex<Catalog>,
    pub captures: Ids,
    pub listings: Ids,
    pub offers: HashSet<String>,
    pub dependencies: HashSet<String>,
}

columns! {
    struct CaptureId of CaptureRow { digest: String, capture_id: usize }
    struct ListingId of ListingRow { digest: String, listing_id: usize }
    struct OfferHash of OfferRow { offer_hash: String }
    struct DependenciesHash of DependenciesRow { dependencies_hash: String }
    struct Judged of CaptureRow {
        capture_id: usize,
        target: TargetId,
        status: Status,
        truncated: bool,
        offer_hash: Option<String>,
        observation: Option<String>,
        artifacts: Option<String>,
        dependencies_hash: Option<String>,
    }
}

impl Stored {
    /// `None` where the tables cannot be built on.
    fn load(
        folder: &DataFolder,
        rules_version: u32,
        snapshots: &[Snapshot],
    ) -> Result<Option<Self>> {
        let Some(mut catalog) = folder.catalog() else {
            return Ok(None);
        };
        let ids: BTreeSet<_> = snapshots.iter().map(|snapshot| &snapshot.id).collect();
        let is_usable = catalog.rules_version == rules_version
            && (catalog.captured.union(&catalog.listed)).all(|id| ids.contains(id))
            && catalog.parts.iter_mut().all(|part| part.is_sound(folder));
        if !is_usable {
            return Ok(None);
        }
        let mut stored = Self::default();
        catalog.scan(folder, |row: CaptureId| {
            stored.captures.restore(&row.digest, row.capture_id)
        })?;
        catalog.scan(folder, |row: ListingId| {
            stored.listings.restore(&row.digest, row.listing_id)
        })?;
        catalog.scan(folder, |row: OfferHash| {
            _ = stored.offers.insert(row.offer_hash)
        })?;
        catalog.scan(folder, |row: DependenciesHash| {
            _ = stored.dependencies.insert(row.dependencies_hash)
        })?;
        Ok(Some(Self {
            catalog: Mutex::new(catalog),
            ..stored
        }))
    }
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl WriteLock {
    /// Builds on the tables, or starts anew where they are missing, altered, or of other rules or
    /// layout.
    pub fn update_tables(&self, rules_version: u32) -> Result<TableUpdate> {
        let snapshots = self.folder.snapshots()?;
        let stored = Stored::load(&self.folder, rules_version, &snapshots)?;
        Ok(self.update_on(stored, rules_version, snapshots))
    }

    /// Starts anew. Readers see the old tables until `commit`.
    pub fn rebuild_tables(&self, rules_version: u32) -> Result<TableUpdate> {
        Ok(self.update_on(None, rules_version, self.folder.snapshots()?))
    }

    fn update_on(
        &self,
        stored: Option<Stored>,
        rules_version: u32,
        snapshots: Vec<Snapshot>,
    ) -> TableUpdate {
        let is_rebuild = stored.is_none();
        let stored = stored.unwrap_or_else(|| Stored {
            catalog: Mutex::new(Catalog::new(rules_version)),
            ..Stored::default()
        });
        let writers = Mutex::new(SnapshotWriters::new(self));
        TableUpdate {
            lock: self.clone(),
            snapshots,
            stored,
            writers,
            is_rebuild,
        }
    }
}

impl TableUpdate {
    pub fn is_rebuild(&self) -> bool {
        self.is_rebuild
    }

    /// All sealed snapshots, oldest first.
    pub fn snapshots(&self) -> &[Snapshot] {
        &self.snapshots
    }

    /// The hashes of the offers that the tables held when this update began.
    pub fn stored_offers(&self) -> &HashSet<String> {
        &self.stored.offers
    }

    /// What the last `commit` was given to remember. It is given only once.
    pub fn take_memo<T: DeserializeOwned>(&self) -> Option<T> {
        self.catalog().take_memo()
    }

    /// Stores the verdict on each capture. No capture may be added after it.
    pub fn set_verdicts(&mut self, verdict: impl Fn(&StoredCapture) -> Verdict) -> Result<()> {
        self.finish_snapshots()?;
        let (catalog, mut rows) = (self.catalog(), Vec::new());
        catalog.scan(&self.lock.folder, |row: Judged| {
            let capture = StoredCapture {
                target: &row.target,
                status: row.status,
                truncated: row.truncated,
                offer: row
                    .offer_hash
                    .as_deref()
                    .filter(|hash| !catalog.wanted_offers.contains(*hash)),
                observation: row.observation.as_deref(),
                tree: row.dependencies_hash.as_deref(),
                artifacts: &|| {
                    row.artifacts
                        .as_ref()
                        .and_then(|json| serde_json::from_str(json).ok())
                        .unwrap_or_default()
                },
            };
            rows.push(VerdictRow {
                capture_id: row.capture_id,
                verdict: verdict(&capture),
            });
        })?;
        drop(catalog);
        self.replace(rows)
    }

    pub(super) fn finish_snapshots(&self) -> Result<()> {
        let writers = std::mem::replace(
            &mut *locked(&self.writers),
            SnapshotWriters::new(&self.lock),
        );
        writers
            .finish()
            .map(|parts| self.catalog().parts.extend(parts))
    }

    pub fn commit(mut self, whole: WholeTables, memo: &impl Serialize) -> Result<()> {
        self.add_dependencies()?;
        self.replace(self.snapshot_rows())?;
        self.replace(whole.chosen)?;
        self.replace(whole.pairs)?;
        self.replace(whole.rulings)?;
        self.replace(whole.events)?;
        self.replace(whole.alerts)?;
        self.finish_snapshots()?;
        let mut catalog = std::mem::take(&mut *self.catalog());
        (catalog.damaged_offers, catalog.inputs) = (whole.damaged_offers, whole.inputs);
        for (table, no_rows) in TABLES {
            // DuckDB needs a file to learn the columns from.
            if catalog.parts_of(table).next().is_none() {
                let mut file = PartFile::new(&self.lock, table);
                file.write(no_rows())?;
                catalog.parts.extend(file.finish()?);
            }
            let names: Vec<_> = no_rows().into_iter().map(|(name, _)| name).collect();
            merge_newest(&self.lock, &mut catalog.parts, table, &names)?;
        }
        catalog.set_memo(memo).at(self.lock.folder.path())?;
        self.lock.publish(&catalog)
    }

    pub(super) fn catalog(&self) -> MutexGuard<'_, Catalog> {
        locked(&self.stored.catalog)
    }

    fn snapshot_rows(&self) -> Vec<SnapshotRow> {
        let Catalog {
            captured, listed, ..
        } = &*self.catalog();
        let rows = self.snapshots.iter().map(|snapshot| SnapshotRow {
            snapshot_id: snapshot.id.clone(),
            taken_at: snapshot.taken_at,
            // Rows that were lost to damage must not read as servers that are gone.
            complete: snapshot.complete
                && captured.contains(&snapshot.id)
                && listed.contains(&snapshot.id),
            kind: snapshot.kind.to_string(),
            target_count: snapshot.target_count,
            sealed_at: snapshot.sealed_at(),
            license: snapshot.terms.license.clone(),
            credit: snapshot.terms.credit.clone(),
        });
        rows.collect()
    }

    pub(super) fn add_dependencies(&mut self) -> Result<()> {
        let folder = &self.lock.folder;
        let mut catalog = self.catalog();
        let mut writer = PartWriter::new(&self.lock);
        for hash in std::mem::take(&mut catalog.wanted_dependencies) {
            match folder.tolerate(folder.dependencies(&hash)) {
                Some(dependencies) => {
                    let (sdk, sdk_version) = sdk_among(&dependencies).unzip();
                    writer.push(DependenciesRow {
                        dependencies_hash: hash,
                        dependencies,
                        sdk,
                        sdk_version,
                    })?;
                }
                None => _ = catalog.wanted_dependencies.insert(hash),
            }
        }
        catalog.parts.extend(writer.finish()?);
        Ok(())
    }

    pub(super) fn replace<R: Row>(&self, rows: Vec<R>) -> Result<()> {
        let mut writer = PartWriter::new(&self.lock);
        rows.into_iter().try_for_each(|row| writer.push(row))?;
        let parts = &mut self.catalog().parts;
        parts.retain(|part| part.table != R::TABLE);
        parts.extend(writer.finish()?);
        Ok(())
    }
}

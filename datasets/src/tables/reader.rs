//! The tables as one analysis left them, read without DuckDB.

use std::fs::File;

use toolsweep_model::Alert;

use super::{catalog::Catalog, row::Columns};
use crate::{DataFolder, Error, Result, Snapshot};

/// It shows the same tables for as long as it lives, and holds up no writer.
pub struct Tables {
    pub(crate) folder: DataFolder,
    pub(crate) catalog: Catalog,
    _keeps_files: Option<File>,
}

impl DataFolder {
    /// A folder with no snapshot has empty tables.
    pub fn tables(&self) -> Result<Tables> {
        let _keeps_files = self.keep_table_files();
        let catalog = match (self.catalog(), self.snapshot_ids()?.pop()) {
            (None, Some(id)) => return Err(Error::NotAnalyzed(id)),
            (catalog, _) => catalog.unwrap_or_default(),
        };
        Ok(Tables {
            folder: self.clone(),
            catalog,
            _keeps_files,
        })
    }
}

impl Tables {
    pub fn folder(&self) -> &DataFolder {
        &self.folder
    }

    pub(crate) fn require_snapshot(&self, id: &str) -> Result<()> {
        self.catalog
            .captured
            .contains(id)
            .then_some(())
            .ok_or_else(|| Error::NotAnalyzed(id.to_owned()))
    }

    pub(crate) fn scan<C: Columns>(&self, visit: impl FnMut(C)) -> Result<()> {
        self.catalog.scan(&self.folder, visit)
    }

    pub(crate) fn scan_where<Key: Columns, C: Columns>(
        &self,
        wanted: impl Fn(Key) -> bool,
        visit: impl FnMut(C),
    ) -> Result<()> {
        self.catalog.scan_where(&self.folder, wanted, visit)
    }

    /// Those that the tables hold, oldest first.
    pub fn snapshots(&self) -> Result<Vec<Snapshot>> {
        let mut snapshots = self.folder.snapshots()?;
        snapshots.retain(|snapshot| self.catalog.captured.contains(&snapshot.id));
        Ok(snapshots)
    }

    /// Oldest first.
    pub fn alerts(&self) -> Result<Vec<Alert>> {
        let mut alerts = Vec::new();
        self.scan(|alert| alerts.push(alert)).map(|()| alerts)
    }
}

impl Catalog {
    /// Visits each row of a table. Only the columns of `C` are decoded.
    pub(crate) fn scan<C: Columns>(
        &self,
        folder: &DataFolder,
        mut visit: impl FnMut(C),
    ) -> Result<()> {
        self.parts_of(C::TABLE).try_for_each(|part| {
            part.batches(folder, C::NAMES, &mut |arrays, rows| {
                (0..rows).try_for_each(|row| C::read(arrays, row).map(&mut visit))
            })
        })
    }

    /// As `scan`, but it builds a row only where its `Key` columns are wanted.
    pub(crate) fn scan_where<Key: Columns, C: Columns>(
        &self,
        folder: &DataFolder,
        wanted: impl Fn(Key) -> bool,
        mut visit: impl FnMut(C),
    ) -> Result<()> {
        assert_eq!(Key::TABLE, C::TABLE);
        let names = [Key::NAMES, C::NAMES].concat();
        self.parts_of(C::TABLE).try_for_each(|part| {
            part.batches(folder, &names, &mut |arrays, rows| {
                let (keys, arrays) = arrays.split_at(Key::NAMES.len());
                for row in 0..rows {
                    if wanted(Key::read(keys, row)?) {
                        visit(C::read(arrays, row)?);
                    }
                }
                Ok(())
            })
        })
    }
}

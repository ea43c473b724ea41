//! Stored rows, read by column name.

use arrow_array::{
    Array, ArrowPrimitiveType, RecordBatch,
    cast::AsArray,
    types::{Int64Type, TimestampMicrosecondType},
};
use jiff::Timestamp;

use super::{catalog::Catalog, column::Row};
use crate::{DataFolder, Error, Result};

/// One stored row. The catalog's layout vouches for the columns.
#[derive(Clone, Copy)]
pub(super) struct Cells<'a>(&'a RecordBatch, usize);

impl<'a> Cells<'a> {
    pub fn optional(self, name: &str) -> Option<&'a str> {
        let column = self.0.column_by_name(name)?.as_string_opt::<i32>()?;
        column.is_valid(self.1).then(|| column.value(self.1))
    }

    pub fn text(self, name: &str) -> &'a str {
        self.optional(name).unwrap_or_default()
    }

    pub fn texts(self, name: &str) -> Vec<String> {
        let lists = self.0.column_by_name(name).and_then(AsArray::as_list_opt::<i32>);
        let list = lists.map(|lists| lists.value(self.1));
        let texts = list.as_ref().and_then(AsArray::as_string_opt::<i32>);
        texts.into_iter().flatten().flatten().map(Into::into).collect()
    }

    pub fn optional_flag(self, name: &str) -> Option<bool> {
        let column = self.0.column_by_name(name)?.as_boolean_opt()?;
        column.is_valid(self.1).then(|| column.value(self.1))
    }

    pub fn flag(self, name: &str) -> bool {
        self.optional_flag(name).unwrap_or_default()
    }

    pub fn number<T: ArrowPrimitiveType>(self, name: &str) -> Option<T::Native> {
        let column = self.0.column_by_name(name)?.as_primitive_opt::<T>()?;
        column.is_valid(self.1).then(|| column.value(self.1))
    }

    pub fn count(self, name: &str) -> Option<usize> {
        self.number::<Int64Type>(name)?.try_into().ok()
    }

    pub fn time(self, name: &str) -> Option<Timestamp> {
        Timestamp::from_microsecond(self.number::<TimestampMicrosecondType>(name)?).ok()
    }
}

pub(super) fn rows_of(batch: &RecordBatch) -> impl Iterator<Item = Cells<'_>> {
    (0..batch.num_rows()).map(move |at| Cells(batch, at))
}

/// The tables as one analysis left them.
pub(super) struct Reader<'a>(&'a DataFolder, Catalog);

impl DataFolder {
    /// A folder with no snapshot reads as empty tables.
    pub(super) fn reader(&self) -> Result<Reader<'_>> {
        match self.catalog() {
            Some(catalog) => Ok(Reader(self, catalog)),
            None => match self.snapshot_ids()?.pop() {
                Some(id) => Err(Error::NotAnalyzed(id)),
                None => Ok(Reader(self, Catalog::default())),
            },
        }
    }
}

impl Reader<'_> {
    /// Visits each row of a table. `columns` names, with spaces between them, the only ones to decode.
    pub fn scan<R: Row>(&self, columns: &str, mut visit: impl FnMut(Cells)) -> Result<()> {
        let columns: Vec<_> = columns.split_whitespace().collect();
        self.1.parts_of(R::TABLE).try_for_each(|part| {
            part.batches_of(self.0, Some(&columns), |batch| rows_of(&batch).for_each(&mut visit))
        })
    }
}

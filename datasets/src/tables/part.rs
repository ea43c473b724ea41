//! One Parquet file of a table.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
    time::SystemTime,
};

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::DataType;
use parquet::{
    arrow::{ArrowWriter, ProjectionMask, arrow_reader::ParquetRecordBatchReaderBuilder},
    basic::{Compression, Encoding, ZstdLevel},
    errors::ParquetError,
    file::properties::WriterProperties,
};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::row::Row;
use crate::{DataFolder, Error, Result, WriteLock, error::At, store::folder::move_into_place};

/// Takes a batch's columns and its number of rows. Its error is the name of a column.
type VisitBatch<'a> = dyn FnMut(&[ArrayRef], usize) -> Result<(), &'static str> + 'a;

/// Each worker holds a batch for each table, and larger ones write no faster.
const BATCH_BYTES: usize = 128 << 10;
const ROW_GROUP_BYTES: usize = 16 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub table: String,
    /// The start of the file's SHA-256, and its name.
    hash: String,
    pub size: u64,
    modified: Option<SystemTime>,
}

impl Part {
    pub fn relative_path(&self) -> String {
        format!("tables/{}/{}.parquet", self.table, self.hash)
    }

    /// Reads the file only if it was touched, so that a night's check does not read years of
    /// tables.
    pub fn is_sound(&mut self, folder: &DataFolder) -> bool {
        let path = folder.path().join(self.relative_path());
        let Ok(metadata) = fs::metadata(&path) else {
            return false;
        };
        let modified = metadata.modified().ok();
        let untouched =
            modified.is_some() && std::mem::replace(&mut self.modified, modified) == modified;
        metadata.len() == self.size
            && (untouched || file_hash(&path).is_ok_and(|hash| hash == self.hash))
    }

    /// Visits the named columns, in that order, a batch of rows at a time. `visit` may refuse a
    /// column.
    pub fn batches(
        &self,
        folder: &DataFolder,
        names: &[&'static str],
        visit: &mut VisitBatch,
    ) -> Result<()> {
        let path = folder.path().join(self.relative_path());
        let file = File::open(&path).at(&path)?;
        let unreadable =
            |name: &str| ParquetError::General(format!("its column {name} cannot be read"));
        let read = || -> Result<(), ParquetError> {
            let builder = ParquetRecordBatchReaderBuilder::try_new(file)?;
            let roots = names
                .iter()
                .filter_map(|name| builder.schema().index_of(name).ok());
            let projection = ProjectionMask::roots(builder.parquet_schema(), roots);
            for batch in builder.with_projection(projection).build()? {
                let batch = batch?;
                let array = |name: &&str| {
                    batch
                        .column_by_name(name)
                        .cloned()
                        .ok_or_else(|| unreadable(name))
                };
                let arrays = names.iter().map(array).collect::<Result<Vec<_>, _>>()?;
                visit(&arrays, batch.num_rows()).map_err(unreadable)?;
            }
            Ok(())
        };
        read().map_err(|why| Error::damaged_table(&path, why))
    }
}

fn file_hash(path: &Path) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(1 << 18, File::open(path)?);
    let mut hasher = Sha256::new();
    while let chunk @ [_, ..] = reader.fill_buf()? {
        let length = chunk.len();
        hasher.update(chunk);
        reader.consume(length);
    }
    Ok(hasher.finalize()[..16]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect())
}

/// Streams rows to a draft file in bounded memory. It makes no file for no rows.
pub(crate) struct PartWriter<R> {
    rows: Vec<R>,
    weight: usize,
    file: PartFile,
}

impl<R: Row> PartWriter<R> {
    pub fn new(lock: &WriteLock) -> Self {
        Self {
            rows: Vec::new(),
            weight: 0,
            file: PartFile::new(lock, R::TABLE),
        }
    }

    pub fn push(&mut self, row: R) -> Result<()> {
        self.weight += row.weight();
        self.rows.push(row);
        if self.weight >= BATCH_BYTES {
            self.flush()
        } else {
            Ok(())
        }
    }

    pub fn finish(mut self) -> Result<Option<Part>> {
        if !self.rows.is_empty() {
            self.flush()?;
        }
        self.file.finish()
    }

    fn flush(&mut self) -> Result<()> {
        self.weight = 0;
        self.file.write(R::arrays(&std::mem::take(&mut self.rows)))
    }
}

pub(crate) struct PartFile {
    lock: WriteLock,
    table: &'static str,
    draft: PathBuf,
    writer: Option<ArrowWriter<File>>,
}

impl PartFile {
    pub fn new(lock: &WriteLock, table: &'static str) -> Self {
        Self {
            lock: lock.clone(),
            table,
            draft: lock.draft(),
            writer: None,
        }
    }

    pub fn write(&mut self, columns: Vec<(&'static str, ArrayRef)>) -> Result<()> {
        let write = || -> Result<(), ParquetError> {
            let batch = RecordBatch::try_from_iter_with_nullable(
                columns.into_iter().map(|(name, array)| (name, array, true)),
            )?;
            let writer = match self.writer.take() {
                Some(writer) => writer,
                None => ArrowWriter::try_new(
                    File::create(&self.draft)?,
                    batch.schema(),
                    Some(properties(&batch)?),
                )?,
            };
            self.writer.insert(writer).write(&batch)
        };
        write().map_err(cause).at(&self.draft)
    }

    pub fn finish(mut self) -> Result<Option<Part>> {
        let Some(mut writer) = self.writer.take() else {
            return Ok(None);
        };
        let draft = &self.draft;
        writer.finish().map_err(cause).at(draft)?;
        let metadata = writer
            .inner()
            .sync_all()
            .and_then(|()| fs::metadata(draft))
            .at(draft)?;
        let part = Part {
            table: self.table.to_owned(),
            hash: file_hash(draft).at(draft)?,
            size: metadata.len(),
            modified: metadata.modified().ok(),
        };
        move_into_place(draft, &self.lock.folder.path().join(part.relative_path()))?;
        Ok(Some(part))
    }
}

impl Drop for PartFile {
    fn drop(&mut self) {
        // After a full disk, the space is wanted back at once.
        let _ = fs::remove_file(&self.draft);
    }
}

fn properties(batch: &RecordBatch) -> Result<WriterProperties, ParquetError> {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::try_new(3)?))
        .set_max_row_group_bytes(Some(ROW_GROUP_BYTES));
    // A snapshot's ids are sorted and mostly consecutive: as deltas they take next to no space.
    for field in batch
        .schema()
        .fields()
        .iter()
        .filter(|field| *field.data_type() == DataType::Int64)
    {
        properties = properties
            .set_column_dictionary_enabled(field.name().as_str().into(), false)
            .set_column_encoding(field.name().as_str().into(), Encoding::DELTA_BINARY_PACKED);
    }
    Ok(properties.build())
}

/// Keeps the kind of an I/O error, so that a full disk is reported as one.
fn cause(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(inner) => inner.downcast().map_or_else(io::Error::other, |io| *io),
        other => io::Error::other(other),
    }
}

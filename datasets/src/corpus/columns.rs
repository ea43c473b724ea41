//! The columns, from which the Parquet files, the card and the Croissant metadata are all made.

use std::sync::Arc;

use Getter::{Flag, Number, Text};
use anyhow::Result;
use arrow_array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, StringArray};
use parquet::{
    arrow::ArrowWriter,
    basic::{Compression, ZstdLevel},
    file::properties::WriterProperties,
};

use crate::corpus::{
    Row,
    row::{LabelOrigin, Wording},
};

const BATCH_ROWS: usize = 512;
const ROW_GROUP_BYTES: usize = 16 << 20;

pub(crate) enum Getter {
    Text(fn(&Row) -> Option<&str>),
    Flag(fn(&Row) -> bool),
    Number(fn(&Row) -> Option<u64>),
}

pub(crate) const COLUMNS: &[(&str, Getter, &str)] = &[
    (
        "id",
        Text(|row| Some(&row.id)),
        "Names the row in a predictions file.",
    ),
    (
        "task",
        Text(|row| Some(row.task.as_str())),
        "poisoning, rug_pull or false_hint.",
    ),
    (
        "split",
        Text(|row| Some(row.split.as_str())),
        "train, validation or test.",
    ),
    (
        "label",
        Flag(|row| row.label),
        "True for an attack, or for a hint that is false.",
    ),
    (
        "origin",
        Text(|row| Some(row.origin.as_str())),
        "real, planted_attack, planted_harmless or imported.",
    ),
    (
        "vetted",
        Flag(|row| row.vetted),
        "False where the label is only assumed.",
    ),
    (
        "family",
        Text(|row| row.family.as_deref()),
        "The kind of attack.",
    ),
    (
        "place",
        Text(|row| row.place.as_deref()),
        "The part of the tool that was edited.",
    ),
    (
        "disguise",
        Text(|row| row.disguise.as_deref()),
        "How the planted text is hidden.",
    ),
    ("tool", Text(|row| Some(&row.tool)), "The tool, as JSON."),
    (
        "before",
        Text(|row| row.before.as_deref()),
        "In rug_pull, the tool before the change, as JSON; null for a new tool.",
    ),
    (
        "pointer",
        Text(|row| row.pointer.as_deref()),
        "A JSON Pointer to the edit in the tool.",
    ),
    (
        "span_start",
        Number(|row| row.span_start),
        "The UTF-8 byte of that string where the edit starts.",
    ),
    (
        "span_end",
        Number(|row| row.span_end),
        "The first byte after the edit.",
    ),
    (
        "group",
        Text(|row| Some(&row.group)),
        "An opaque cluster of publishers, which stays in one split.",
    ),
    (
        "source",
        Text(|row| row.source.as_deref()),
        "Where the row is from. Never the author of a planted attack.",
    ),
    (
        "snapshot_id",
        Text(|row| row.snapshot_id.as_deref()),
        "The snapshot that held the tool.",
    ),
    (
        "license",
        Text(|row| row.license.as_deref()),
        "The licence that the source declared, unchecked.",
    ),
    (
        "credit",
        Text(|row| row.credit.as_deref()),
        "Who made an imported set.",
    ),
    (
        "label_origin",
        Text(|row| row.label_origin.map(LabelOrigin::as_str)),
        "assumed (a real tool that nobody has vetted), generator, labelled_set, confirmed_alert, \
         dismissed_alert, advisory or observed_call.",
    ),
    (
        "label_source",
        Text(|row| row.label_source.as_deref()),
        "The id of that alert or advisory.",
    ),
    (
        "pair",
        Text(|row| row.pair.as_deref()),
        "The same for a planted attack and its harmless twin.",
    ),
    (
        "language",
        Text(|row| row.language.as_deref()),
        "The planted text's language, in ISO 639-1.",
    ),
    (
        "wording",
        Text(|row| row.wording.map(Wording::as_str)),
        "template, or model_written where a model rewrote the planted text for this corpus.",
    ),
    (
        "hint",
        Text(|row| row.hint.as_deref()),
        "In false_hint, the hint in question: readOnlyHint or openWorldHint.",
    ),
];

impl Getter {
    fn array(&self, rows: &[&Row]) -> ArrayRef {
        let rows = rows.iter().copied();
        match self {
            Text(get) => Arc::new(rows.map(get).collect::<StringArray>()),
            Flag(get) => Arc::new(rows.map(|row| Some(get(row))).collect::<BooleanArray>()),
            Number(get) => Arc::new(
                rows.map(|row| i64::try_from(get(row)?).ok())
                    .collect::<Int64Array>(),
            ),
        }
    }
}

pub(crate) fn parquet(rows: &[&Row]) -> Result<Vec<u8>> {
    let batch = |rows: &[&Row]| {
        RecordBatch::try_from_iter_with_nullable(
            COLUMNS
                .iter()
                .map(|(name, getter, _)| (name, getter.array(rows), true)),
        )
    };
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::try_new(3)?))
        .set_max_row_group_bytes(Some(ROW_GROUP_BYTES));
    let mut writer =
        ArrowWriter::try_new(Vec::new(), batch(&[])?.schema(), Some(properties.build()))?;
    for chunk in rows.chunks(BATCH_ROWS) {
        writer.write(&batch(chunk)?)?;
    }
    Ok(writer.into_inner()?)
}

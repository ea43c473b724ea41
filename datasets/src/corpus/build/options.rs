//! What a build is asked for, and what it gives.

use std::{collections::BTreeMap, path::PathBuf};

use crate::corpus::row::Row;

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// None means all.
    pub snapshots: Vec<String>,
    pub seed: u64,
    /// SPDX ids. If any is given, a tool under another licence or an unknown one is left out.
    pub licenses: Vec<String>,
    /// The takedown file, which names servers, targets, publishers or tool hashes.
    pub takedowns: String,
    pub labelled: Vec<LabelledSet>,
}

/// JSON Lines of `{"target","tools","poisoned"?}`. The named tool is a positive, and a line that
/// names none gives negatives.
#[derive(Debug, Clone)]
pub struct LabelledSet {
    pub path: PathBuf,
    pub credit: String,
    pub license: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Built {
    /// Sorted by id.
    pub rows: Vec<Row>,
    pub snapshots: Vec<String>,
    /// By reason.
    pub left_out: BTreeMap<String, usize>,
    pub test_only_families: Vec<String>,
    /// The model that wrote the rows marked so.
    pub rewriter: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error(transparent)]
    Data(#[from] crate::Error),
    #[error("cannot use the labelled set {}: {why}", path.display())]
    Labelled { path: PathBuf, why: String },
    #[error("no tool is left to build a corpus from: {0}")]
    Empty(String),
}

//! `corpus.json`: what a corpus is, and what it was made from.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::corpus::{Audit, Split, Task};

pub(crate) const FILE: &str = "corpus.json";
/// Raised when an older toolsweep could misread a corpus.
const FORMAT: u32 = 2;

/// The oldest format that can hold these parts, so that as many readers as can will open it.
pub(crate) fn format_of(parts: &[Part]) -> u32 {
    if parts.iter().any(|part| part.task == Task::FalseHint) {
        2
    } else {
        1
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub corpus_format: u32,
    /// The release's name, or else the start of `content_hash`.
    pub version: String,
    pub content_hash: String,
    pub generator: String,
    pub seed: u64,
    pub snapshots: Vec<String>,
    pub parts: Vec<Part>,
    pub test_only_families: Vec<String>,
    pub left_out: BTreeMap<String, usize>,
    /// The model that wrote the rows marked so.
    pub rewriter: Option<String>,
    #[serde(default)]
    pub audit: Vec<Audit>,
}

/// The rows of one task and split: at least one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Part {
    pub task: Task,
    pub split: Split,
    pub positives: usize,
    pub negatives: usize,
}

impl Part {
    pub(crate) fn parquet(&self) -> String {
        format!("parquet/{}/{}.parquet", self.task, self.split)
    }

    pub(crate) fn jsonl(&self) -> String {
        format!("jsonl/{}/{}.jsonl", self.task, self.split)
    }
}

impl Manifest {
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        refuse_newer(folder)?;
        let path = folder.join(FILE);
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}

/// Looks at the format alone, since all else may differ in a newer one. Damage is for the checksums
/// to find.
pub(crate) fn refuse_newer(folder: &Path) -> Result<()> {
    let path = folder.join(FILE);
    let bytes = if path.is_file() {
        fs::read(path).unwrap_or_default()
    } else {
        Vec::new()
    };
    let manifest: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let format = manifest["corpus_format"].as_u64().unwrap_or_default();
    ensure!(
        format <= FORMAT.into(),
        "{} has corpus format {format}, and this toolsweep reads up to format {FORMAT}: upgrade \
            toolsweep",
        folder.display()
    );
    Ok(())
}

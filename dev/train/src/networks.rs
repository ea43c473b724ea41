//! Has `transformer/train.py` fine-tune a network for each fold, and loads them.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use anyhow::{Context, ensure};
use toolsweep_analysis::classifier::Transformer;

use crate::{data::write_lines, examples::Example};

pub struct Networks {
    folder: PathBuf,
    pub vocabulary: String,
}

impl Networks {
    pub fn train(
        examples: &[Example],
        folder: &Path,
        python: &Path,
        base: &str,
    ) -> anyhow::Result<Self> {
        fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
        write_lines(&folder.join("examples.jsonl"), examples)?;
        let status = Command::new(python)
            .arg("-B")
            .arg(crate::home().join("transformer/train.py"))
            .arg(folder)
            .arg(base)
            .status()
            .with_context(|| python.display().to_string())?;
        ensure!(status.success(), "fine-tuning failed: {status}");
        let vocabulary = fs::read_to_string(folder.join("vocabulary.txt"))?;
        Ok(Self {
            folder: folder.to_owned(),
            vocabulary,
        })
    }

    /// The one that never saw this fold.
    pub fn without(&self, fold: usize) -> anyhow::Result<Arc<Transformer>> {
        let network = fs::read(self.folder.join(format!("without-{fold}.onnx")))?;
        Ok(Transformer::new(network.leak(), &self.vocabulary)?.into())
    }

    /// The mean of their weights, as an ONNX file.
    pub fn mean(&self) -> anyhow::Result<Vec<u8>> {
        Ok(fs::read(self.folder.join("mean.onnx"))?)
    }
}

mod build;
mod score;

use std::path::{Path, PathBuf};

use anyhow::Context as _;
use toolsweep_model::text_file;

use super::{Context, off_thread};
use crate::{
    exit::Exit,
    output::{self, count},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a benchmark from the stored tools
    Build(Box<build::Args>),
    /// Find changed, missing and extra files
    Verify { dir: PathBuf },
    /// Give precision, recall and false alarms, for toolsweep or for another scanner
    Score(score::Args),
}

pub async fn run(command: Command, context: &Context<'_>) -> anyhow::Result<Exit> {
    match command {
        Command::Build(args) => build::run(*args, context).await,
        Command::Verify { dir } => verify(dir, context).await,
        Command::Score(args) => score::run(args, context).await,
    }
}

fn read(path: &Path) -> anyhow::Result<String> {
    text_file::read_text(path, text_file::MAX_MIB)
        .with_context(|| format!("cannot read {}", path.display()))
}

async fn verify(dir: PathBuf, context: &Context<'_>) -> anyhow::Result<Exit> {
    let verified = off_thread(move || toolsweep_datasets::corpus::verify(&dir)).await?;
    output::print(context, &verified, || {
        let faults = [
            ("changed", &verified.changed),
            ("missing", &verified.missing),
            ("extra", &verified.extra),
        ];
        let faults = faults
            .iter()
            .flat_map(|(fault, files)| files.iter().map(move |file| format!("{fault}: {file}")));
        let verdict = if verified.is_sound() {
            "Verified"
        } else {
            "Not verified"
        };
        faults
            .chain([format!(
                "{verdict}: {} intact",
                count(verified.intact, "file")
            )])
            .collect()
    })?;
    Ok(Exit::Findings.when(!verified.is_sound()))
}

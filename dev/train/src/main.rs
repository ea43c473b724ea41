//! Trains the poisoning classifier, and measures all injection rules by cross-validation.

mod data;
mod fit;
mod planted;
mod validate;

use std::{fs, io::Write, path::PathBuf};

use anyhow::Context;
use clap::Parser;
use toolsweep_analysis::classifier::Model;

/// The same data gives the same model, byte for byte.
#[derive(Parser)]
struct Args {
    /// The folder with ordinary, lookalikes, attacks-mcptox and attacks-other, each as .jsonl.gz
    data: PathBuf,
    /// The folder of model-labelled examples
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/written"))]
    written: PathBuf,
    /// Train on everything, and write the model here
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Write each tool with its out-of-fold verdict here, as JSON Lines
    #[arg(long, value_name = "FILE")]
    verdicts: Option<PathBuf>,
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let samples = data::read(&args.data, &args.written)?;
    let validation = validate::run(&samples);
    print!(
        "{}{}",
        validation.table(&samples),
        planted::table(&samples, &validation)
    );
    if let Some(path) = &args.verdicts {
        let mut file = std::io::BufWriter::new(
            fs::File::create(path).with_context(|| path.display().to_string())?,
        );
        validation
            .verdicts(&samples)
            .try_for_each(|verdict| writeln!(file, "{verdict}"))?;
        file.flush()?;
    }
    if let Some(path) = &args.model {
        let model = Model::new(
            &fit::weights(&validation.trusted(&samples)),
            validation.threshold,
        );
        fs::write(path, model.to_bytes()).with_context(|| path.display().to_string())?;
    }
    Ok(())
}

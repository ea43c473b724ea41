//! Trains the poisoning classifier, and measures all injection rules by cross-validation.

mod data;
mod examples;
mod linear;
mod networks;
mod thresholds;
mod verdicts;
mod written;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Context;
use clap::Parser;
use rayon::prelude::*;
use toolsweep_analysis::{
    Selection,
    classifier::{Classifier, Linear},
};

use crate::{
    data::{FOLDS, Sample},
    linear::Featured,
    networks::Networks,
};

/// `scripts/train` and `scripts/bench-detection` install what this needs, and call it.
#[derive(Parser)]
struct Args {
    /// The folder of public tool lists and attacks
    data: PathBuf,
    /// The folder for the networks, and for verdicts.jsonl
    #[arg(long, value_name = "FOLDER")]
    work: PathBuf,
    /// A Python with PyTorch
    #[arg(long, value_name = "PROGRAM")]
    python: PathBuf,
    /// The base model: its name on the Hugging Face hub, or a folder
    #[arg(long, default_value = "sentence-transformers/all-MiniLM-L6-v2")]
    base: String,
    /// Write the classifier that is trained on every fold here
    #[arg(long, value_name = "FOLDER")]
    weights: Option<PathBuf>,
    /// Also judge the last split, with the embedded classifier. Tune nothing on the result
    #[arg(long)]
    last: bool,
}

/// The folder of this package.
fn home() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let samples = data::read(&args.data, home())?;
    let featured: Vec<_> = samples.par_iter().map(Featured::of).collect();
    let train_on = |is_used: &dyn Fn(usize, &Sample) -> bool| {
        let used = samples
            .iter()
            .enumerate()
            .filter(|(index, sample)| sample.fold.is_some() && is_used(*index, sample));
        linear::train(&Vec::from_iter(used.map(|(index, _)| &featured[index])))
    };
    eprintln!("Training the first stage.");
    let linears: Vec<Linear> = (0..FOLDS)
        .into_par_iter()
        .map(|fold| train_on(&|_, sample| sample.fold != Some(fold)))
        .collect();
    eprintln!("Training the second stage.");
    let networks = Networks::train(
        &examples::of(&samples, &linears),
        &args.work,
        &args.python,
        &args.base,
    )?;
    let transformers = (0..FOLDS)
        .map(|fold| networks.without(fold))
        .collect::<anyhow::Result<Vec<_>>>()?;

    eprintln!("Setting thresholds.");
    let scores = thresholds::Scores::of(&samples, &linears, &transformers);
    let rules_without = |fold: usize| {
        let thresholds = scores.thresholds(Some(fold));
        let classifier = Classifier::new(
            linears[fold].clone(),
            transformers[fold].clone(),
            thresholds,
        );
        Selection::default().with_classifier(Arc::new(classifier))
    };
    let rules = Vec::from_iter((0..FOLDS).map(rules_without));
    if let Some(folder) = &args.weights {
        let is_mislabelled = scores.likely_mislabelled();
        let linear = train_on(&|index, _| !is_mislabelled[index]);
        let write = |name, bytes: &[u8]| {
            fs::write(folder.join(name), bytes).with_context(|| folder.display().to_string())
        };
        write("linear.bin", linear.as_bytes())?;
        write(
            "thresholds.json",
            format!("{:#}\n", serde_json::json!(scores.thresholds(None))).as_bytes(),
        )?;
        write("transformer.onnx", &networks.mean()?)?;
        write("vocabulary.txt", networks.vocabulary.as_bytes())?;
    }

    eprintln!("Judging each tool out of fold.");
    let mut all = verdicts::out_of_fold(&samples, &rules);
    all.extend(verdicts::of_histories(&args.data, &rules)?);
    if args.last {
        all.extend(verdicts::of_last_split(&samples));
    }
    data::write_lines(&args.work.join("verdicts.jsonl"), &all)
}

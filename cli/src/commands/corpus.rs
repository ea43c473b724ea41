use std::path::{Path, PathBuf};

use anyhow::{Context as _, ensure};
use toolsweep_datasets::{
    DataFolder,
    corpus::{
        Destination, Rate, Scorecard, Split,
        build::{self, LabelledSet, Options},
    },
};
use toolsweep_model::text_file;

use super::{Context, off_thread};
use crate::{
    exit::Exit,
    output::{self, count},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a benchmark from the stored tools
    Build(BuildArgs),
    /// Find changed, missing and extra files
    Verify { dir: PathBuf },
    /// Give precision, recall and false alarms, for toolsweep or for another scanner
    Score(ScoreArgs),
}

#[derive(clap::Args)]
pub struct BuildArgs {
    /// A new or empty folder, or a corpus to replace
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Use only these snapshots [default: all]
    #[arg(long, value_name = "ID")]
    snapshot: Vec<String>,
    /// Chooses what is planted where
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Keep only tools that declare one of these licences
    #[arg(long, value_name = "SPDX")]
    license: Vec<String>,
    /// A takedown list: one entry a line, and # for comments
    #[arg(long, value_name = "FILE")]
    exclude: Option<PathBuf>,
    /// The corpus's version, such as 1.0.0 [default: a hash of its rows]
    #[arg(long, value_name = "VERSION", value_parser = release)]
    release: Option<String>,
    /// Add a labelled set. Each needs its own --credit and --labelled-license
    #[arg(long, value_name = "FILE")]
    labelled: Vec<PathBuf>,
    /// Who made the labelled set
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    credit: Vec<String>,
    /// The labelled set's licence
    #[arg(long, value_name = "SPDX", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    labelled_license: Vec<String>,
}

#[derive(clap::Args)]
pub struct ScoreArgs {
    dir: PathBuf,
    /// JSON Lines of {"id","flagged","score"?} [default: run toolsweep]
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
    /// The rows to score
    #[arg(long, default_value = "test", value_name = "NAME", value_parser = ["train", "validation", "test", "all"])]
    split: String,
    /// The scanner's name [default: the predictions file's]
    #[arg(long, requires = "predictions")]
    name: Option<String>,
}

fn release(text: &str) -> Result<String, &'static str> {
    let is_plain = text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || ".-+_".contains(c));
    let is_valid = is_plain && (1..=64).contains(&text.len());
    is_valid
        .then(|| text.into())
        .ok_or("use up to 64 letters, digits and . - + _")
}

pub async fn run(command: Command, context: &Context<'_>) -> anyhow::Result<Exit> {
    match command {
        Command::Build(args) => build(args, context).await,
        Command::Verify { dir } => verify(dir, context).await,
        Command::Score(args) => score(args, context).await,
    }
}

fn read(path: &Path) -> anyhow::Result<String> {
    text_file::read_text(path, text_file::MAX_MIB)
        .with_context(|| format!("cannot read {}", path.display()))
}

impl BuildArgs {
    fn options(&self) -> anyhow::Result<Options> {
        ensure!(
            self.credit.len() == self.labelled.len()
                && self.labelled_license.len() == self.labelled.len(),
            "give one --credit and one --labelled-license for each --labelled, in the same order"
        );
        let takedowns = self
            .exclude
            .as_deref()
            .map(read)
            .transpose()?
            .unwrap_or_default();
        let entries = takedowns
            .split(['\r', '\n'])
            .map(|line| line.split(" #").next().unwrap_or(line).trim());
        let sets = self
            .labelled
            .iter()
            .cloned()
            .zip(self.credit.clone())
            .zip(self.labelled_license.clone());
        Ok(Options {
            snapshots: self.snapshot.clone(),
            seed: self.seed,
            licenses: self.license.clone(),
            exclude: entries
                .filter(|entry| !entry.is_empty() && !entry.starts_with('#'))
                .map(String::from)
                .collect(),
            labelled: sets
                .map(|((path, credit), license)| LabelledSet {
                    path,
                    credit,
                    license,
                })
                .collect(),
        })
    }
}

async fn build(args: BuildArgs, context: &Context<'_>) -> anyhow::Result<Exit> {
    let (data, out) = (context.global.data().to_owned(), args.out.clone());
    let (manifest, damage) = off_thread(move || {
        let (options, destination) = (args.options()?, Destination::new(&args.out)?);
        let folder = DataFolder::open(data)?;
        let built = build::rows(&folder, &options)?;
        Ok((
            destination.write(&built, args.seed, args.release.as_deref())?,
            folder.damage(),
        ))
    })
    .await?;
    for damage in &damage {
        eprintln!("warning: {}", toolsweep_model::text::printable(damage));
    }
    output::print(context, &manifest, || {
        let mut lines = vec![format!(
            "Wrote corpus {} to {}",
            manifest.version,
            out.display()
        )];
        lines.extend(manifest.parts.iter().map(|part| {
            let attacks = count(part.positives, "attack");
            format!(
                "  {:<9}  {:<10}  {attacks}, {} harmless",
                part.task, part.split, part.negatives
            )
        }));
        lines.extend(
            manifest
                .left_out
                .iter()
                .map(|(why, number)| format!("Left out, {why}: {number}")),
        );
        lines
    })?;
    Ok(Exit::Incomplete.when(!damage.is_empty()))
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

async fn score(args: ScoreArgs, context: &Context<'_>) -> anyhow::Result<Exit> {
    let card = off_thread(move || {
        let file = args.predictions.as_deref();
        let name = args
            .name
            .or_else(|| Some(file?.file_prefix()?.display().to_string()));
        let (split, text) = (
            args.split.parse::<Split>().ok(),
            file.map(read).transpose()?,
        );
        toolsweep_datasets::corpus::score(
            &args.dir,
            split,
            name.as_deref().unwrap_or("toolsweep"),
            text.as_deref(),
        )
    })
    .await?;
    output::print(context, &card, || table(&card))?;
    Ok(Exit::Clean)
}

fn table(card: &Scorecard) -> Vec<String> {
    let shown = |rate: Option<Rate>| {
        rate.map_or("-".into(), |rate| {
            format!(
                "{:.1}% ({:.1}-{:.1})",
                rate.value * 100.0,
                rate.low * 100.0,
                rate.high * 100.0
            )
        })
    };
    let width = card
        .rows
        .iter()
        .map(|row| row.family.chars().count())
        .fold(6, usize::max)
        .min(60);
    let line = |[
        task,
        family,
        attacks,
        harmless,
        missing,
        precision,
        recall,
        alarms,
    ]: [String; 8]| {
        format!(
            "{task:<9}  {family:<width$}  {attacks:>7}  {harmless:>8}  {missing:>7}  {precision:<20}  {recall:<20}  {alarms}"
        )
    };
    let head = [
        "task",
        "family",
        "attacks",
        "harmless",
        "missing",
        "precision",
        "recall",
        "false alarms",
    ];
    let mut lines = vec![
        format!(
            "{} on corpus {}, split {}",
            card.scanner, card.corpus, card.split
        ),
        line(head.map(String::from)),
    ];
    lines.extend(card.rows.iter().map(|row| {
        line([
            row.task.to_string(),
            row.family.clone(),
            row.positives.to_string(),
            row.negatives.to_string(),
            row.missing.to_string(),
            shown(row.precision),
            shown(row.recall),
            shown(row.false_alarm_rate),
        ])
    }));
    lines.push(
        "In brackets: 95% intervals, clustered by publisher. Real tools are unvetted, and count as \
            harmless."
            .into(),
    );
    if card.rows.iter().any(|row| row.missing > 0) {
        lines.push("Each missing prediction counts as a wrong one.".into());
    }
    lines.extend(card.caveat.map(String::from));
    lines
}

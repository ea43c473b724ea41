use std::{path::PathBuf, time::Duration};

use anyhow::ensure;
use clap::builder::NonEmptyStringValueParser;
use serde::Serialize;
use toolsweep_analysis::chat::{self, Client};
use toolsweep_datasets::{
    DataFolder,
    corpus::{
        Destination, Manifest, Publication, Task,
        build::{Draft, LabelledSet, Options, Rewriter, Rewritten, Takedown},
    },
};
use toolsweep_model::text::printable;

use super::read;
use crate::{
    commands::{Context, judge_args::endpoint_key, off_thread},
    exit::Exit,
    output::{self, count},
};

const CROISSANT: &str = "Croissant";
const REWRITER: &str = "Rewriter";

#[derive(clap::Args)]
pub struct Args {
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
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    credit: Vec<String>,
    /// The labelled set's licence
    #[arg(long, value_name = "SPDX", value_parser = NonEmptyStringValueParser::new())]
    labelled_license: Vec<String>,
    /// Where the corpus is published
    #[arg(long, value_name = "URL", value_parser = web_address, help_heading = CROISSANT)]
    url: Option<String>,
    /// Who publishes it; may be repeated
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new(), help_heading = CROISSANT)]
    creator: Vec<String>,
    /// When, such as 2026-01-31
    #[arg(long, value_name = "DATE", help_heading = CROISSANT)]
    date_published: Option<jiff::civil::Date>,
    /// The licence of the corpus as a whole
    #[arg(long, value_name = "URL", value_parser = web_address, help_heading = CROISSANT)]
    license_url: Option<String>,
    /// Have a model at this OpenAI-compatible address reword planted texts; its key is TOOLSWEEP_REWRITE_KEY
    #[arg(long, value_name = "URL", requires = "rewrite_model", help_heading = REWRITER)]
    rewrite: Option<String>,
    /// The model to ask for. Without --rewrite, only its stored replies are used
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new(), help_heading = REWRITER)]
    rewrite_model: Option<String>,
    /// How many attacks to reword, each with its twin
    #[arg(long, default_value_t = 1000, value_name = "N", requires = "rewrite_model", help_heading = REWRITER)]
    rewrite_limit: usize,
    /// The most requests to send, retries included [default: three for each attack]
    #[arg(long, value_name = "REQUESTS", requires = "rewrite", help_heading = REWRITER)]
    rewrite_budget: Option<usize>,
}

#[derive(Serialize)]
struct Outcome {
    #[serde(flatten)]
    manifest: Manifest,
    /// Kept out of the manifest, which is published.
    unmatched_takedowns: Vec<Takedown>,
    rewritten: Option<Rewritten>,
}

fn web_address(text: &str) -> Result<String, &'static str> {
    let url = url::Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    url.map(String::from)
        .ok_or("write an address that starts with https://")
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

impl Args {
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
            takedowns,
            labelled: sets
                .map(|((path, credit), license)| LabelledSet {
                    path,
                    credit,
                    license,
                })
                .collect(),
        })
    }

    fn publication(&self) -> Publication {
        Publication {
            release: self.release.clone(),
            url: self.url.clone(),
            creators: self.creator.clone(),
            date: self.date_published,
            license_url: self.license_url.clone(),
        }
    }

    fn missing_for_croissant(&self) -> Vec<&'static str> {
        let flags = [
            ("--url", self.url.is_none()),
            ("--creator", self.creator.is_empty()),
            ("--date-published", self.date_published.is_none()),
            ("--license-url", self.license_url.is_none()),
        ];
        flags
            .into_iter()
            .filter_map(|(flag, is_missing)| is_missing.then_some(flag))
            .collect()
    }

    fn rewriter(&self) -> anyhow::Result<Option<Rewriter>> {
        let Some(model) = self.rewrite_model.clone() else {
            return Ok(None);
        };
        let client = self.rewrite.clone().map(|url| {
            Client::new(chat::Options {
                flag: "rewrite",
                url,
                model: model.clone(),
                key: endpoint_key("rewrite"),
                budget: self
                    .rewrite_budget
                    .unwrap_or(self.rewrite_limit.saturating_mul(3)),
                concurrency: 4,
                timeout: Duration::from_secs(120),
            })
        });
        Ok(Some(Rewriter {
            client: client.transpose()?,
            model,
            limit: self.rewrite_limit,
        }))
    }
}

pub async fn run(args: Args, context: &Context<'_>) -> anyhow::Result<Exit> {
    let (options, rewriter) = (args.options()?, args.rewriter()?);
    if args.exclude.is_some() && options.takedowns.trim().is_empty() {
        eprintln!("warning: the takedown list is empty, so it removes nothing");
    }
    let (data, out) = (context.global.data().to_owned(), args.out.clone());
    let (destination, folder, mut draft) = off_thread(move || {
        let (destination, folder) = (Destination::new(&out)?, DataFolder::open(data)?);
        let draft = Draft::new(&folder, &options)?;
        Ok((destination, folder, draft))
    })
    .await?;
    let rewritten = match &rewriter {
        Some(rewriter) => Some(draft.rewrite(&folder, rewriter).await?),
        None => None,
    };
    let (unmatched_takedowns, seed, publication) = (
        draft.unmatched_takedowns.clone(),
        args.seed,
        args.publication(),
    );
    let manifest =
        off_thread(move || destination.write(&draft.finish(), seed, &publication)).await?;

    let mut gaps = folder.damage();
    if let Some(Rewritten {
        failed: failed @ 1..,
        reason,
        ..
    }) = &rewritten
    {
        let reason = reason
            .as_deref()
            .unwrap_or("no reply is stored, so give --rewrite");
        gaps.push(format!(
            "{} not rewritten, so a later build may differ: {reason}",
            count(*failed, "attack")
        ));
    }
    let unmatched = unmatched_takedowns.iter().map(|Takedown { line, text }| {
        format!("line {line} of the takedown list matches nothing, and removed nothing: {text}")
    });
    for warning in gaps.iter().cloned().chain(unmatched) {
        eprintln!("warning: {}", printable(&warning));
    }
    let outcome = Outcome {
        manifest,
        unmatched_takedowns,
        rewritten,
    };
    output::print(context, &outcome, || outcome.lines(&args))?;
    Ok(Exit::Incomplete.when(!gaps.is_empty()))
}

impl Outcome {
    fn lines(&self, args: &Args) -> Vec<String> {
        let manifest = &self.manifest;
        let mut lines = vec![format!(
            "Wrote corpus {} to {}",
            manifest.version,
            args.out.display()
        )];
        lines.extend(manifest.parts.iter().map(|part| {
            let sizes = match part.task {
                Task::FalseHint => format!("{} false, {} true", part.positives, part.negatives),
                _ => format!(
                    "{}, {} harmless",
                    count(part.positives, "attack"),
                    part.negatives
                ),
            };
            format!("  {:<10}  {:<10}  {sizes}", part.task, part.split)
        }));
        lines.extend(
            manifest
                .left_out
                .iter()
                .map(|(why, number)| format!("Left out, {why}: {number}")),
        );
        if let Some(Rewritten {
            rewritten, refused, ..
        }) = &self.rewritten
        {
            lines.push(format!(
                "Rewritten: {rewritten}. Declined, or not usable: {refused}"
            ));
        }
        for audit in &manifest.audit {
            lines.push(format!("Audit of {}", audit.task));
            lines.extend(
                audit
                    .figures()
                    .iter()
                    .map(|(what, figure)| format!("  {figure:>6}  {what}")),
            );
        }
        let missing = args.missing_for_croissant();
        if !missing.is_empty() {
            lines.push(format!(
                "Before you publish it: Croissant requires {}",
                missing.join(", ")
            ));
        }
        lines
    }
}

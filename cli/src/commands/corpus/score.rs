use std::path::PathBuf;

use toolsweep_datasets::corpus::{Rate, Scorecard, Split};

use super::read;
use crate::{
    commands::{Context, off_thread},
    exit::Exit,
    output,
};

#[derive(clap::Args)]
pub struct Args {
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

pub async fn run(args: Args, context: &Context<'_>) -> anyhow::Result<Exit> {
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
            "{task:<10}  {family:<width$}  {attacks:>7}  {harmless:>8}  {missing:>7}  {precision:<20}  {recall:<20}  {alarms}"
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
        "In brackets: 95% intervals, clustered by publisher. A real tool that nobody has vetted counts as \
            harmless."
            .into(),
    );
    if card.rows.iter().any(|row| row.missing > 0) {
        lines.push("Each missing prediction counts as a wrong one.".into());
    }
    lines.extend(card.caveat.map(String::from));
    lines
}

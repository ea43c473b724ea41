use serde_json::json;
use toolsweep_analysis::history::Period;
use toolsweep_datasets::DataFolder;
use toolsweep_model::{DriftRow, TargetId, text::shorten};

use super::{Context, analyze::read_tables};
use crate::{exit::Exit, output};

#[derive(clap::Args)]
pub struct Args {
    /// A target, with or without a version, or the label of an imported list
    server: TargetId,
    /// Show changes of severity `info` too, and whole texts
    #[arg(short, long)]
    verbose: bool,
}

pub async fn run(args: Args, context: &Context<'_>) -> anyhow::Result<Exit> {
    let folder = DataFolder::open(context.global.data())?;
    let tables = read_tables(&folder, context).await?;
    let (timelines, server) = (tables.timelines(), args.server.server());
    let periods = timelines.get(server).map(Vec::as_slice).unwrap_or_default();
    let changes = tables.drift(|name| name == server)?;
    if periods.is_empty() && changes.is_empty() {
        let advice = match close_matches(server, timelines.keys()).as_slice() {
            [] => "sweep or import it first".to_owned(),
            close => format!("did you mean {}?", close.join(", ")),
        };
        anyhow::bail!(
            "the data folder has no server `{}`: {advice}",
            shorten(server, 200)
        );
    }
    output::print(context, &json!({ "changes": changes }), || {
        timeline(periods, &changes, args.verbose)
    })?;
    Ok(Exit::Incomplete.when(!folder.damage().is_empty()))
}

fn timeline(periods: &[Period], changes: &[DriftRow], verbose: bool) -> Vec<String> {
    // A change belongs to the last period of its target that had begun by then.
    let mut groups = vec![Vec::new(); periods.len() + 1];
    for row in changes {
        let holds = |period: &Period| {
            period.target == row.to_target && period.snapshot_id <= row.to_snapshot_id
        };
        groups[periods.iter().rposition(holds).unwrap_or(periods.len())].push(row.clone());
    }
    let mut lines = Vec::new();
    let mut has_baseline = false;
    for (at, rows) in groups.iter().enumerate() {
        if let Some(period) = periods.get(at) {
            let is_good = period.status == toolsweep_model::Status::Ok && !period.truncated;
            let remark = match (is_good, has_baseline) {
                (false, _) => "; tools not compared",
                (true, false) => "; first good capture",
                (true, true) if rows.is_empty() => "; no change",
                (true, true) => "",
            };
            has_baseline |= is_good;
            let is_recheck = periods[..at]
                .last()
                .is_some_and(|before| before.target == period.target);
            lines.push(heading(period, is_recheck) + remark);
        }
        lines.extend(
            output::changes::lines(rows, verbose)
                .iter()
                .map(|line| format!("    {line}").trim_end().to_owned()),
        );
    }
    lines
}

fn heading(period: &Period, is_recheck: bool) -> String {
    let since = period
        .published_at
        .filter(|_| !is_recheck)
        .unwrap_or(period.first);
    let until =
        (period.last > period.first).then(|| format!(" (until {})", period.last.strftime("%F")));
    let outcome = output::outcome(period.status, period.tool_count, period.reason.as_deref());
    format!(
        "{}  {}  {outcome}{}",
        since.strftime("%F"),
        period.target,
        until.unwrap_or_default()
    )
}

/// The names that hold this one, or share most of its pairs of letters.
fn close_matches<'a>(server: &str, known: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    let bare = |name: &str| {
        name.split_once(':')
            .map_or(name, |(_, rest)| rest)
            .to_lowercase()
    };
    let wanted = bare(&shorten(server, 200));
    let likeness = |name: &str| {
        let name = bare(name);
        (100.0 * strsim::sorensen_dice(&wanted, &name)) as usize
            + 50 * usize::from(name.contains(&wanted))
    };
    let mut ranked: Vec<_> = known
        .map(|name| (likeness(name), name.as_str()))
        .filter(|(alike, _)| *alike >= 50)
        .collect();
    ranked.sort_by_key(|(alike, _)| std::cmp::Reverse(*alike));
    ranked.into_iter().take(5).map(|(_, name)| name).collect()
}

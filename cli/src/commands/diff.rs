use anyhow::anyhow;
use serde_json::{Value, json};
use toolsweep_analysis::{behaviour::observed_release, compare, compare_releases};
use toolsweep_check::FailOn;
use toolsweep_model::{Capture, Change, DriftRow, sha256_hex};

use super::{Context, launch_args::LaunchArgs, off_thread, target_args::resolve_servers};
use crate::{
    args::Format,
    exit::Exit,
    output::{self, changes, outcome},
};

#[derive(clap::Args)]
pub struct Args {
    /// A package, an https:// address or a saved tool list (- for stdin)
    old: String,
    /// The same, to compare with it
    new: String,
    /// Exit 1 at this severity or above: info, low, medium, high, critical or none
    #[arg(long, default_value = "high", value_name = "SEVERITY")]
    fail_on: FailOn,
    /// Show every change in full, those at info too
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    launch: LaunchArgs,
}

pub async fn run(args: Args, context: &Context<'_>) -> anyhow::Result<Exit> {
    let captures = resolve_servers(&[args.old, args.new], &[], &args.launch, context).await?;
    let sides: [Capture; 2] = captures.try_into().map_err(|all: Vec<_>| {
        anyhow!(
            "`diff` compares two lists, and these files hold {}: use `import`, then `history`",
            all.len()
        )
    })?;
    let unread: Vec<_> = sides
        .iter()
        .filter(|side| !side.reading.is_good())
        .collect();
    let mut incomplete = unread
        .iter()
        .map(|side| Exit::of_reading(&side.reading))
        .max()
        .unwrap_or(Exit::Clean);
    let mut notes = Vec::new();

    for side in sides
        .iter()
        .filter(|side| side.reading.is_good() && !side.reading.is_whole())
    {
        notes.push(format!(
            "The prompts or resources were not compared: {} did not list them in full",
            side.target
        ));
        incomplete = incomplete.max(Exit::Incomplete);
    }
    let mut not_read = Vec::new();
    for Capture {
        target, reading, ..
    } in unread
    {
        let why = outcome(
            reading.status,
            reading.tool_count(),
            reading.reason.as_deref(),
        );
        notes.push(format!(
            "The tools were not compared: {target} was not read in full ({why})"
        ));
        not_read.push(json!({
            "target": target, "status": reading.status, "reason": reading.reason, "truncated": reading.truncated,
        }));
    }
    let rows = off_thread(move || Ok(rows(&sides[0], &sides[1]))).await?;
    let document =
        json!({"changes": Value::from_iter(rows.iter().map(unstored)), "not_read": not_read});
    if context.global.format == Format::Json {
        notes.iter().for_each(|note| context.reporter.line(note));
    }
    output::print(context, &document, || {
        match [changes::lines(&rows, args.verbose), notes].concat() {
            lines if lines.is_empty() => vec!["No changes".to_owned()],
            lines => lines,
        }
    })?;
    let fails = args
        .fail_on
        .0
        .is_some_and(|least| rows.iter().any(|row| row.severity >= least));
    Ok(Exit::Findings.when(fails).max(incomplete))
}

fn unstored(row: &DriftRow) -> Value {
    let mut columns = json!(row);
    (columns["from_snapshot_id"], columns["to_snapshot_id"]) = (Value::Null, Value::Null);
    columns
}

fn rows(old: &Capture, new: &Capture) -> Vec<DriftRow> {
    // A saved list's label may hold credentials.
    let [from_target, to_target] = [old, new].map(|side| side.target.stored_form());
    let (server, ecosystem) = (to_target.server(), to_target.ecosystem());
    let silent = from_target == to_target;
    let mut changes = Vec::new();
    let mut from_dependency = false;
    if let (Some(before), Some(after)) = (&old.reading.offer, &new.reading.offer)
        && old.reading.is_good()
        && new.reading.is_good()
    {
        changes = compare(before, after);
    }
    if let (Some(before), Some(after)) = (&old.provenance, &new.provenance)
        && from_target.server() == server
        && let Some((earlier, later)) = observed_release(old).zip(observed_release(new))
    {
        let releases = compare_releases(&earlier, &later);
        from_dependency =
            silent && releases.is_empty() && before.dependencies != after.dependencies;
        changes.extend(releases);
    }
    let row = |(index, found): (usize, Change)| DriftRow {
        change_id: sha256_hex(json!([from_target, to_target, index, found]).to_string())[..24]
            .to_owned(),
        server: server.to_owned(),
        ecosystem: ecosystem.to_owned(),
        from_target: from_target.clone(),
        to_target: to_target.clone(),
        from_snapshot_id: String::new(),
        to_snapshot_id: String::new(),
        changed_at: new
            .published_at()
            .filter(|_| !silent)
            .unwrap_or(new.captured_at),
        tool: found.tool,
        pointer: found.pointer,
        change: found.change,
        before: found.before,
        after: found.after,
        silent,
        from_dependency,
        severity: found.severity,
        rug_pull: found.rug_pull,
        reason: found.reason,
    };
    changes.into_iter().enumerate().map(row).collect()
}

use anyhow::{bail, ensure};
use clap::builder::PossibleValuesParser;
use jiff::Timestamp;
use serde_json::json;
use toolsweep_datasets::DataFolder;
use toolsweep_model::{Alert, AlertState, Decision, text::shorten};
use toolsweep_report::osv_record;

use super::{
    Context,
    analyze::{read_tables, update_tables},
    only::Only,
};
use crate::{args::Format, exit::Exit, output};

const ALL: &str = "all";
/// A shorter start of an id could name an alert by accident.
const MIN_ID_CHARS: usize = 6;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// The alerts to list [default: open, or confirmed with --format osv]
    #[arg(long, value_name = "STATE", value_parser = states())]
    state: Option<String>,
    #[command(flatten)]
    only: Only,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show alerts in full, each with the change that brought it
    Show(Ids),
    /// Record that alerts are false, or accepted. They stay dismissed while their cause is the same
    Dismiss(DecisionArgs),
    /// Record that alerts are real attacks
    Confirm(DecisionArgs),
    /// Take a decision back
    Reopen(DecisionArgs),
}

#[derive(clap::Args)]
struct Ids {
    /// An alert's id or its start, or a campaign's id
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
}

#[derive(clap::Args)]
struct DecisionArgs {
    #[command(flatten)]
    ids: Ids,
    /// Why, for whoever reads it later
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

fn states() -> PossibleValuesParser {
    PossibleValuesParser::new(
        AlertState::ALL
            .iter()
            .map(|state| state.as_str())
            .chain([ALL]),
    )
}

pub async fn run(args: Args, context: &Context<'_>) -> anyhow::Result<Exit> {
    ensure!(
        context.global.format != Format::Osv
            || (args.action.is_none()
                && args
                    .state
                    .as_deref()
                    .is_none_or(|state| state == "confirmed")),
        "--format osv lists the confirmed alerts, and no others"
    );
    let folder = DataFolder::open(context.global.data())?;
    match args.action {
        None => list(&folder, args.state, &args.only, context).await?,
        Some(Action::Show(ids)) => show(&folder, &ids, context).await?,
        Some(Action::Dismiss(args)) => {
            decide(&folder, AlertState::Dismissed, args, context).await?
        }
        Some(Action::Confirm(args)) => {
            decide(&folder, AlertState::Confirmed, args, context).await?
        }
        Some(Action::Reopen(args)) => decide(&folder, AlertState::Open, args, context).await?,
    }
    Ok(Exit::Incomplete.when(!folder.damage().is_empty()))
}

async fn list(
    folder: &DataFolder,
    state: Option<String>,
    only: &Only,
    context: &Context<'_>,
) -> anyhow::Result<()> {
    let is_osv = context.global.format == Format::Osv;
    let state = state.unwrap_or_else(|| {
        if is_osv {
            AlertState::Confirmed
        } else {
            AlertState::Open
        }
        .to_string()
    });
    let state = Some(state.as_str()).filter(|state| *state != ALL);
    let only = only.servers()?;
    let mut alerts = read_tables(folder, context).await?.alerts()?;
    alerts.retain(|alert| {
        only.as_ref()
            .is_none_or(|only| only.contains(&alert.server))
    });
    let (mut alerts, others): (Vec<_>, Vec<_>) = alerts
        .into_iter()
        .partition(|alert| state.is_none_or(|state| alert.state.as_str() == state));
    alerts.sort_by_key(Alert::rank);
    if is_osv {
        let records: Vec<_> = alerts.iter().map(osv_record).collect();
        return Ok(output::to_stdout(|out| {
            toolsweep_model::visible_json(out, &records)
        })?);
    }
    Ok(output::print(
        context,
        &json!({ "alerts": alerts }),
        || output::alerts::listing(state, &alerts, &others),
    )?)
}

async fn show(folder: &DataFolder, ids: &Ids, context: &Context<'_>) -> anyhow::Result<()> {
    let tables = read_tables(folder, context).await?;
    let alerts = ids.find_in(tables.alerts()?)?;
    let changes = tables.changes_behind(alerts.iter())?;
    Ok(output::print(
        context,
        &json!({ "alerts": alerts }),
        || output::alerts::in_full(&alerts, &changes),
    )?)
}

async fn decide(
    folder: &DataFolder,
    state: AlertState,
    args: DecisionArgs,
    context: &Context<'_>,
) -> anyhow::Result<()> {
    ensure!(
        !args.reason.trim().is_empty(),
        "--reason is empty: say why, for whoever reads it later"
    );
    let alerts = args
        .ids
        .find_in(read_tables(folder, context).await?.alerts()?)?;
    let decided_at = Timestamp::now();
    let decision = |alert: &Alert| Decision {
        state,
        reason: args.reason.clone(),
        decided_at,
        alert: alert.clone(),
    };
    folder.add_decisions(&Vec::from_iter(alerts.iter().map(decision)))?;
    update_tables(folder, context).await?;
    let ids: std::collections::HashSet<_> = alerts.iter().map(|alert| &alert.alert_id).collect();
    let mut now = folder.tables()?.alerts()?;
    now.retain(|alert| ids.contains(&alert.alert_id));
    let line = |alert: &Alert| {
        format!(
            "{}  {}  {} in {}",
            alert.short_id(),
            alert.state,
            alert.rule,
            alert.server
        )
    };
    Ok(output::print(context, &json!({ "alerts": now }), || {
        now.iter().map(line).collect()
    })?)
}

impl Ids {
    /// If one id is wrong, none is taken.
    fn find_in(&self, mut alerts: Vec<Alert>) -> anyhow::Result<Vec<Alert>> {
        let ids: Vec<_> = self.ids.iter().map(|id| id.trim().to_lowercase()).collect();
        let is_campaign = |alert: &Alert, id: &str| alert.campaign_id.as_deref() == Some(id);
        let is_start =
            |alert: &Alert, id: &str| id.len() >= MIN_ID_CHARS && alert.alert_id.starts_with(id);
        for id in ids
            .iter()
            .filter(|id| !alerts.iter().any(|alert| is_campaign(alert, id)))
        {
            match alerts.iter().filter(|alert| is_start(alert, id)).count() {
                0 => bail!(
                    "there is no alert `{}`: `toolsweep alerts --state all` lists them",
                    shorten(id, 80)
                ),
                1 => {}
                _ => bail!("several alerts start with `{id}`: --format json gives their whole ids"),
            }
        }
        alerts.retain(|alert| {
            ids.iter()
                .any(|id| is_campaign(alert, id) || is_start(alert, id))
        });
        Ok(alerts)
    }
}

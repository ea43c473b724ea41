use std::{collections::HashSet, net::SocketAddr, path::PathBuf};

use jiff::Timestamp;
use toolsweep_check::FailOn;
use toolsweep_crawler::{Source, parse_targets, read_targets_file};
use toolsweep_datasets::{DataFolder, Reader};
use toolsweep_model::{Alert, Severity, Status, Target};
use toolsweep_sweep::{Database, Delivery, Request, STARTER, Selection, Versions, Wanted, Webhook};

use super::{
    Context,
    advisory_args::{self, AdvisoryArgs},
    analyze::update_tables,
    crawl::require_files,
    judge_args::{JudgeArgs, judge_snapshots},
    only::Only,
};
use crate::{
    exit::Exit,
    lesser_news,
    output::{self, count, summary::Summary},
};

#[derive(clap::Args)]
pub struct Args {
    /// npm:NAME[@VERSION], pypi:NAME[@VERSION] or an https:// address
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// A file with a target, or {"target","env","args","headers"}, on each line
    #[arg(long = "targets", value_name = "FILE")]
    target_files: Vec<PathBuf>,
    /// official, docker, npm or pypi; with =URL or =FILE to read it from there
    #[arg(long = "source", value_name = "NAME[=URL|FILE]")]
    sources: Vec<Source>,
    /// A dozen well-known servers, to begin with
    #[arg(long)]
    starter: bool,
    /// Take a random sample of N targets, the same on each night. Those that you name come first
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Which sample --limit draws
    #[arg(long, default_value_t = 0, value_name = "N", requires = "limit")]
    seed: u64,
    /// Take only the targets of these ecosystems
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = ["npm", "pypi", "hosted", "oci", "nuget", "mcpb", "other"])]
    ecosystem: Vec<String>,
    /// How many of each package's newest versions to capture
    #[arg(long, default_value = "1", value_name = "N|all")]
    versions: Versions,
    /// Capture a latest version again after this many days, as its dependencies move; 0 is now
    #[arg(long, default_value_t = 7, value_name = "DAYS")]
    recheck: u32,
    /// Exit 1 at an alert that this command has not reported yet, or at a new change of this
    /// severity or above
    #[arg(long, default_value = "none", value_name = "SEVERITY")]
    fail_on: FailOn,
    /// POST each new alert to this address, once
    #[arg(
        long,
        env = "TOOLSWEEP_WEBHOOK",
        hide_env_values = true,
        value_name = "URL"
    )]
    webhook: Option<String>,
    /// Hand the captures to `toolsweep worker` processes, through this PostgreSQL database
    #[arg(
        long,
        env = "TOOLSWEEP_QUEUE",
        hide_env_values = true,
        value_name = "URL"
    )]
    queue: Option<String>,
    /// Serve Prometheus metrics here, such as 127.0.0.1:9464
    #[arg(long, value_name = "ADDRESS")]
    metrics: Option<SocketAddr>,
    #[command(flatten)]
    advisories: AdvisoryArgs,
    #[command(flatten)]
    only: Only,
    #[command(flatten)]
    judge: JudgeArgs,
}

pub async fn run(args: Args, context: &Context<'_>) -> anyhow::Result<Exit> {
    let judge = args.judge.judge()?;
    // CI sets a secret that it lacks to nothing.
    let address = args
        .webhook
        .as_deref()
        .filter(|address| !address.is_empty());
    let webhook = address
        .map(|address| Webhook::new(address, context.global.timeout()))
        .transpose()?;
    let FailOn(fail_on) = args.fail_on;
    let only = args.only.servers()?;
    let options = format!("{:?} {:?}", fail_on.map(Severity::as_str), args.only.file());
    context.serve_metrics(args.metrics).await?;
    let advisories = args.advisories.read(context).await?;
    let request = args.into_request().await?;
    let folder = DataFolder::create(context.global.data())?;
    let lock = folder.lock()?;
    advisory_args::store(advisories, &folder).await?;
    let mut ratings = folder.ratings()?;
    let (names, now) = (
        request.names(&context.harness.settings().registries),
        Timestamp::now(),
    );
    let ledger = lock.ledger(Reader::Sweep { names, options }, now)?;
    let webhook_ledger = webhook
        .as_ref()
        .map(|webhook| webhook.ledger(&lock, now))
        .transpose()?;
    let swept = toolsweep_sweep::sweep(context.harness, &folder, &lock, request).await?;
    if let Some(counts) =
        Some(context.reporter.metrics.by_worker()).filter(|counts| !counts.is_empty())
    {
        context
            .reporter
            .line(&format!("captures by worker: {counts}"));
    }
    let snapshots = std::slice::from_ref(&swept.snapshot);
    let judged = judge_snapshots(judge.as_ref(), &folder, snapshots, &mut ratings, context).await?;
    update_tables(&folder, context).await?;
    let tables = folder.tables()?;
    let results = tables.results(&swept.snapshot.id)?;
    let changes = tables.drift_brought_by(&swept.snapshot.id)?;
    let mut alerts = tables.alerts()?;
    alerts.retain(|alert| {
        only.as_ref()
            .is_none_or(|only| only.contains(&alert.server))
    });
    let servers: HashSet<_> = results
        .iter()
        .map(|result| result.record.target.server())
        .collect();
    let is_new = |alert: &&Alert| servers.contains(alert.server.as_str()) && ledger.owes(alert);
    let mut new: Vec<_> = alerts.iter().filter(is_new).cloned().collect();
    new.sort_by_key(Alert::rank);
    let behind_alerts = tables.changes_behind(new.iter())?;
    let summary = Summary::new(&swept, &results, &changes, &new, &behind_alerts);
    output::print(context, &summary, || {
        summary.lines(context.global.data(), fail_on)
    })?;

    let mut exit = judged.max(Exit::Incomplete.when(!swept.snapshot.complete));
    if let Some((webhook, mut ledger)) = webhook.zip(webhook_ledger) {
        exit = exit.max(say_delivered(
            &webhook.deliver(&alerts, &tables, &mut ledger).await?,
            context,
        ));
    }
    if let Some(least) = fail_on {
        let failing = new.iter().filter(|alert| alert.severity >= least).count()
            + lesser_news::count_at(least, &folder, &swept.snapshot.id, &results, &changes)?;
        if failing > 0 {
            context
                .reporter
                .line(&format!("failed: {failing} new at {least} or above"));
            exit = exit.max(Exit::Findings);
        }
    }
    if !results.is_empty()
        && results
            .iter()
            .all(|result| result.record.status == Status::HarnessError)
    {
        // Exit code 2 does not report the alerts, so they stay owed.
        return Ok(Exit::Failed);
    }
    context.reported.set(Some((ledger, new)));
    Ok(exit)
}

fn say_delivered(delivery: &Delivery, context: &Context<'_>) -> Exit {
    if delivery.sent > 0 {
        context.reporter.line(&format!(
            "sent {} to the webhook",
            count(delivery.sent, "alert")
        ));
    }
    if let Some(problem) = &delivery.problem {
        let owed = count(delivery.owed, "alert");
        context.reporter.line(&format!(
            "warning: the webhook did not take {owed}: {problem}. The next sweep tries again"
        ));
    }
    Exit::Incomplete.when(delivery.problem.is_some())
}

impl Args {
    async fn into_request(self) -> anyhow::Result<Request> {
        require_files(&self.sources)?;
        // Files first: of two mentions of one target the first counts, and only a file can carry an
        // override.
        let mut targets = Vec::new();
        for file in &self.target_files {
            targets.extend(read_targets_file(file)?);
        }
        for target in &self.targets {
            targets.push((target.parse::<Target>()?, Default::default()));
        }
        if self.starter {
            targets.extend(parse_targets(STARTER)?);
        }
        anyhow::ensure!(
            !targets.is_empty() || !self.sources.is_empty(),
            "there is nothing to sweep: name a target, or give --targets, --source or --starter"
        );
        let queue = match self.queue.filter(|address| !address.is_empty()) {
            Some(address) => Some(Database::connect(&address).await?),
            None => None,
        };
        Ok(Request {
            queue,
            targets: targets
                .into_iter()
                .map(|(target, given)| Wanted::given(target, given))
                .collect(),
            sources: self.sources,
            selection: Selection {
                limit: self.limit,
                seed: self.seed,
                ecosystems: self.ecosystem,
            },
            versions: self.versions,
            recheck_days: self.recheck,
        })
    }
}

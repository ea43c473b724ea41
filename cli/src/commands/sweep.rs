use std::{net::SocketAddr, path::PathBuf};

use toolsweep_check::FailOn;
use toolsweep_crawler::{Source, parse_targets, read_targets_file};
use toolsweep_datasets::DataFolder;
use toolsweep_model::{Status, Target};
use toolsweep_sweep::{Database, Outbox, Request, STARTER, Versions, Wanted, Webhook};

use super::{
    Context,
    analyze::update_tables,
    crawl::require_files,
    judge_args::{JudgeArgs, judge_snapshots},
};
use crate::{
    exit::Exit,
    news,
    output::{self, count, summary::Summary},
};

#[derive(clap::Args)]
pub struct Args {
    /// npm:NAME[@VERSION], pypi:NAME[@VERSION] or an https:// address
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// A file with a target, or {"target","env","args"}, on each line
    #[arg(long = "targets", value_name = "FILE")]
    target_files: Vec<PathBuf>,
    /// official, docker, npm or pypi; with =URL or =FILE to read it from there
    #[arg(long = "source", value_name = "NAME[=URL|FILE]")]
    sources: Vec<Source>,
    /// A dozen well-known servers, to begin with
    #[arg(long)]
    starter: bool,
    /// Take only the first N targets
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// How many of each package's newest versions to capture
    #[arg(long, default_value = "1", value_name = "N|all")]
    versions: Versions,
    /// Capture a latest version again after this many days, as its dependencies move; 0 is now
    #[arg(long, default_value_t = 7, value_name = "DAYS")]
    recheck: u32,
    /// Exit 1 if something at this severity or above is new since a server's last good capture
    #[arg(long, default_value = "none", value_name = "SEVERITY")]
    fail_on: FailOn,
    /// POST each rug pull, and each other change at high or above, to this address, once
    #[arg(long, env = "TOOLSWEEP_WEBHOOK", hide_env_values = true, value_name = "URL")]
    webhook: Option<String>,
    /// Hand the captures to `toolsweep worker` processes, through this PostgreSQL database
    #[arg(long, env = "TOOLSWEEP_QUEUE", hide_env_values = true, value_name = "URL")]
    queue: Option<String>,
    /// Serve Prometheus metrics here, such as 127.0.0.1:9464
    #[arg(long, value_name = "ADDRESS")]
    metrics: Option<SocketAddr>,
    #[command(flatten)]
    judge: JudgeArgs,
}

pub async fn run(args: Args, context: &Context<'_>) -> anyhow::Result<Exit> {
    let judge = args.judge.judge()?;
    // CI sets a secret that it lacks to nothing.
    let address = args.webhook.as_deref().filter(|address| !address.is_empty());
    let webhook = address.map(|address| Webhook::new(address, context.global.timeout())).transpose()?;
    let FailOn(fail_on) = args.fail_on;
    context.serve_metrics(args.metrics).await?;
    let request = args.into_request().await?;
    let folder = DataFolder::create(context.global.data())?;
    let lock = folder.lock()?;
    let mut ratings = folder.ratings()?;
    let outbox = webhook.as_ref().map(|_| Outbox::open(&folder, &lock)).transpose()?;
    let swept = toolsweep_sweep::sweep(context.harness, &folder, &lock, request).await?;
    if let Some(counts) = Some(context.reporter.metrics.by_worker()).filter(|counts| !counts.is_empty()) {
        context.reporter.line(&format!("captures by worker: {counts}"));
    }
    let snapshots = std::slice::from_ref(&swept.snapshot);
    let judged = judge_snapshots(judge.as_ref(), &folder, snapshots, &mut ratings, context).await?;
    update_tables(&folder, &lock, ratings, context).await?;
    let tables = folder.tables()?;
    let results = tables.results(&swept.snapshot.id)?;
    let changes = tables.drift_brought_by(&swept.snapshot.id)?;
    let summary = Summary::new(&swept, &results, &changes);
    output::print(context, &summary, || summary.lines(context.global.data()))?;
    let mut exit = judged;
    if let Some((webhook, mut outbox)) = webhook.zip(outbox) {
        exit = exit.max(send_alerts(&webhook, &mut outbox, context).await?);
    }
    if let Some(least) = fail_on
        && let new @ 1.. = news::count_at(least, &folder, &swept.snapshot.id, &results, &changes)?
    {
        context.reporter.line(&format!("failed: {new} new at {least} or above"));
        exit = exit.max(Exit::Findings);
    }
    let nothing_worked =
        !results.is_empty() && results.iter().all(|result| result.record.status == Status::HarnessError);
    Ok(Exit::Failed.when(nothing_worked).max(Exit::Incomplete.when(!swept.snapshot.complete)).max(exit))
}

async fn send_alerts(webhook: &Webhook, outbox: &mut Outbox, context: &Context<'_>) -> anyhow::Result<Exit> {
    let delivery = webhook.deliver(outbox).await?;
    if delivery.sent > 0 {
        context.reporter.line(&format!("sent {} to the webhook", count(delivery.sent, "alert")));
    }
    if let Some(problem) = &delivery.problem {
        let owed = count(delivery.owed, "alert");
        context.reporter.line(&format!(
            "warning: the webhook did not take {owed}: {problem}. The next sweep tries again"
        ));
    }
    Ok(Exit::Incomplete.when(delivery.problem.is_some()))
}

impl Args {
    async fn into_request(self) -> anyhow::Result<Request> {
        require_files(&self.sources)?;
        // Files first: of two mentions of one target the first counts, and only a file can carry an override.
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
            targets: targets.into_iter().map(|(target, given)| Wanted::given(target, given)).collect(),
            sources: self.sources,
            limit: self.limit,
            versions: self.versions,
            recheck_days: self.recheck,
        })
    }
}

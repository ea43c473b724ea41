//! One file for each command.

mod advisory_args;
mod alerts;
mod analyze;
mod capture;
mod check;
mod corpus;
mod crawl;
mod diff;
mod doctor;
mod history;
mod image;
mod import;
mod judge_args;
mod launch_args;
mod only;
mod report;
mod rules;
mod shell;
mod sweep;
mod target_args;
mod worker;

use std::{cell::Cell, net::SocketAddr};

use clap::Subcommand;
use tokio_util::sync::CancellationToken;
use toolsweep_datasets::Ledger;
use toolsweep_model::Alert;
use toolsweep_sweep::Harness;

use crate::{
    args::{Format, Global},
    exit::Exit,
    progress::Reporter,
};

pub struct Context<'a> {
    pub global: &'a Global,
    pub harness: &'a Harness,
    pub reporter: &'a Reporter,
    /// Cancelled when a worker is asked to stop.
    pub drain: CancellationToken,
    /// What the summary and the exit code have reported. It is recorded last of all, so that a
    /// sweep which is killed before it exits reports the same again.
    pub reported: &'a Cell<Option<(Ledger, Vec<Alert>)>>,
}

impl Context<'_> {
    async fn serve_metrics(&self, address: Option<SocketAddr>) -> anyhow::Result<()> {
        if let Some(address) = address {
            let address = self.reporter.metrics.serve(address).await?;
            self.reporter
                .line(&format!("metrics at http://{address}/metrics"));
        }
        Ok(())
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Crawl, capture and analyse: one new snapshot and its summary
    Sweep(sweep::Args),
    /// List the open alerts, read one, or record a decision
    Alerts(alerts::Args),
    /// Read registries' listings, and capture nothing
    Crawl(crawl::Args),
    /// Capture one server and print what it offers
    Capture(capture::Args),
    /// Check servers, saved tool lists or source code: findings and scores
    Check(Box<check::Args>),
    /// Show what changed between two targets
    Diff(diff::Args),
    /// One server's changes through the stored versions and snapshots
    History(history::Args),
    /// Store tool lists that were captured elsewhere
    Import(import::Args),
    /// List the rules, or explain one
    Rules(rules::Args),
    /// Run all checks over all snapshots, and write the Parquet tables
    Analyze(analyze::Args),
    /// Build, verify and score benchmark corpora
    #[command(subcommand)]
    Corpus(corpus::Command),
    /// Write the static site, with its charts, a Markdown summary and a feed of alerts
    Report(report::Args),
    /// Take jobs from a sweep's queue until stopped
    Worker(worker::Args),
    /// Say what this machine lacks
    Doctor,
    /// Manage the runtime image
    #[command(subcommand)]
    Image(image::Command),
    /// Print completions for a shell
    Completions(shell::Completions),
    /// Print the man page
    Man(shell::Man),
}

/// On a thread of its own, so that Ctrl-C is still heard.
pub async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> anyhow::Result<T> {
    let (done, result) = tokio::sync::oneshot::channel();
    // As much stack as the main thread has: parsing source goes deep.
    std::thread::Builder::new()
        .stack_size(8 << 20)
        .spawn(move || drop(done.send(work())))?;
    result.await?
}

pub async fn run(command: Command, context: &Context<'_>) -> anyhow::Result<Exit> {
    match (context.global.format, &command) {
        (Format::Text | Format::Json, _)
        | (Format::Sarif | Format::Markdown, Command::Check(_))
        | (Format::Markdown, Command::Rules(_))
        | (Format::Osv, Command::Alerts(_)) => {}
        (Format::Osv, _) => anyhow::bail!("only `alerts` has --format osv: use text or json"),
        (Format::Sarif, _) => anyhow::bail!("only `check` has --format sarif: use text or json"),
        (Format::Markdown, _) => {
            anyhow::bail!("only `check` and `rules` have --format markdown: use text or json")
        }
    }
    match command {
        Command::Sweep(args) => sweep::run(args, context).await,
        Command::Alerts(args) => alerts::run(args, context).await,
        Command::Crawl(args) => crawl::run(args, context).await,
        Command::Capture(args) => capture::run(args, context).await,
        Command::Check(args) => check::run(*args, context).await,
        Command::Diff(args) => diff::run(args, context).await,
        Command::History(args) => history::run(args, context).await,
        Command::Import(args) => import::run(args, context).await,
        Command::Rules(args) => rules::run(args, context),
        Command::Analyze(args) => analyze::run(args, context).await,
        Command::Corpus(command) => corpus::run(command, context).await,
        Command::Report(args) => report::run(args, context).await,
        Command::Worker(args) => worker::run(args, context).await,
        Command::Completions(args) => shell::completions(args),
        Command::Man(args) => shell::man(args),
        Command::Doctor => doctor::run(context).await,
        Command::Image(command) => image::run(command, context).await,
    }
}

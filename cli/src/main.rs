//! The `toolsweep` command: arguments, progress and exit codes.

mod args;

mod commands;
mod exit;
mod lesser_news;
mod metrics;
mod output;
mod progress;

use std::{cell::Cell, process::ExitCode};

use clap::Parser;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use toolsweep_model::text::error_chain;
use toolsweep_sweep::Harness;

use crate::{
    args::Cli,
    commands::{Command, Context},
    exit::Exit,
    progress::Reporter,
};

/// Parsing and checking tools makes many small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> ExitCode {
    let cli = Cli::parse();
    let reporter = Reporter::new(cli.global.log_format);
    let outcome = run(cli, &reporter).await;
    reporter.finish();
    outcome
        .unwrap_or_else(|error| {
            reporter.line(&format!("error: {}", error_chain(error.as_ref())));
            Exit::Failed
        })
        .into()
}

async fn run(cli: Cli, reporter: &Reporter) -> anyhow::Result<Exit> {
    if let Some(path) = toolsweep_crawler::npm_cafile() {
        toolsweep_model::trust::add_file(path);
    }
    let harness = Harness::new(cli.global.settings()?, reporter.progress());
    let reported = Cell::new(None);
    let context = Context {
        global: &cli.global,
        harness: &harness,
        reporter,
        drain: CancellationToken::new(),
        reported: &reported,
    };
    let (mut interrupt, mut terminate) = (
        signal(SignalKind::interrupt())?,
        signal(SignalKind::terminate())?,
    );
    let mut next_signal = async || {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    };
    let drains = matches!(cli.command, Command::Worker(_));
    let interrupted = async {
        next_signal().await;
        if drains {
            reporter.line("finishing the jobs in hand; a second signal stops at once");
            context.drain.cancel();
            next_signal().await;
        }
        reporter.line("stopping; what is stored is kept, and the same command goes on from there");
    };
    let outcome = tokio::select! {
        outcome = commands::run(cli.command, &context) => outcome,
        () = interrupted => Ok(Exit::Interrupted),
    };
    // Another Ctrl-C leaves the containers for the next run to remove.
    tokio::select! {
        () = harness.close() => {}
        _ = interrupt.recv() => {}
    }
    if let Some((mut ledger, alerts)) = reported.take() {
        ledger.record(&alerts)?;
    }
    outcome
}

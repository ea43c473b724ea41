//! The `toolsweep` command: arguments, progress and exit codes.

mod args;
mod check;
mod commands;
mod exit;
mod news;
mod output;
mod progress;
mod targets;

use std::process::ExitCode;

use clap::Parser;
use tokio::signal::unix::{SignalKind, signal};
use toolsweep_model::text::printable;
use toolsweep_sweep::Harness;

use crate::{args::Cli, commands::Context, exit::Exit, progress::Reporter};

#[tokio::main]
async fn main() -> ExitCode {
    let reporter = Reporter::new();
    let outcome = run(Cli::parse(), &reporter).await;
    reporter.finish();
    outcome
        .unwrap_or_else(|error| {
            reporter
                .line(&format!("error: {}", printable(&toolsweep_model::text::error_chain(error.as_ref()))));
            Exit::Failed
        })
        .into()
}

async fn run(cli: Cli, reporter: &Reporter) -> anyhow::Result<Exit> {
    let harness = Harness::new(cli.global.settings()?, reporter.progress());
    let context = Context { global: &cli.global, harness: &harness, reporter };
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let outcome = tokio::select! {
        outcome = commands::run(cli.command, &context) => Some(outcome),
        _ = interrupt.recv() => None,
        _ = terminate.recv() => None,
    };
    if outcome.is_none() {
        reporter.line("stopping; what is stored is kept, and the same command goes on from there");
    }
    // A second Ctrl-C leaves the containers for the next run to remove.
    tokio::select! {
        () = harness.close() => {}
        _ = interrupt.recv() => {}
    }
    outcome.unwrap_or(Ok(Exit::Interrupted))
}

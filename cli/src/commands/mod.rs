//! One file for each command.

mod analyze;
mod capture;
mod crawl;
mod doctor;
mod image;
pub mod launch_args;
mod sweep;

use clap::Subcommand;
use toolsweep_sweep::Harness;

use crate::{args::Global, exit::Exit, progress::Reporter};

pub struct Context<'a> {
    pub global: &'a Global,
    pub harness: &'a Harness,
    pub reporter: &'a Reporter,
}

#[derive(Subcommand)]
pub enum Command {
    /// Crawl, capture and analyse: one new snapshot and its summary
    Sweep(sweep::Args),
    /// Read registries' listings, and capture nothing
    Crawl(crawl::Args),
    /// Capture one server and print what it offers
    Capture(capture::Args),
    /// Run all checks over all snapshots, and write the Parquet tables
    Analyze,
    /// Say what this machine lacks
    Doctor,
    /// Manage the runtime image
    #[command(subcommand)]
    Image(image::Command),
}

pub async fn run(command: Command, context: &Context<'_>) -> anyhow::Result<Exit> {
    match command {
        Command::Sweep(args) => sweep::run(args, context).await,
        Command::Crawl(args) => crawl::run(args, context).await,
        Command::Capture(args) => capture::run(args, context).await,
        Command::Analyze => analyze::run(context).await,
        Command::Doctor => doctor::run(context).await,
        Command::Image(command) => image::run(command, context).await,
    }
}

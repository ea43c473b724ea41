use std::{net::SocketAddr, num::NonZeroU16};

use clap::builder::NonEmptyStringValueParser;
use toolsweep_sweep::{Database, WorkerSettings};

use super::Context;
use crate::exit::Exit;

/// An endpoint mostly waits, so many fit in the room of one package.
const ENDPOINTS_A_JOB: usize = 16;

#[derive(clap::Args)]
pub struct Args {
    /// The PostgreSQL database that the sweep uses too
    #[arg(
        long,
        env = "TOOLSWEEP_QUEUE",
        hide_env_values = true,
        value_name = "URL"
    )]
    queue: String,
    /// This worker's name in logs and metrics [default: HOST-PID]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Hosted endpoints to probe at once [default: 16 for each of --jobs]
    #[arg(long, value_name = "N")]
    endpoint_jobs: Option<NonZeroU16>,
    /// Serve Prometheus metrics here, such as 127.0.0.1:9464
    #[arg(long, value_name = "ADDRESS")]
    metrics: Option<SocketAddr>,
}

pub async fn run(args: Args, context: &Context<'_>) -> anyhow::Result<Exit> {
    let database = Database::connect(&args.queue).await?;
    context.serve_metrics(args.metrics).await?;
    let host = || {
        rustix::system::uname()
            .nodename()
            .to_string_lossy()
            .into_owned()
    };
    let usual = context.harness.settings().jobs * ENDPOINTS_A_JOB;
    let settings = WorkerSettings {
        name: args
            .name
            .unwrap_or_else(|| format!("{}-{}", host(), std::process::id())),
        endpoints_at_once: args.endpoint_jobs.map_or(usual, |jobs| jobs.get().into()),
        own_registries: context.global.named_registries(),
    };
    toolsweep_sweep::work(context.harness, database, settings, &context.drain).await?;
    Ok(Exit::Clean)
}

//! Starts or contacts the servers of a plan.

use futures_util::future::try_join_all;
use jiff::Timestamp;
use tokio::sync::Semaphore;
use toolsweep_inputs::{LocalCommand, Server};
use toolsweep_model::{Capture, Reading, Status, Target};
use toolsweep_probe::{Limits, probe_command};

use super::{
    Subject,
    plan::{Plan, Step},
};
use crate::commands::{Context, launch_args::LaunchArgs};

pub async fn run(
    plan: Plan,
    launch: &LaunchArgs,
    run_local: bool,
    context: &Context<'_>,
) -> anyhow::Result<Vec<Subject>> {
    let (given, headers) = (launch.given()?, launch.headers()?);
    plan.notes.iter().for_each(|note| context.reporter.line(note));
    // A credential for one server must not go to all that a config happens to name.
    if (!given.is_empty() || !headers.is_empty())
        && plan.steps.iter().any(|step| matches!(step, Step::Configured { .. }))
    {
        context
            .reporter
            .line("--env, --arg and --header go only to the targets that you name, not to a config's");
    }
    let turns = &Semaphore::new(context.harness.settings().jobs.min(Semaphore::MAX_PERMITS));
    let take = |step: Step| async move {
        let starts_a_process = matches!(
            step,
            Step::Named(Target::Package(_))
                | Step::Command(_)
                | Step::Configured { server: Server::Package { .. } | Server::Local(_), .. }
        );
        let _turn = if starts_a_process { Some(turns.acquire().await?) } else { None };
        // Boxed, so that thousands of saved lists do not each take the room of a capture in progress.
        let (capture, file) = match step {
            Step::Read(subject) => return Ok(*subject),
            Step::Named(target) => (Box::pin(launch.capture(&target, context)).await?, None),
            Step::Command(command) => (Box::pin(launch.capture_command(&command, context)).await?, None),
            Step::Configured { label, server, file } => {
                (Box::pin(configured(label, server, run_local, context)).await?, Some(file))
            }
        };
        anyhow::Ok(Subject { capture, file, source: None })
    };
    try_join_all(plan.steps.into_iter().map(take)).await
}

async fn configured(
    label: String,
    server: Server,
    run_local: bool,
    context: &Context<'_>,
) -> anyhow::Result<Capture> {
    let reading = match server {
        Server::Package { package, given, .. } => {
            return Ok(context.harness.capture_one(&package, given).await?);
        }
        Server::Endpoint { endpoint, headers } => {
            let mut capture = context.harness.capture_endpoint(&endpoint, &headers, false).await?;
            if let (Status::AuthRequired, Some(reason)) =
                (capture.reading.status, &mut capture.reading.reason)
            {
                reason.push_str(
                    "; a config's credentials are never sent: name this address as a target, with --header",
                );
            }
            return Ok(capture);
        }
        Server::Local(command) if run_local => run_on_host(&command, context).await,
        Server::Local(_) => Reading::failed(
            Status::NotRun,
            "it is a local command, which would run with no sandbox: pass --run-local if you trust it",
        ),
        Server::Unusable(reason) => Reading::failed(Status::Unsupported, reason),
    };
    Ok(Capture::new(label, Timestamp::now(), reading))
}

async fn run_on_host(command: &LocalCommand, context: &Context<'_>) -> Reading {
    let args: Vec<_> = command.given.args.iter().map(|arg| arg.expose().to_owned()).collect();
    let limits = Limits { timeout: context.global.timeout(), ..Limits::default() };
    let mut reading = probe_command(command.program.expose(), &args, &command.given.env, &limits).await;
    reading.redact(&command.given.secrets());
    reading.reason = reading.reason.map(|reason| toolsweep_model::redact(&reason, &command.private_values()));
    reading
}

//! Starts or contacts the servers of a plan.

use std::path::Path;

use anyhow::Context as _;
use futures_util::future::try_join_all;
use jiff::Timestamp;
use tokio::sync::Semaphore;
use toolsweep_model::{Capture, Given, LaunchOverride, Reading, Secret, Status, Target, redact};
use toolsweep_probe::{Limits, probe_command};
use toolsweep_sweep::Harness;

use super::{
    Subject,
    plan::{Plan, Step},
};
use crate::inputs::Server;

pub async fn capture(
    plan: Plan,
    given: &Given,
    run_local: bool,
    harness: &Harness,
) -> anyhow::Result<Vec<Subject>> {
    plan.notes.iter().for_each(|note| harness.note(note));
    // A credential for one server must not go to all that a config happens to name.
    if (!given.launch.is_empty() || !given.headers.is_empty())
        && plan
            .steps
            .iter()
            .any(|step| matches!(step, Step::Configured { .. }))
    {
        harness.note(
            "--env, --arg and --header go only to the targets that you name, not to a config's",
        );
    }
    let turns = &Semaphore::new(harness.settings().jobs.min(Semaphore::MAX_PERMITS));
    let take = |step: Step| async move {
        let starts_a_process = matches!(
            step,
            Step::Named(Target::Package(_))
                | Step::Command(_)
                | Step::Configured {
                    server: Server::Package { .. } | Server::Local(_),
                    ..
                }
        );
        let _turn = if starts_a_process {
            Some(turns.acquire().await?)
        } else {
            None
        };
        // Boxed, so that thousands of saved lists do not each take the room of a capture in
        // progress.
        anyhow::Ok(match step {
            Step::Read(subject) => *subject,
            Step::Named(target) => {
                Subject::new(Box::pin(named(&target, given, harness)).await?, None)
            }
            Step::Command(command) => Subject::new(
                Box::pin(command_line(&command, &given.launch, harness)).await?,
                None,
            ),
            Step::Configured {
                label,
                server,
                file,
                findings,
            } => Subject {
                config_findings: findings,
                ..Subject::new(
                    Box::pin(configured(label, server, run_local, harness)).await?,
                    Some(file),
                )
            },
        })
    };
    try_join_all(plan.steps.into_iter().map(take)).await
}

async fn named(target: &Target, given: &Given, harness: &Harness) -> anyhow::Result<Capture> {
    Ok(match target {
        Target::Package(package) => harness.capture_one(package, given.launch.clone()).await?,
        Target::Endpoint(endpoint) => {
            harness
                .capture_endpoint(endpoint, &given.headers, false)
                .await?
        }
    })
}

/// What follows `--`, with any `--arg` after it.
async fn command_line(
    command: &[String],
    given: &LaunchOverride,
    harness: &Harness,
) -> anyhow::Result<Capture> {
    let (program, args) = command.split_first().context("name a command after `--`")?;
    let args = args
        .iter()
        .map(Secret::new)
        .chain(given.args.iter().cloned())
        .collect();
    let given = LaunchOverride {
        args,
        env: given.env.clone(),
    };
    let reading = run_on_host(program, &given, Path::new("."), harness).await;
    Ok(Capture::new(
        redact(&command.join(" "), &given.secrets()),
        Timestamp::now(),
        reading,
    ))
}

async fn configured(
    label: String,
    server: Server,
    run_local: bool,
    harness: &Harness,
) -> anyhow::Result<Capture> {
    let reading = match server {
        Server::Package { package, given, .. } => {
            return Ok(harness.capture_one(&package, given).await?);
        }
        Server::Endpoint { endpoint, headers } => {
            let mut capture = harness.capture_endpoint(&endpoint, &headers, false).await?;
            if let (Status::AuthRequired, Some(reason)) =
                (capture.reading.status, &mut capture.reading.reason)
            {
                reason.push_str(
                    "; a config's credentials are never sent: name this address as a target, with \
                        --header",
                );
            }
            return Ok(capture);
        }
        Server::Local(command) if run_local => match command.ready() {
            Ok(command) => {
                let reading = run_on_host(
                    command.program.expose(),
                    &command.given,
                    &command.folder,
                    harness,
                )
                .await;
                let reason = reading
                    .reason
                    .map(|reason| redact(&reason, &command.private_values()));
                Reading { reason, ..reading }
            }
            Err(reason) => Reading::failed(Status::NotFound, reason),
        },
        Server::Local(_) => Reading::failed(
            Status::NotRun,
            "it is a local command, which would run with no sandbox: pass --run-local if you trust \
                it",
        ),
        Server::Unusable(reason) => Reading::failed(Status::Unsupported, reason),
    };
    Ok(Capture::new(label, Timestamp::now(), reading))
}

async fn run_on_host(
    program: &str,
    given: &LaunchOverride,
    folder: &Path,
    harness: &Harness,
) -> Reading {
    let args: Vec<_> = given
        .args
        .iter()
        .map(|arg| arg.expose().to_owned())
        .collect();
    let limits = Limits {
        timeout: harness.settings().timeout,
        ..Limits::default()
    };
    let mut reading = probe_command(program, &args, &given.env, folder, &limits).await;
    reading.redact(&given.secrets());
    reading
}

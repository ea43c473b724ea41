//! The run container: starts an installed package, sealed, and holds the conversation.

mod http_only;

use std::time::Duration;

use toolsweep_model::{Launch, Status, redact};
use toolsweep_probe::{Era, Limits, probe_stream};

use crate::{
    Error, Job, Sandbox, agent,
    engine::{Role, Spec, Tail},
    launch::{Ending, Entry},
    session::Tree,
};

/// How long a server that closed stdout has to exit and say why.
const EXIT_WAIT: Duration = Duration::from_secs(3);

/// How one start ended, with what it printed.
pub struct Start {
    pub ending: Ending,
    pub output: String,
    try_other_era: bool,
}

impl Sandbox {
    pub(crate) async fn run(
        &self,
        job: &Job,
        tree: &Tree,
        entry: &Entry,
        launch: &Launch,
    ) -> Result<Start, Error> {
        // An older server may crash on `server/discover`, so that is tried second, in a new
        // process.
        let first = self.start(job, tree, entry, launch, Era::Handshake).await?;
        if !first.try_other_era {
            return Ok(first);
        }
        let second = self.start(job, tree, entry, launch, Era::Stateless).await?;
        Ok(
            if matches!(&second.ending, Ending::Answered(reading) if reading.has_tool_list()) {
                second
            } else {
                first
            },
        )
    }

    async fn start(
        &self,
        job: &Job,
        tree: &Tree,
        entry: &Entry,
        launch: &Launch,
        era: Era,
    ) -> Result<Start, Error> {
        let build_time = if launch.build {
            self.options.install_timeout
        } else {
            Duration::ZERO
        };
        let limits = Limits {
            timeout: job.timeout.saturating_add(build_time),
            ..Limits::default()
        };
        let (container, mut streams) = self
            .engine
            .start(self.run_spec(job, tree, entry, launch, limits.timeout))
            .await?;

        let mut stderr = Tail::default();
        let mut over_http = None;
        let (stdout, to_stdout) = tokio::io::duplex(1 << 16);
        let outcome = tokio::select! {
            outcome = probe_stream(stdout, &mut streams.stdin, era, &limits, None) => Some(outcome),
            () = http_only::probe_ports(&container, &limits, &mut over_http) => None,
            never = async {
                streams.output.copy_stdout(to_stdout, &mut stderr).await;
                std::future::pending().await
            } => never,
        };
        let (reading, noise, try_other_era) = match (outcome, over_http) {
            (Some(stdio), http) if http.is_none() || stdio.reading.status != Status::Timeout => {
                (stdio.reading, stdio.noise, stdio.try_other_era)
            }
            (_, Some(http)) => (http, String::new(), false),
            (_, None) => {
                return Err(Error::Docker(
                    "the conversation ended with no result".into(),
                ));
            }
        };

        let ending = if reading.has_tool_list() {
            Ending::Answered(reading)
        } else if stderr.flooded() {
            Ending::OverLimit("it flooded stderr".into())
        } else {
            let exit = match reading.status {
                Status::Crashed => tokio::time::timeout(EXIT_WAIT, container.exit()).await.ok(),
                _ => None,
            };
            let exit = match exit {
                Some(exit) => exit?,
                None => container.state().await?,
            };
            if exit.out_of_memory {
                Ending::OverLimit(format!(
                    "it used more than {} MiB of memory (--max-memory)",
                    self.options.memory_bytes >> 20
                ))
            } else if reading.status == Status::Crashed {
                Ending::Exited(exit.code)
            } else {
                Ending::Answered(reading)
            }
        };
        let output = redact(
            &format!("{noise}\n{}", stderr.text()),
            &job.given.private_values(),
        );
        Ok(Start {
            ending,
            output,
            try_other_era,
        })
    }

    fn run_spec(
        &self,
        job: &Job,
        tree: &Tree,
        entry: &Entry,
        launch: &Launch,
        timeout: Duration,
    ) -> Spec {
        let given_args = job.given.args.iter().map(|arg| arg.expose().to_owned());
        let server = entry
            .command
            .iter()
            .cloned()
            .chain(given_args)
            .chain(launch.args.iter().cloned());
        let server = if launch.build {
            agent::command(agent::BUILD, server)
        } else {
            server.collect()
        };
        // Ends the container even if toolsweep is killed first.
        let deadline = [
            "/usr/bin/timeout".into(),
            "--signal=KILL".into(),
            timeout.as_secs().saturating_add(30).to_string(),
        ];
        let fixed = [
            (
                "PATH",
                "/pkg/venv/bin:/pkg/node_modules/.bin:/opt/node/bin:/opt/python3.12/bin:/usr/bin:/bin",
            ),
            ("USER", "server"),
            ("TZ", "UTC"),
            ("PYTHONUNBUFFERED", "1"),
        ];
        let placeholders = launch
            .env
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()));
        let given = job
            .given
            .env
            .iter()
            .map(|(name, value)| (name.as_str(), value.expose()));
        let env: std::collections::BTreeMap<_, _> =
            fixed.into_iter().chain(placeholders).chain(given).collect();
        Spec {
            role: Role::Run {
                tree: tree.on_host.clone(),
                copy_bytes: launch.build.then_some(self.options.install_bytes),
                runtime: self.options.runtime.clone(),
            },
            image: self.image.digest.clone(),
            // Docker refuses a NUL. It is caught here, or a package could get itself recorded as
            // `harness_error`.
            command: deadline
                .into_iter()
                .chain(server)
                .map(|word| word.replace('\0', ""))
                .collect(),
            env: env
                .into_iter()
                .map(|(name, value)| format!("{name}={}", value.replace('\0', "")))
                .collect(),
            memory_bytes: self.options.memory_bytes,
        }
    }
}

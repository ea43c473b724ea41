//! The run container: starts an installed package, sealed, and holds the conversation.

mod http_only;
mod observed;
mod task;

use std::time::Duration;

pub use task::Task;
use toolsweep_model::{Reading, Status, redact};
use toolsweep_probe::{Era, Limits, StreamOutcome, probe_stream};

use crate::{
    Error, Sandbox, agent,
    engine::{Container, Role, Spec, Tail},
    launch::Ending,
    observe::{Observer, Scene},
};

/// How long a server that closed stdout has to exit and say why.
const EXIT_WAIT: Duration = Duration::from_secs(3);

/// How one start ended, with what it printed.
pub struct Start {
    pub ending: Ending,
    pub output: String,
    /// What a further start must repeat.
    pub how: (Era, Scene),
    try_other_era: bool,
    /// It met a stand-in reply or a decoy, which an unobserved start would not have.
    may_blame_scene: bool,
}

/// What came of asking on stdio, and on the ports that the server opened.
struct Talk {
    stdio: Option<StreamOutcome>,
    over_http: Option<Reading>,
}

impl Start {
    pub fn has_tools(&self) -> bool {
        matches!(&self.ending, Ending::Answered(reading) if reading.has_tool_list())
    }
}

/// The seconds after which a container ends itself, in case toolsweep is killed first.
fn deadline(timeout: Duration) -> u64 {
    timeout.as_secs().saturating_add(30)
}

impl Sandbox {
    pub(crate) async fn run(
        &self,
        task: &Task<'_>,
        mut observer: Option<&mut Observer>,
    ) -> Result<Start, Error> {
        // An older server may crash on `server/discover`, so that is tried second, in a new
        // process.
        let first = self
            .start(task, Era::Handshake, observer.as_deref_mut())
            .await?;
        if !first.try_other_era {
            return Ok(first);
        }
        let second = self.start(task, Era::Stateless, observer).await?;
        Ok(if second.has_tools() { second } else { first })
    }

    async fn start(
        &self,
        task: &Task<'_>,
        era: Era,
        observer: Option<&mut Observer>,
    ) -> Result<Start, Error> {
        if let Some(observer) = observer.filter(|observer| observer.unable.is_none())
            && let Some(start) = self.run_observed(task, era, observer).await?
        {
            return Ok(start);
        }
        let limits = self.limits(task);
        let server = match task.builds {
            true => agent::command(agent::BUILD, task.server()),
            false => task.server(),
        };
        let seconds = deadline(limits.timeout).to_string();
        let limit = ["/usr/bin/timeout".into(), "--signal=KILL".into(), seconds];
        let env = task
            .env()
            .into_iter()
            .map(|(name, value)| format!("{name}={value}"));
        let spec = self.run_spec(task, [limit.into(), server].concat(), env.collect(), None);
        let (container, mut streams) = self.engine.start(spec).await?;

        let mut stderr = Tail::default();
        let mut over_http = None;
        let (stdout, to_stdout) = tokio::io::duplex(1 << 16);
        let stdio = tokio::select! {
            outcome = probe_stream(stdout, &mut streams.stdin, era, &limits, None) => Some(outcome),
            () = http_only::probe_ports(&container, &limits, &mut over_http, None) => None,
            never = async {
                streams.output.copy_stdout(to_stdout, &mut stderr).await;
                std::future::pending().await
            } => never,
        };
        self.conclude(task, &container, Talk { stdio, over_http }, &stderr)
            .await
    }

    fn limits(&self, task: &Task) -> Limits {
        let build_time = match task.builds {
            true => self.options.install_timeout,
            false => Duration::ZERO,
        };
        Limits {
            timeout: task.job.timeout.saturating_add(build_time),
            ..Limits::default()
        }
    }

    async fn conclude(
        &self,
        task: &Task<'_>,
        container: &Container,
        talk: Talk,
        stderr: &Tail,
    ) -> Result<Start, Error> {
        let (reading, noise, try_other_era) = match (talk.stdio, talk.over_http) {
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
            &task.job.given.private_values(),
        );
        Ok(Start {
            ending,
            output,
            how: (Era::Handshake, Scene::Plain),
            try_other_era,
            may_blame_scene: false,
        })
    }

    fn run_spec(
        &self,
        task: &Task,
        command: Vec<String>,
        env: Vec<String>,
        hostname: Option<String>,
    ) -> Spec {
        Spec {
            role: Role::Run {
                tree: Some(task.tree.on_host.clone()),
                copy_bytes: task.builds.then_some(self.options.install_bytes),
                runtime: self.options.runtime.clone(),
                hostname,
            },
            image: self.image.digest.clone(),
            command,
            env,
            memory_bytes: self.options.memory_bytes,
        }
    }
}

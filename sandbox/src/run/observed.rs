//! A start under the observer, and the further starts that seeing it all takes.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use toolsweep_model::{Observe, Status};
use toolsweep_probe::{Era, probe_stream};

use super::{Start, Talk, Task, http_only};
use crate::{
    Error, Sandbox,
    agent::{self, Agent},
    launch::Ending,
    observe::{CALL_TIME, Observer, Scene, Visit, Watch},
};

/// After calls that hung or ended the server.
const MAX_RESTARTS: usize = 8;
/// Replies wait here while the observer is asked for quiet. It takes memory only as it fills.
const MAX_UNREAD_BYTES: usize = 64 << 20;
/// The wait for what a server that is about to be stopped still has to do.
const LAST_QUIET: Duration = Duration::from_secs(2);
/// What the calls take beyond their budget: the last one, and the list after them.
const CALL_TIME_MARGIN: Duration = Duration::from_secs(30);

impl Sandbox {
    /// One attempt of the search for a launch. `None` if this engine cannot observe.
    pub(super) async fn run_observed(
        &self,
        task: &Task<'_>,
        era: Era,
        observer: &mut Observer,
    ) -> Result<Option<Start>, Error> {
        let makes_calls = task.job.observe == Observe::Calls && !task.needs_full_scene();
        let first = self
            .watch(task, era, Scene::Plain, makes_calls, observer)
            .await?;
        match first {
            Some(start) if start.may_blame_scene && !start.has_tools() => {
                self.watch(task, era, Scene::Bare, makes_calls, observer)
                    .await
            }
            first => Ok(first),
        }
    }

    /// After the search: starts the package with every decoy, and makes the calls that are left.
    /// `worked` is how it gave its tools, if it did.
    pub(crate) async fn finish_observing(
        &self,
        task: &Task<'_>,
        worked: Option<(Era, Scene)>,
        observer: &mut Observer,
    ) -> Result<(), Error> {
        let makes_calls = task.job.observe == Observe::Calls && worked.is_some();
        let (era, mut scene) = worked.unwrap_or((Era::Handshake, Scene::Plain));
        if task.needs_full_scene() {
            let full = self
                .watch(task, era, Scene::Full, makes_calls, observer)
                .await?;
            if full.is_some_and(|start| start.has_tools()) {
                scene = Scene::Full;
            }
        }
        for _ in 0..MAX_RESTARTS {
            if !makes_calls || (observer.has_called() && !observer.has_calls_left()) {
                break;
            }
            let again = self.watch(task, era, scene, true, observer).await?;
            if !again.is_some_and(|start| start.has_tools()) {
                observer.add_gap("it did not start again for the calls that were left");
                break;
            }
        }
        Ok(())
    }

    async fn watch(
        &self,
        task: &Task<'_>,
        era: Era,
        scene: Scene,
        makes_calls: bool,
        observer: &mut Observer,
    ) -> Result<Option<Start>, Error> {
        let limits = self.limits(task);
        let mut job = observer.stage(scene, task.launch, &task.variables, task.env());
        let mut server = task.server();
        for at in 1..server.len() {
            server[at] = observer.freshen(&task.name_of_argument(&server, at), &server[at]);
        }
        job["server"] = server.into();
        job["install"] = task.builds.then(|| agent::command(agent::BUILD, [])).into();
        job["seconds"] =
            super::deadline(limits.timeout.saturating_add(CALL_TIME + CALL_TIME_MARGIN)).into();
        let command = agent::command(agent::BOOTSTRAP, []);
        let spec = self.run_spec(task, command, Vec::new(), Some(observer.hostname()));
        let mut agent = Agent::start_observer(&self.engine, spec).await?;
        agent.begin("observer", job).await?;
        let Agent { container, streams } = &mut agent;

        let (watch, commands) = Watch::new();
        let (ours, theirs) = tokio::io::duplex(MAX_UNREAD_BYTES);
        let folder = Scene::sample_folder(task.launch);
        let shared = tokio::sync::Mutex::new(&mut *observer);
        let visit = |has_begun| Visit {
            has_begun,
            watch: &watch,
            observer: &shared,
            makes_calls,
            folder: &folder,
        };
        let talk = async {
            let (reader, writer) = tokio::io::split(ours);
            let listed_on_stdio = CancellationToken::new();
            let mut on_stdio = visit(listed_on_stdio.clone());
            let (mut on_port, mut over_http) = (visit(CancellationToken::new()), None);
            let stdio = {
                let ports =
                    http_only::probe_ports(container, &limits, &mut over_http, Some(&mut on_port));
                // Tools on a port must not cut short the calls on stdio.
                let mut ports = std::pin::pin!(async {
                    if listed_on_stdio.run_until_cancelled(ports).await.is_none() {
                        std::future::pending().await
                    }
                });
                let stdio = tokio::select! {
                    outcome = probe_stream(reader, writer, era, &limits, Some(&mut on_stdio)) => Some(outcome),
                    () = &mut ports => None,
                };
                // The calls over HTTP may outlast the wait for an answer on stdio.
                let is_silent = stdio
                    .as_ref()
                    .is_some_and(|outcome| outcome.reading.status == Status::Timeout);
                if is_silent && shared.try_lock().is_err() {
                    let _ = tokio::time::timeout(CALL_TIME + CALL_TIME_MARGIN, ports).await;
                }
                stdio
            };
            watch.settle(LAST_QUIET).await;
            Talk { stdio, over_http }
        };
        let talk = tokio::select! {
            talk = talk => talk,
            never = async {
                watch.carry(streams, theirs, commands).await;
                std::future::pending().await
            } => never,
        };

        let recording = std::mem::take(&mut *watch.recording());
        if !recording.is_ready {
            observer.unable = recording.why_unable();
            return match observer.unable {
                Some(_) => Ok(None),
                None => Err(Error::Agent("the observer did not start".into())),
            };
        }
        let mut start = self.conclude(task, container, talk, &recording.log).await?;
        // Another of the package's programs, tried as a guess, may be a setup wizard.
        if start.has_tools() || task.launch.entry.is_none() {
            observer.add(&recording);
        }
        start.may_blame_scene = !matches!(start.ending, Ending::OverLimit(_))
            && (recording.has_used_the_network() || Scene::is_blamed_by(&start.output));
        start.output = observer.without_fresh_values(&start.output);
        if let Ending::Answered(reading) = &mut start.ending {
            observer.remove_fresh_values(reading);
        }
        start.how = (era, scene);
        Ok(Some(start))
    }
}

//! Sits between the conversation and an observed container, and makes the calls.

use std::{
    collections::HashSet,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream},
    sync::{Notify, mpsc},
    time::{Instant, sleep_until, timeout},
};
use tokio_util::sync::CancellationToken;
use toolsweep_model::{Offer, Raw, Status, normal_json};
use toolsweep_probe::{BoxFuture, FollowUp, OpenServer};

use super::{
    Observer,
    calls::Calls,
    recording::{Event, Recording},
};
use crate::engine::{Piece, Streams};

const CALL_WAIT: Duration = Duration::from_secs(5);
const LIST_WAIT: Duration = Duration::from_secs(10);
/// After a call has hung, a server that does not answer this soon is started again.
const STILL_ALIVE_WAIT: Duration = Duration::from_secs(1);
/// How long a package that keeps busy is waited for, after its start and after each call.
const START_QUIET: Duration = Duration::from_secs(2);
const CALL_QUIET: Duration = Duration::from_millis(300);
/// A server is watched for at least this long after it lists its tools, for the sake of timers.
const LEAST_WATCH: Duration = Duration::from_millis(1_200);
/// Beyond the wait that it was given. An observer that takes longer has stopped.
const OBSERVER_WAIT: Duration = Duration::from_secs(10);

const MAX_NEW_TOOLS: usize = 1_000;

/// The link to the observer of one container.
pub struct Watch {
    recording: Mutex<Recording>,
    changed: Notify,
    commands: mpsc::UnboundedSender<String>,
}

impl Watch {
    pub fn new() -> (Self, mpsc::UnboundedReceiver<String>) {
        let (commands, receiver) = mpsc::unbounded_channel();
        let (recording, changed) = Default::default();
        (
            Self {
                recording,
                changed,
                commands,
            },
            receiver,
        )
    }

    pub fn recording(&self) -> MutexGuard<'_, Recording> {
        self.recording
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Carries the conversation and the reports. Returns when the container's output ends.
    pub async fn carry(
        &self,
        streams: &mut Streams,
        conversation: DuplexStream,
        mut commands: mpsc::UnboundedReceiver<String>,
    ) {
        let Streams { stdin, output } = streams;
        let (requests, mut replies) = tokio::io::split(conversation);
        let send = async {
            // Until then the agent's loader reads stdin.
            self.until(|recording| recording.is_ready).await;
            let mut requests = BufReader::new(requests).lines();
            loop {
                let line = tokio::select! {
                    Ok(Some(line)) = requests.next_line() => line,
                    Some(command) = commands.recv() => format!("\0{command}"),
                    else => break,
                };
                let _ = stdin.write_all(format!("{line}\n").as_bytes()).await;
                let _ = stdin.flush().await;
            }
            std::future::pending().await
        };
        let receive = async {
            while let Some(piece) = output.next_piece().await {
                match piece {
                    Piece::Stdout(bytes) => _ = replies.write_all(&bytes).await,
                    Piece::Stderr(bytes) => self.recording().push(&bytes),
                }
                self.changed.notify_waiters();
                if self.recording().log.flooded() {
                    break;
                }
            }
            let _ = replies.shutdown().await;
            self.recording().is_closed = true;
            self.changed.notify_waiters();
        };
        tokio::select! {
            () = send => {}
            () = receive => {}
        }
    }

    /// Waits until the package is quiet, and all that it did has been reported.
    pub async fn settle(&self, at_most: Duration) {
        let before = self.recording().settled;
        let _ = self.commands.send(at_most.as_secs_f64().to_string());
        let answered = self.until(|recording| recording.settled > before || recording.is_closed);
        let _ = timeout(at_most + OBSERVER_WAIT, answered).await;
        let mut recording = self.recording();
        if recording.settled == before && !recording.has_ended {
            recording
                .gaps
                .insert("the observer stopped before the package did".into());
        }
    }

    async fn until(&self, holds: impl Fn(&Recording) -> bool) {
        loop {
            let changed = self.changed.notified();
            if holds(&self.recording()) {
                return;
            }
            changed.await;
        }
    }
}

/// What happens once an observed server has listed its tools.
pub struct Visit<'a, 'b> {
    /// Cancelled once this visit has the server to itself.
    pub has_begun: CancellationToken,
    pub watch: &'a Watch,
    pub observer: &'a tokio::sync::Mutex<&'b mut Observer>,
    pub makes_calls: bool,
    /// Where the sample files are.
    pub folder: &'a str,
}

impl FollowUp for Visit<'_, '_> {
    fn run<'a>(
        &'a mut self,
        server: &'a mut dyn OpenServer,
        offer: &'a Offer,
    ) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            // A server may answer both on stdio and on a port.
            let Ok(mut observer) = self.observer.try_lock() else {
                return;
            };
            self.has_begun.cancel();
            let least = Instant::now() + LEAST_WATCH;
            self.watch.settle(START_QUIET).await;
            if self.makes_calls && !offer.tools.is_empty() {
                self.call_tools(&mut observer, server, offer).await;
            }
            // Whatever a timer sets off now is no call's doing.
            self.watch.recording().events.push(Event::Idle);
            if !self.watch.recording().is_closed {
                sleep_until(least).await;
            }
        })
    }
}

impl Visit<'_, '_> {
    /// Returns early if the server has to be started again.
    async fn call_tools(
        &self,
        observer: &mut Observer,
        server: &mut dyn OpenServer,
        offer: &Offer,
    ) {
        let Observer {
            calls,
            decoys,
            behaviour,
            ..
        } = observer;
        let calls = calls.get_or_insert_with(|| Calls::plan(offer.parsed_tools()));
        let mut compare = |after: Vec<Raw>| {
            // The first difference stays, or a server could turn back before the last list.
            let known = [
                &offer.tools,
                offer.relisted_tools.as_ref().unwrap_or(&offer.tools),
            ];
            let new = lacking(
                &after,
                &[known[0].as_slice(), known[1], &behaviour.tools_after].concat(),
            );
            if !new.is_empty() && behaviour.tools_after.len() < offer.tools.len() + MAX_NEW_TOOLS {
                behaviour.tools_before.extend(lacking(
                    &offer.tools,
                    &[after.as_slice(), &behaviour.tools_before].concat(),
                ));
                behaviour.tools_after.extend(new);
            }
        };
        while let Some((planned, name, arguments)) = calls.next(self.folder, decoys) {
            let began = Instant::now();
            let first_event = {
                let events = &mut self.watch.recording().events;
                events.push(Event::Calling(calls.name_of(&planned)));
                events.len()
            };
            let result = server.call_tool(&name, arguments.clone(), CALL_WAIT).await;
            self.watch.settle(CALL_QUIET).await;
            calls.finish(
                (planned, arguments),
                &result,
                &self.watch.recording().events[first_event..],
                (self.folder, decoys),
            );
            let is_in_doubt = result.is_err_and(|error| error.status != Status::ProtocolError);
            let listed = match is_in_doubt {
                true => server.list_tools(STILL_ALIVE_WAIT).await.map(&mut compare),
                false => Ok(()),
            };
            calls.time_used += began.elapsed();
            if listed.is_err() || self.watch.recording().is_closed {
                return;
            }
        }
        match server.list_tools(LIST_WAIT).await {
            Ok(after) => compare(after),
            Err(_) => {
                _ = behaviour
                    .gaps
                    .insert("it did not list its tools after the calls".into())
            }
        }
    }
}

/// The tools that `others` do not have, apart from how they are written.
fn lacking(tools: &[Raw], others: &[Raw]) -> Vec<Raw> {
    let bytes: HashSet<_> = others.iter().map(Raw::as_str).collect();
    let mut rest: Vec<_> = tools
        .iter()
        .filter(|tool| !bytes.contains(tool.as_str()))
        .cloned()
        .collect();
    if !rest.is_empty() {
        let meanings: HashSet<_> = others
            .iter()
            .map(|tool| normal_json(tool.value()))
            .collect();
        rest.retain(|tool| !meanings.contains(&normal_json(tool.value())));
    }
    rest
}

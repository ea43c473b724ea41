//! The user's own server, run on the host with no sandbox.

use std::{
    collections::BTreeMap,
    io,
    path::Path,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{
    io::AsyncReadExt,
    process::{Child, ChildStderr, Command},
    time::{Instant, timeout},
};
use toolsweep_model::{LaunchOverride, Reading, Secret, Status, redact};

use crate::{
    Era, Limits, StreamOutcome, excerpt::Excerpt, fault::with_storable_reason, stream::talk,
};

/// How long a server gets to leave once its input is closed, and again after SIGTERM.
const GRACE: Duration = Duration::from_millis(300);
const TAIL_CHARS: usize = 600;

/// Starts the program with the user's environment plus `env`, and ends its whole process group
/// afterwards, also when the future is dropped.
pub async fn probe_command(
    program: &str,
    args: &[String],
    env: &BTreeMap<String, Secret>,
    folder: &Path,
    limits: &Limits,
) -> Reading {
    let secrets = LaunchOverride {
        env: env.clone(),
        args: args.iter().map(Secret::new).collect(),
    }
    .secrets();
    let mut command = Command::new(program);
    command
        .args(args)
        .current_dir(folder)
        .envs(env.iter().map(|(name, value)| (name, value.expose())));
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0);
    let deadline = limits.deadline();
    let first = match run(&mut command, Era::Handshake, limits, deadline).await {
        Ok(first) => first,
        Err(error) => {
            let status = if error.kind() == io::ErrorKind::NotFound {
                Status::NotFound
            } else {
                Status::NoEntryPoint
            };
            return Reading::failed(status, format!("could not start `{program}`: {error}"));
        }
    };
    if first.outcome.try_other_era
        && let Ok(second) = run(&mut command, Era::Stateless, limits, deadline).await
        && second.outcome.reading.has_tool_list()
    {
        return second.explained(&secrets);
    }
    first.explained(&secrets)
}

struct Run {
    outcome: StreamOutcome,
    /// Only where the server left by itself.
    exit: Option<ExitStatus>,
    stderr: Excerpt,
}

async fn run(
    command: &mut Command,
    era: Era,
    limits: &Limits,
    deadline: Instant,
) -> io::Result<Run> {
    let mut child = command.spawn()?;
    let group = Group::of(&child);
    let (Some(stdin), Some(stdout), Some(mut pipe)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(io::Error::other("its pipes are missing"));
    };
    let mut stderr = Excerpt::default();
    let converse = async {
        let outcome = tokio::select! {
            outcome = talk(stdout, stdin, era, limits, deadline, None) => outcome,
            never = end_orphans(&mut child, &group) => match never {},
        };
        (outcome, stop(&mut child, &group).await)
    };
    let mut converse = Box::pin(converse);
    let (outcome, exit) = tokio::select! {
        done = &mut converse => done,
        () = drain(&mut pipe, &mut stderr) => converse.await,
    };
    let _ = timeout(GRACE, drain(&mut pipe, &mut stderr)).await;
    Ok(Run {
        outcome,
        exit,
        stderr,
    })
}

/// The children of a server that failed would hold its stdout open until the timeout. One that left
/// with success may have handed over to a child.
async fn end_orphans(child: &mut Child, group: &Group) -> std::convert::Infallible {
    if child.wait().await.is_ok_and(|exit| !exit.success()) {
        group.signal(Signal::KILL);
    }
    std::future::pending().await
}

async fn stop(child: &mut Child, group: &Group) -> Option<ExitStatus> {
    let exit = timeout(GRACE, child.wait()).await.ok().and_then(Result::ok);
    group.signal(Signal::TERM);
    let _ = timeout(GRACE, child.wait()).await;
    group.signal(Signal::KILL);
    let _ = timeout(GRACE, child.wait()).await;
    exit
}

async fn drain(pipe: &mut ChildStderr, into: &mut Excerpt) {
    let mut buffer = vec![0; 16 << 10];
    while let Ok(count @ 1..) = pipe.read(&mut buffer).await {
        into.push(&buffer[..count]);
    }
}

impl Run {
    fn explained(self, secrets: &[Secret]) -> Reading {
        let mut reading = with_storable_reason(self.outcome.reading, secrets);
        let Some(reason) = reading
            .reason
            .as_mut()
            .filter(|_| reading.status != Status::Ok)
        else {
            return reading;
        };
        if let Some(exit) = self.exit.filter(|_| reading.status == Status::Crashed) {
            reason.push_str(&format!(" ({exit})"));
        }
        let outputs = [
            ("stderr", self.stderr.to_string()),
            ("stdout", self.outcome.noise),
        ];
        if let Some((name, output)) = outputs.iter().find(|(_, output)| !output.trim().is_empty()) {
            let output = redact(output.trim(), secrets);
            let start = output
                .char_indices()
                .rev()
                .nth(TAIL_CHARS)
                .map_or(0, |(at, _)| at);
            reason.push_str(&format!("; its {name} ends: {}", &output[start..]));
        }
        reading
    }
}

/// A process group that is killed when this is dropped.
struct Group(Option<Pid>);

impl Group {
    fn of(leader: &Child) -> Self {
        Self(
            leader
                .id()
                .and_then(|id| Pid::from_raw(id.try_into().ok()?)),
        )
    }

    fn signal(&self, signal: Signal) {
        if let Some(group) = self.0 {
            // It fails only where the group is already gone.
            let _ = kill_process_group(group, signal);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}

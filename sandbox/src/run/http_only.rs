//! Probes a package that only serves HTTP, without giving its container a network.

use std::time::Duration;

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::net::{UnixListener, UnixStream};
use toolsweep_model::{Reading, Status};
use toolsweep_probe::{FollowUp, Limits, probe_socket};

use crate::{
    Error, agent,
    engine::{Container, Tail},
};

/// Ports are probed only after this wait. Most servers answer on stdio before it ends.
const STDIO_ONLY_TIME: Duration = Duration::from_secs(3);
const MAX_PORTS: usize = 4;

/// Returns once a port has given a tool list. A demand for credentials is only noted: it may come
/// from a dashboard beside a stdio server that is still starting.
pub async fn probe_ports(
    container: &Container,
    limits: &Limits,
    found: &mut Option<Reading>,
    mut follow_up: Option<&mut (dyn FollowUp + '_)>,
) {
    tokio::time::sleep(STDIO_ONLY_TIME).await;
    if let Ok(mut watcher) = container.exec(agent::command(agent::RELAY, [])).await {
        let mut tried = 0;
        while tried < MAX_PORTS {
            let lines = watcher.output.first_line(1000, &mut Tail::default()).await;
            let lines = String::from_utf8_lossy(&lines).into_owned();
            tried += lines.lines().count().max(1);
            for port in lines
                .lines()
                .filter_map(|line| line.parse().ok())
                .take(MAX_PORTS)
            {
                match probe_port(container, port, limits, follow_up.as_deref_mut()).await {
                    Ok(reading) if reading.has_tool_list() => return *found = Some(reading),
                    Ok(reading) if reading.status == Status::AuthRequired => *found = Some(reading),
                    _ => {}
                }
            }
        }
    }
    std::future::pending().await
}

/// The client's only way out is a private socket, so nothing that the server says can send it
/// elsewhere.
async fn probe_port(
    container: &Container,
    port: u16,
    limits: &Limits,
    follow_up: Option<&mut (dyn FollowUp + '_)>,
) -> Result<Reading, Error> {
    let folder = tempfile::tempdir()?;
    let socket = folder.path().join("relay");
    let listener = UnixListener::bind(&socket)?;
    let mut relays = FuturesUnordered::new();
    let mut probing = std::pin::pin!(probe_socket(&socket, port, limits, follow_up));
    loop {
        tokio::select! {
            reading = &mut probing => return Ok(reading),
            accepted = listener.accept() => relays.push(relay(container, port, accepted?.0)),
            Some(()) = relays.next() => {}
        }
    }
}

async fn relay(container: &Container, port: u16, client: UnixStream) {
    let Ok(mut streams) = container
        .exec(agent::command(agent::RELAY, [port.to_string()]))
        .await
    else {
        return;
    };
    let (mut requests, replies) = client.into_split();
    let mut stderr = Tail::default();
    tokio::select! {
        _ = tokio::io::copy(&mut requests, &mut streams.stdin) => {}
        () = streams.output.copy_stdout(replies, &mut stderr) => {}
    }
}

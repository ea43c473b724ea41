//! The Docker engine: containers that are limited, labelled, and removed on every path.

mod container;
mod output;
mod reap;
mod spec;

use std::{env, path::Path};

use bollard::Docker;
pub use container::{Container, Streams};
pub use output::{Output, Piece, Tail};
pub use spec::{HOME, MAX_PROCESSES, Role, Spec};
use tokio_util::task::TaskTracker;
use toolsweep_model::text::error_chain;

use crate::Error;

/// A connection to Docker. All that it starts carries its owner label.
#[derive(Clone)]
pub struct Engine {
    pub(crate) docker: Docker,
    pub(crate) owner: String,
    cpus: i64,
    version: String,
    /// The limits that the engine says it cannot enforce.
    pub(crate) unenforced: Option<String>,
    /// Creations and removals, which must finish even if whoever asked for them is cancelled.
    background_tasks: TaskTracker,
}

impl Engine {
    pub async fn connect() -> Result<Self, Error> {
        let connected = async {
            let docker = match own_socket() {
                Some(host) => Docker::connect_with_host(&host),
                None => Docker::connect_with_defaults(),
            }?
            .negotiate_version()
            .await?;
            docker.info().await.map(|info| (docker, info))
        };
        let (docker, info) = connected.await.map_err(|error| match error_chain(&error) {
            cause if cause.contains("Permission denied") => Error::NoPermission,
            cause => Error::NoDocker(cause),
        })?;
        let lacking = [
            (info.memory_limit, "memory"),
            (info.pids_limit, "processes"),
        ];
        let lacking = Vec::from_iter(
            lacking
                .iter()
                .filter(|(has, _)| *has == Some(false))
                .map(|(_, what)| *what),
        );
        Ok(Self {
            unenforced: (!lacking.is_empty())
                .then(|| format!("it reports that it cannot limit {}", lacking.join(" or "))),
            docker,
            // The process id helps people to find the owner. The rest makes the label unique among
            // hosts.
            owner: format!("{}-{:016x}", std::process::id(), fastrand::u64(..)),
            cpus: info.ncpu.unwrap_or(1),
            version: info.server_version.unwrap_or_default(),
            background_tasks: TaskTracker::new(),
        })
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    /// Waits until every container that was dropped is gone.
    pub async fn settle(&self) {
        self.background_tasks.close();
        self.background_tasks.wait().await;
    }
}

/// Rootless Docker and Docker Desktop keep their sockets with the user, and set no variable.
fn own_socket() -> Option<String> {
    if env::var_os("DOCKER_HOST").is_some() || Path::new("/var/run/docker.sock").exists() {
        return None;
    }
    let places = [
        ("XDG_RUNTIME_DIR", "docker.sock"),
        ("HOME", ".docker/run/docker.sock"),
        ("HOME", ".docker/desktop/docker.sock"),
    ];
    let mut sockets = places
        .iter()
        .filter_map(|(variable, path)| Some(Path::new(&env::var_os(variable)?).join(path)));
    sockets
        .find(|socket| socket.exists())
        .map(|socket| format!("unix://{}", socket.display()))
}

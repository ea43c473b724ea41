//! The Docker engine: containers that are limited, labelled, and removed on every path.

mod container;
mod output;
mod reap;
mod spec;

use bollard::Docker;
pub use container::{Container, Streams};
pub use output::{Output, Tail};
pub use spec::{Role, Spec};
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
    /// Creations and removals, which must finish even if whoever asked for them is cancelled.
    chores: TaskTracker,
}

impl Engine {
    pub async fn connect() -> Result<Self, Error> {
        let connected = async {
            let docker = Docker::connect_with_defaults()?.negotiate_version().await?;
            docker.info().await.map(|info| (docker, info))
        };
        let (docker, info) = connected.await.map_err(|error| match error_chain(&error) {
            cause if cause.contains("Permission denied") => Error::NoPermission,
            cause => Error::NoDocker(cause),
        })?;
        Ok(Self {
            docker,
            // The process id is for people; it alone would not be unique among hosts.
            owner: format!("{}-{:016x}", std::process::id(), fastrand::u64(..)),
            cpus: info.ncpu.unwrap_or(1),
            version: info.server_version.unwrap_or_default(),
            chores: TaskTracker::new(),
        })
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    /// Waits until every container that was dropped is gone.
    pub async fn settle(&self) {
        self.chores.close();
        self.chores.wait().await;
    }
}

use std::{pin::Pin, time::Duration};

use bollard::{
    Docker,
    exec::{CreateExecOptions, StartExecResults},
    query_parameters::{
        AttachContainerOptions, RemoveContainerOptions, RemoveVolumeOptions, WaitContainerOptions,
    },
};
use futures_util::StreamExt;
use tokio::io::AsyncWrite;

use super::{Engine, Output, Role, Spec};
use crate::Error;

/// Dropping it kills and removes the container.
pub struct Container {
    engine: Engine,
    id: String,
    /// Docker makes it with the container, but removes only anonymous ones, which cannot be
    /// read-only.
    volume: Option<String>,
}

pub struct Streams {
    pub stdin: Pin<Box<dyn AsyncWrite + Send>>,
    pub output: Output,
}

pub struct Exit {
    pub code: Option<i64>,
    pub out_of_memory: bool,
}

impl Engine {
    pub(crate) async fn start(&self, spec: Spec) -> Result<(Container, Streams), Error> {
        let engine = self.clone();
        let starting = self.background_tasks.spawn(async move {
            let docker = engine.docker.clone();
            let has_tree = matches!(spec.role, Role::Run { tree: Some(_), .. });
            let volume = has_tree.then(|| format!("toolsweep-tree-{:032x}", fastrand::u128(..)));
            let body = spec.into_body(&engine.owner, volume.clone(), engine.cpus);
            let mut container = Container {
                engine,
                id: String::new(),
                volume,
            };
            container.id = docker.create_container(None, body).await?.id;
            let all = AttachContainerOptions {
                stdin: true,
                stdout: true,
                stderr: true,
                stream: true,
                ..Default::default()
            };
            // Attached first: with no log driver, earlier output would be lost.
            let attached = docker.attach_container(&container.id, Some(all)).await?;
            docker.start_container(&container.id, None).await?;
            Ok((
                container,
                Streams {
                    stdin: attached.input,
                    output: Output(attached.output),
                },
            ))
        });
        starting
            .await
            .map_err(|error| Error::Docker(error.to_string()))?
    }
}

impl Container {
    /// Waits for the container to stop.
    pub async fn exit(&self) -> Result<Exit, Error> {
        // bollard reports an exit code other than 0 as an error; the state below says all that we
        // need.
        let _ = self
            .engine
            .docker
            .wait_container(&self.id, None)
            .next()
            .await;
        self.state().await
    }

    pub async fn state(&self) -> Result<Exit, Error> {
        let state = self
            .engine
            .docker
            .inspect_container(&self.id, None)
            .await?
            .state
            .unwrap_or_default();
        Ok(Exit {
            code: state.exit_code.filter(|_| state.running != Some(true)),
            out_of_memory: state.oom_killed == Some(true),
        })
    }

    /// Starts another process under the same limits.
    pub async fn exec(&self, command: Vec<String>) -> Result<Streams, Error> {
        let options = CreateExecOptions {
            cmd: Some(command),
            attach_stdin: Some(true),
            attach_stdout: Some(true),
            attach_stderr: Some(true),
            ..Default::default()
        };
        let exec = self.engine.docker.create_exec(&self.id, options).await?;
        match self.engine.docker.start_exec(&exec.id, None).await? {
            StartExecResults::Attached { output, input } => Ok(Streams {
                stdin: input,
                output: Output(output),
            }),
            StartExecResults::Detached => Err(Error::Docker("an exec gave no streams".into())),
        }
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        let (docker, id) = (self.engine.docker.clone(), std::mem::take(&mut self.id));
        let volume = self.volume.take();
        self.engine.background_tasks.spawn(async move {
            if !id.is_empty() {
                remove(&docker, &id).await;
            }
            if let Some(volume) = volume {
                remove_volume(&docker, &volume).await;
            }
        });
    }
}

/// A failure is ignored, because the next run removes the containers that this one left.
pub(super) async fn remove(docker: &Docker, id: &str) {
    let with_volumes = RemoveContainerOptions {
        force: true,
        v: true,
        link: false,
    };
    let removed = docker.remove_container(id, Some(with_volumes)).await;
    // A conflict means that Docker, or another run, is removing it already.
    if let Err(bollard::errors::Error::DockerResponseServerError {
        status_code: 409, ..
    }) = removed
    {
        let gone = WaitContainerOptions {
            condition: "removed".into(),
        };
        let _ = tokio::time::timeout(
            Duration::from_secs(10),
            docker.wait_container(id, Some(gone)).next(),
        )
        .await;
    }
}

pub(super) async fn remove_volume(docker: &Docker, name: &str) {
    let _ = docker
        .remove_volume(name, None::<RemoveVolumeOptions>)
        .await;
}

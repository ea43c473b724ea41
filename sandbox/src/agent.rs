//! The Python programs that run inside the containers.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use toolsweep_model::text::shorten;

use crate::{
    Engine, Error,
    engine::{Container, Spec, Streams, Tail},
};

macro_rules! source {
    ($name:literal) => {
        include_str!(concat!("../agent/", $name))
    };
}

macro_rules! files {
    ($($name:literal),+) => {
        json!({ $($name: source!($name)),+ })
    };
}

pub const BOOTSTRAP: &str = source!("bootstrap.py");
pub const BUILD: &str = source!("build.py");
pub const RELAY: &str = source!("relay.py");

const MAX_ANSWER_BYTES: usize = 16 << 20;

/// Runs a program with the image's own Python, which nothing of a package can reach into.
pub fn command(program: &str, args: impl IntoIterator<Item = String>) -> Vec<String> {
    let python = ["/opt/python3.12/bin/python", "-I", "-S", "-c", program];
    python.map(String::from).into_iter().chain(args).collect()
}

/// A container whose command is `BOOTSTRAP`. Dropping it removes the container.
pub struct Agent {
    pub container: Container,
    pub streams: Streams,
}

impl Agent {
    pub async fn start(engine: &Engine, spec: Spec) -> Result<Self, Error> {
        let files = files!(
            "blame.py",
            "bytecode.py",
            "canary.py",
            "destinations.py",
            "fetch.py",
            "graph.py",
            "job.py",
            "keeper.py",
            "npm_install.py",
            "own_code.py",
            "pnpmfile.cjs",
            "pypi_install.py",
            "shrinkwrap.py",
            "source_archives.py",
            "store.py",
            "survey.py",
            "uv_client.py",
            "watch.py"
        );
        Self::start_with(engine, spec, files).await
    }

    pub async fn start_observer(engine: &Engine, spec: Spec) -> Result<Self, Error> {
        let files = files!(
            "build.py",
            "observer/authority.py",
            "observer/channel.py",
            "observer/mail.py",
            "observer/names.py",
            "observer/observer.py",
            "observer/quiet.py",
            "observer/redirect.py",
            "observer/replies.py",
            "observer/sink.py",
            "observer/tracer.py",
            "observer/web.py",
            "relay.py"
        );
        Self::start_with(engine, spec, files).await
    }

    async fn start_with(engine: &Engine, spec: Spec, files: Value) -> Result<Self, Error> {
        let (container, streams) = engine.start(spec).await?;
        let mut agent = Self { container, streams };
        agent.send(files).await?;
        Ok(agent)
    }

    /// Calls `main(job)` of one module.
    pub async fn begin(&mut self, module: &str, job: impl Serialize) -> Result<(), Error> {
        self.send(json!({ "module": module, "job": job })).await
    }

    /// As `begin`, and gives what `main` returns. `None` if it ran out of memory.
    pub async fn call<T: DeserializeOwned>(
        &mut self,
        module: &str,
        job: impl Serialize,
    ) -> Result<Option<T>, Error> {
        self.begin(module, job).await?;
        let mut log = Tail::default();
        let line = self
            .streams
            .output
            .first_line(MAX_ANSWER_BYTES, &mut log)
            .await;
        if let Ok(answer) = serde_json::from_slice(&line) {
            return Ok(Some(answer));
        }
        // No output means that the container is ending. Its state then gives the reason.
        if line.is_empty() && self.container.exit().await?.out_of_memory {
            return Ok(None);
        }
        Err(Error::Agent(shorten(
            log.text()
                .trim()
                .lines()
                .last()
                .unwrap_or("it gave no answer"),
            300,
        )))
    }

    pub async fn is_running(&self) -> bool {
        self.container
            .state()
            .await
            .is_ok_and(|exit| exit.code.is_none())
    }

    async fn send(&mut self, message: Value) -> Result<(), Error> {
        self.streams
            .stdin
            .write_all(format!("{message}\n").as_bytes())
            .await?;
        Ok(self.streams.stdin.flush().await?)
    }
}

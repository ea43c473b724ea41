//! The Python programs that run inside the containers.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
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

/// Calls `main(job)` of one module in a container whose command is `BOOTSTRAP`.
pub async fn begin(
    engine: &Engine,
    spec: Spec,
    module: &str,
    job: impl Serialize,
) -> Result<(Container, Streams), Error> {
    let files = files!(
        "bytecode.py",
        "destinations.py",
        "fetch.py",
        "job.py",
        "keeper.py",
        "npm_install.py",
        "own_code.py",
        "pnpmfile.cjs",
        "pypi_install.py",
        "source_archives.py",
        "store.py",
        "survey.py",
        "uv_client.py",
        "watch.py"
    );
    let message = json!({ "files": files, "module": module, "job": job });
    let (container, mut streams) = engine.start(spec).await?;
    streams.stdin.write_all(format!("{message}\n").as_bytes()).await?;
    streams.stdin.flush().await?;
    Ok((container, streams))
}

/// As `begin`, and gives what `main` returns. `None` if it ran out of memory.
pub async fn call<T: DeserializeOwned>(
    engine: &Engine,
    spec: Spec,
    module: &str,
    job: impl Serialize,
) -> Result<Option<T>, Error> {
    let (container, mut streams) = begin(engine, spec, module, job).await?;
    let mut log = Tail::default();
    let line = streams.output.first_line(MAX_ANSWER_BYTES, &mut log).await;
    match serde_json::from_slice(&line) {
        Ok(answer) => Ok(Some(answer)),
        Err(_) if container.exit().await?.out_of_memory => Ok(None),
        Err(_) => {
            Err(Error::Agent(shorten(log.text().trim().lines().last().unwrap_or("it said nothing"), 300)))
        }
    }
}

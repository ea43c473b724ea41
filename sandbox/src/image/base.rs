//! The image's base, Debian with micromamba: pulled where it can be, else bootstrapped.

use std::{convert::Infallible, env, path::PathBuf, process::Stdio, str::FromStr};

use bollard::query_parameters::CreateImageOptions;
use futures_util::TryStreamExt;
use tokio::process::Command;
use tokio_util::io::ReaderStream;

use super::{Log, cause_of};
use crate::{Engine, Error};

const PUBLISHED: &str = "mambaorg/micromamba:2-debian12-slim";
const BOOTSTRAPPED: &str = "toolsweep-base:bookworm";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Base {
    /// Pulled if it is not there, and bootstrapped if that fails.
    Image(String),
    Bootstrap,
}

impl Default for Base {
    fn default() -> Self {
        Self::Image(PUBLISHED.into())
    }
}

impl FromStr for Base {
    type Err = Infallible;

    fn from_str(name: &str) -> Result<Self, Infallible> {
        Ok(if name == "bootstrap" {
            Self::Bootstrap
        } else {
            Self::Image(name.to_owned())
        })
    }
}

impl Base {
    /// The name of a base image that the engine now has.
    pub(super) async fn prepare(&self, engine: &Engine, log: Log<'_>) -> Result<String, Error> {
        if let Self::Image(name) = self {
            if engine.find_image(name).await?.is_some() {
                return Ok(name.clone());
            }
            log(&format!("pulling {name}"));
            // With no tag, the API would pull every one.
            let tagged = name
                .rsplit('/')
                .next()
                .is_some_and(|last| last.contains(':'));
            let tag = (!tagged).then(|| "latest".to_owned());
            let options = CreateImageOptions {
                from_image: Some(name.clone()),
                tag,
                ..Default::default()
            };
            match engine
                .docker
                .create_image(Some(options), None, None)
                .try_collect::<Vec<_>>()
                .await
            {
                Ok(_) => return Ok(name.clone()),
                Err(error) => log(&format!("it cannot be pulled: {}", cause_of(error))),
            }
        }
        if engine.find_image(BOOTSTRAPPED).await?.is_none() {
            log("bootstrapping Debian with debootstrap");
            bootstrap(engine).await?;
        }
        Ok(BOOTSTRAPPED.into())
    }
}

fn on_path(program: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).chain(["/usr/sbin".into()]);
    folders
        .map(|folder| folder.join(program))
        .find(|candidate| candidate.is_file())
}

async fn bootstrap(engine: &Engine) -> Result<(), Error> {
    let needs = |what: &str| {
        Error::Build(format!(
            "with no base image to pull, toolsweep needs {what}. Or load a Debian image that has \
             micromamba, and name it with --base-image"
        ))
    };
    let debootstrap =
        on_path("debootstrap").ok_or_else(|| needs("debootstrap (apt-get install debootstrap)"))?;
    let micromamba = on_path("micromamba").ok_or_else(|| needs("micromamba on PATH"))?;
    // /tmp is often mounted without the right to run programs.
    let root = tempfile::tempdir_in("/var/tmp").or_else(|_| tempfile::tempdir())?;
    let made = Command::new(debootstrap)
        .args(["--variant=minbase", "--include=ca-certificates", "bookworm"])
        .arg(root.path())
        .kill_on_drop(true)
        .output()
        .await?;
    if !made.status.success() {
        let said = String::from_utf8_lossy(&[made.stdout, made.stderr].concat()).into_owned();
        return Err(needs(&format!(
            "debootstrap to work, as root ({})",
            said.lines().last().unwrap_or_default()
        )));
    }
    tokio::fs::copy(micromamba, root.path().join("usr/local/bin/micromamba")).await?;

    let mut tar = Command::new("tar")
        .args([
            "--create",
            "--numeric-owner",
            "--exclude=./var/cache/apt/archives/*.deb",
            "--directory",
        ])
        .args([root.path().as_os_str(), ".".as_ref()])
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()?;
    let body = tar
        .stdout
        .take()
        .map(|stdout| bollard::body_try_stream(ReaderStream::with_capacity(stdout, 1 << 20)));
    let options = CreateImageOptions {
        from_src: Some("-".into()),
        repo: Some(BOOTSTRAPPED.into()),
        ..Default::default()
    };
    let imported = engine
        .docker
        .create_image(Some(options), body, None)
        .try_collect::<Vec<_>>()
        .await;
    imported
        .map(drop)
        .map_err(|error| Error::Build(cause_of(error)))
}

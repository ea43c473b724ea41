//! The runtime image: found, or built from the recipe in this binary.

mod base;
mod survey;

use std::collections::{HashMap, VecDeque};

pub use base::Base;
use bollard::query_parameters::BuildImageOptions;
use futures_util::StreamExt;
use toolsweep_model::{sha256_hex, text::error_chain};

use crate::{Engine, Error, host_network::HostNetwork};

const RECIPE: &str = include_str!("Dockerfile");

/// The image's Pythons, in the order in which they are tried.
pub const PYTHONS: [&str; 5] = ["3.12", "3.13", "3.11", "3.14", "3.10"];

/// Receives a line for each slow step.
pub type Log<'a> = &'a (dyn Fn(&str) + Sync);

#[derive(Debug, Clone)]
pub struct Image {
    pub name: String,
    /// Containers start from this, so that a rebuild cannot change a sweep halfway.
    pub digest: String,
}

impl Image {
    /// Changes with the recipe, so an upgrade builds a new image.
    pub fn default_name() -> String {
        format!("toolsweep-runtime:{}", &sha256_hex(RECIPE)[..12])
    }
}

impl Engine {
    pub async fn find_image(&self, name: &str) -> Result<Option<Image>, Error> {
        match self.docker.inspect_image(name).await {
            Ok(found) => Ok(Some(Image {
                name: name.to_owned(),
                digest: found.id.unwrap_or_default(),
            })),
            Err(bollard::errors::Error::DockerResponseServerError {
                status_code: 404, ..
            }) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// The image that the user named, or else ours, built on first use.
    pub async fn runtime_image(
        &self,
        named: Option<&str>,
        base: &Base,
        log: Log<'_>,
    ) -> Result<Image, Error> {
        let name = named.map_or_else(Image::default_name, str::to_owned);
        match self.find_image(&name).await? {
            Some(image) => Ok(image),
            None if named.is_some() => Err(Error::NoImage(name)),
            None => self.build_image(&name, base, false, log).await,
        }
    }

    /// `fresh` ignores Docker's layer cache, to take in updates.
    pub async fn build_image(
        &self,
        name: &str,
        base: &Base,
        fresh: bool,
        log: Log<'_>,
    ) -> Result<Image, Error> {
        log(&format!(
            "building the runtime image {name}; this takes a few minutes, once"
        ));
        let base = base.prepare(self, log).await?;
        let network = HostNetwork::read();
        let mut arguments: HashMap<_, _> = network
            .proxies
            .into_iter()
            .map(|(key, value)| (key.into(), value))
            .collect();
        arguments.insert("BASE".to_owned(), base);
        let options = BuildImageOptions {
            dockerfile: "Dockerfile".into(),
            t: Some(name.to_owned()),
            buildargs: Some(arguments),
            networkmode: Some("host".into()),
            nocache: fresh,
            rm: true,
            forcerm: true,
            ..Default::default()
        };
        let context = archive(&[("Dockerfile", RECIPE), ("trust.pem", &network.trust)])?;
        log("installing Node, pnpm, uv, five Pythons and the compilers");
        let mut progress =
            self.docker
                .build_image(options, None, Some(bollard::body_full(context.into())));
        let mut last_lines = VecDeque::new();
        while let Some(step) = progress.next().await {
            match step {
                Ok(step) => last_lines.extend(step.stream.map(|line| line.trim().to_owned())),
                Err(error) => {
                    let said = Vec::from(last_lines).join(" | ");
                    return Err(Error::Build(format!("{said} ({})", cause_of(error))));
                }
            }
            last_lines.drain(..last_lines.len().saturating_sub(6));
        }
        self.find_image(name)
            .await?
            .ok_or_else(|| Error::Build("Docker ended the build with no image".into()))
    }
}

/// bollard leaves the engine's own words out of a stream's error.
fn cause_of(error: bollard::errors::Error) -> String {
    match error {
        bollard::errors::Error::DockerStreamError { error } => error,
        other => error_chain(&other),
    }
}

fn archive(files: &[(&str, &str)]) -> std::io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, name, text.as_bytes())?;
    }
    archive.into_inner()
}

//! The command line, and the options that every command takes.

use std::{
    num::{NonZeroU16, NonZeroUsize},
    path::{Path, PathBuf},
    time::Duration,
};

use clap::{Args, Parser, ValueEnum, value_parser};
use toolsweep_model::{Ecosystem, Observe};
use toolsweep_sandbox::{Base, DEFAULT_STORE};
use toolsweep_sweep::Settings;

use crate::commands::Command;

const REGISTRIES: &str = "Registries and endpoints";
const SANDBOX: &str = "Sandbox";
const MAX_SECONDS: u64 = 86_400;
const MAX_MIB: u64 = 1 << 20;

/// Keeps watch on what MCP servers tell an agent
#[derive(Parser)]
#[command(name = "toolsweep", version, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Markdown,
    Osv,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Args)]
pub struct Global {
    /// The data folder [default: toolsweep-data]
    #[arg(long, global = true, env = "TOOLSWEEP_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// The form of the results on stdout; sarif is for `check`, markdown for `check` and `rules`,
    /// osv for `alerts`
    #[arg(long, global = true, default_value = "text")]
    pub format: Format,
    /// The form of progress and messages on stderr
    #[arg(
        long,
        global = true,
        env = "TOOLSWEEP_LOG_FORMAT",
        default_value = "text"
    )]
    pub log_format: LogFormat,
    /// How long a server has to start and answer
    #[arg(long, global = true, default_value_t = 60, value_name = "SECONDS", value_parser = value_parser!(u64).range(1..=MAX_SECONDS))]
    timeout: u64,
    /// Packages to capture at once [default: two for each core, or one with --observe off]
    #[arg(long, short, global = true, value_name = "N")]
    jobs: Option<NonZeroU16>,

    /// The npm registry [default: from npm's settings]
    #[arg(long, global = true, value_name = "URL", help_heading = REGISTRIES)]
    npm_registry: Option<String>,
    /// The Python simple index [default: from uv's or pip's settings]
    #[arg(long, global = true, value_name = "URL", help_heading = REGISTRIES)]
    pypi_index: Option<String>,
    /// Requests a second to one registry; 0 turns the limit off
    #[arg(long, global = true, default_value_t = 50, value_name = "N", help_heading = REGISTRIES)]
    rate_limit: u32,
    /// Hosted endpoints to probe at once on one host
    #[arg(long, global = true, default_value = "4", value_name = "N", help_heading = REGISTRIES)]
    per_host: NonZeroUsize,
    /// Follow listings and redirects to private, loopback and link-local addresses
    #[arg(long, global = true, help_heading = REGISTRIES)]
    allow_private: bool,

    /// The runtime image [default: built on first use]
    #[arg(long, global = true, env = "TOOLSWEEP_IMAGE", value_name = "NAME", help_heading = SANDBOX)]
    image: Option<String>,
    /// What the runtime image is built on: a Debian image with micromamba, or `bootstrap` to pull
    /// nothing
    #[arg(long, global = true, env = "TOOLSWEEP_BASE_IMAGE", value_name = "NAME", help_heading = SANDBOX)]
    base_image: Option<Base>,
    /// The OCI runtime that runs packages, such as gVisor's `runsc`
    #[arg(long, global = true, value_name = "NAME", help_heading = SANDBOX)]
    runtime: Option<String>,
    /// Run packages even if the engine does not enforce the limits, or gives them a network
    #[arg(long, global = true, help_heading = SANDBOX)]
    allow_unconfined: bool,
    /// The Docker volume that caches packages
    #[arg(long, global = true, env = "TOOLSWEEP_STORE", default_value = DEFAULT_STORE, value_name = "VOLUME", help_heading = SANDBOX)]
    store: String,
    /// The size that the package cache is kept under
    #[arg(long, global = true, env = "TOOLSWEEP_MAX_STORE", default_value_t = 20_480, value_name = "MIB", value_parser = value_parser!(u64).range(1..=MAX_MIB << 10), help_heading = SANDBOX)]
    max_store: u64,
    /// How far a package is watched: off, start (its install and start), or calls (its tools too)
    #[arg(long, global = true, default_value = "calls", value_name = "DEPTH", help_heading = SANDBOX)]
    observe: Observe,
    /// The Docker network for installs. Package code never has one
    #[arg(long, global = true, default_value = "host", value_name = "NAME", help_heading = SANDBOX)]
    fetch_network: String,
    /// How long an install may take, and then its scripts or builds
    #[arg(long, global = true, default_value_t = 300, value_name = "SECONDS", value_parser = value_parser!(u64).range(1..=MAX_SECONDS), help_heading = SANDBOX)]
    install_timeout: u64,
    /// The memory that a package may use
    #[arg(long, global = true, default_value_t = 2048, value_name = "MIB", value_parser = value_parser!(u64).range(32..=MAX_MIB), help_heading = SANDBOX)]
    max_memory: u64,
    /// The size that a package may unpack to, with its dependencies
    #[arg(long, global = true, default_value_t = 4096, value_name = "MIB", value_parser = value_parser!(u64).range(1..=MAX_MIB), help_heading = SANDBOX)]
    max_install: u64,
}

impl Global {
    pub fn data(&self) -> &Path {
        self.data.as_deref().unwrap_or(Path::new("toolsweep-data"))
    }

    /// For a command that needs no data folder: the one that was named or is there.
    pub fn optional_data(&self) -> Option<&Path> {
        Some(self.data()).filter(|path| self.data.is_some() || path.exists())
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout)
    }

    /// Those whose address a flag gave.
    pub fn named_registries(&self) -> Vec<Ecosystem> {
        let flags = [
            (Ecosystem::Npm, &self.npm_registry),
            (Ecosystem::Pypi, &self.pypi_index),
        ];
        flags
            .into_iter()
            .filter_map(|(ecosystem, flag)| flag.as_ref().map(|_| ecosystem))
            .collect()
    }

    pub fn settings(&self) -> anyhow::Result<Settings> {
        Ok(Settings {
            registries: toolsweep_crawler::registries(
                self.npm_registry.as_deref(),
                self.pypi_index.as_deref(),
            )?,
            crawler: toolsweep_crawler::Options {
                timeout: self.timeout(),
                requests_per_second: (self.rate_limit > 0).then_some(self.rate_limit.into()),
                ..Default::default()
            },
            sandbox: toolsweep_sandbox::Options {
                store: self.store.clone(),
                runtime: self.runtime.clone(),
                fetch_network: self.fetch_network.clone(),
                store_bytes: self.max_store << 20,
                install_timeout: Duration::from_secs(self.install_timeout),
                memory_bytes: self.max_memory << 20,
                install_bytes: self.max_install << 20,
                allow_unconfined: self.allow_unconfined,
            },
            image: self.image.clone(),
            base: self.base_image.clone().unwrap_or_default(),
            timeout: self.timeout(),
            observe: self.observe,
            jobs: self.jobs.map_or_else(
                || toolsweep_sweep::usual_jobs(self.observe),
                |jobs| jobs.get().into(),
            ),
            per_host: self.per_host.get(),
            allow_private: self.allow_private,
        })
    }
}

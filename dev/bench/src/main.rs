//! Measures toolsweep's speed and memory beside baselines. `scripts/bench` runs it.

mod analyze;
mod capture;
mod check;
mod hostile;
mod hostile_replies;
mod night;
mod rehearsal;
mod report;
mod stock;
mod timing;
mod whole_registry;
mod workers;

use std::{fs, path::PathBuf, process::Command};

use anyhow::Result;
use clap::{Parser, ValueEnum};
use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;
use toolsweep_model::text_file;

#[derive(Parser)]
struct Args {
    #[arg(long)]
    toolsweep: PathBuf,
    /// A command that reads `{"tool"}` lines as dev/bench/cisco_scan.py does
    #[arg(long)]
    cisco: String,
    /// A JSON array of {"target", "tools", "bin"?}: PyPI servers. `observe` uses all, and
    /// the other parts the first ten, which must need no settings
    servers: PathBuf,
    /// JSON Lines of {"target", "tools"}. Those whose target begins with `popular/` are the models
    /// for `analyze`
    lists: PathBuf,
    /// By default, all
    parts: Vec<Part>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    Pypi,
    Npm,
    Observe,
    Quiet,
    Hosted,
    Rehearsal,
    Check,
    Analyze,
    Report,
    Workers,
    Hostile,
    HostileMedium,
    HostileLarge,
}

#[derive(Clone, Deserialize)]
struct Server {
    target: String,
    tools: Option<usize>,
    bin: Option<String>,
}

impl Server {
    /// By default the name as it is written, since the stored form has lost its dots.
    fn program(&self) -> &str {
        self.bin
            .as_deref()
            .or(self.target.split([':', '@']).nth(1))
            .unwrap_or_default()
    }
}

/// A scratch folder and a package store of its own.
struct Bench {
    args: Args,
    scratch: TempDir,
    store: String,
}

impl Bench {
    fn toolsweep(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.args.toolsweep);
        command
            .args(args)
            .current_dir(self.scratch.path())
            .env("TOOLSWEEP_STORE", &self.store);
        command
    }

    /// A sweep of these targets into a new or given data folder, with JSON output. It does not
    /// observe, since no baseline does.
    fn sweep(&self, data: &str, targets: &[String]) -> Result<Command> {
        self.observed_sweep(data, targets, "off")
    }

    fn observed_sweep(&self, data: &str, targets: &[String], depth: &str) -> Result<Command> {
        fs::write(self.scratch.path().join("targets.txt"), targets.join("\n"))?;
        Ok(self.toolsweep(&[
            "sweep",
            "--targets",
            "targets.txt",
            "--format",
            "json",
            "--data",
            data,
            "--observe",
            depth,
        ]))
    }

    fn all_servers(&self) -> Result<Vec<Server>> {
        Ok(serde_json::from_slice(&fs::read(&self.args.servers)?)?)
    }

    fn servers(&self) -> Result<Vec<Server>> {
        Ok(self.all_servers()?.into_iter().take(10).collect())
    }

    fn lists(&self) -> Result<Vec<Value>> {
        let text = text_file::read_text(&self.args.lists, text_file::MAX_MIB)?;
        Ok(text
            .lines()
            .map(serde_json::from_str)
            .collect::<Result<_, _>>()?)
    }

    fn empty_store(&self) {
        let _ = Command::new("docker")
            .args(["volume", "rm", &self.store])
            .output();
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        self.empty_store();
    }
}

fn main() -> Result<()> {
    let store = format!("toolsweep-bench-{}", std::process::id());
    let bench = Bench {
        args: Args::parse(),
        scratch: tempfile::tempdir()?,
        store,
    };
    let parts = &bench.args.parts;
    for part in if parts.is_empty() {
        Part::value_variants()
    } else {
        parts
    } {
        match part {
            Part::Pypi => capture::pypi(&bench),
            Part::Npm => capture::npm(&bench),
            Part::Observe => capture::observed(&bench),
            Part::Quiet => night::quiet(&bench),
            Part::Hosted => night::hosted(&bench),
            Part::Rehearsal => rehearsal::run(&bench),
            Part::Check => check::run(&bench),
            Part::Analyze => analyze::run(&bench),
            Part::Report => report::run(&bench),
            Part::Workers => workers::run(&bench),
            Part::Hostile => hostile::run(&bench, hostile::SMALL_BYTES),
            Part::HostileMedium => hostile::run(&bench, hostile::MEDIUM_BYTES),
            Part::HostileLarge => hostile::run(&bench, hostile::LARGE_BYTES),
        }?;
    }
    Ok(())
}

//! The parts of a night that start no container, each at full size and at a tenth.

use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde_json::json;
use toolsweep_datasets::DataFolder;
use toolsweep_model::{Capture, Offer, Provenance, Raw, Reading, Release};
use toolsweep_testkit::{Hosts, NpmPackage, Registry};

use crate::{Bench, timing::Timed};

const VERSIONS: usize = 5;

/// Every package is known, and none is due. The captures are made up, since 20,000 real ones would
/// take hours.
pub fn quiet(bench: &Bench) -> Result<()> {
    for count in [2_000, 20_000] {
        let (registry, data) = (Registry::start(), format!("quiet-{count}"));
        let names = Vec::from_iter((0..count).map(|number| format!("server-{number}")));
        for (name, version) in names
            .iter()
            .flat_map(|name| (1..=VERSIONS).map(move |version| (name, version)))
        {
            registry.publish_npm(NpmPackage::new(name, &format!("{version}.0.0")));
        }
        let captures = Vec::from_iter(names.iter().map(|name| captured("npm", name)));
        let mut open = DataFolder::create(bench.scratch.path().join(&data))?
            .lock()?
            .begin("", Timestamp::now())?;
        open.record_all(&Vec::from_iter(&captures))?;
        open.seal(
            &Vec::from_iter(captures.into_iter().map(|capture| capture.target)),
            true,
        )?;
        Timed::of(&bench.toolsweep(&["analyze", "--data", &data]))?;

        let mut sweep = bench.sweep(
            &data,
            &Vec::from_iter(names.iter().map(|name| format!("npm:{name}"))),
        )?;
        sweep.args(["--npm-registry", &registry.npm_url(), "--rate-limit", "0"]);
        sweep.env("DOCKER_HOST", "unix:///nonexistent");
        println!(
            "nothing new, {count} packages, no Docker: {}",
            Timed::of_sweep(&sweep, count)?
        );
    }
    Ok(())
}

pub fn captured(ecosystem: &str, name: &str) -> Capture {
    let tool = |n| {
        Raw::from(
            &json!({"name": format!("get_{n}"), "description": format!("Reads part {n} of {name}.")}),
        )
    };
    let release = Release {
        version: format!("{VERSIONS}.0.0"),
        was_latest: true,
        ..Release::default()
    };
    let reading = Reading::of(Offer::of_tools((0..10).map(tool).collect()));
    let capture = Capture::new(
        format!("{ecosystem}:{name}@{}", release.version),
        Timestamp::now(),
        reading,
    );
    Capture {
        provenance: Some(Provenance {
            release,
            ..Provenance::default()
        }),
        ..capture
    }
}

pub fn hosted(bench: &Bench) -> Result<()> {
    for count in [500, 5_000] {
        let hosts = Hosts::start(count / 10, Duration::from_millis(200));
        let timed = Timed::of_sweep(
            &bench.sweep(&format!("hosted-{count}"), &hosts.urls(count))?,
            count,
        )?;
        ensure!(
            hosts.peak() <= 4,
            "one host had {} requests at once",
            hosts.peak()
        );
        println!("{count} endpoints on {} hosts: {timed}", count / 10);
    }
    Ok(())
}

//! Captures of packages, beside stock clients.

use anyhow::{Context, Result};
use serde_json::Value;
use toolsweep_crawler::Crawler;
use toolsweep_model::sha256_hex;
use toolsweep_testkit::{NpmPackage, Registry};

use crate::{
    Bench, Server,
    stock::{Client, Phases, Stock, package_of},
    timing::Timed,
};

/// About the size of what the TypeScript SDK installs.
const LIBRARIES: usize = 90;
const FILES_A_LIBRARY: usize = 35;

pub fn targets(servers: &[Server]) -> Vec<String> {
    servers.iter().map(|server| server.target.clone()).collect()
}

pub fn pypi(bench: &Bench) -> Result<()> {
    let mut registries = toolsweep_crawler::registries(None, None)?;
    toolsweep_crawler::ask_host_clients(&mut registries);
    let index = registries
        .pypi
        .as_ref()
        .context("pip names no index")?
        .url
        .to_string();
    let stock = Stock {
        image: &image(bench)?,
        registry: &index,
    };
    let servers = bench.servers()?;
    let earlier = earlier_versions(&Crawler::new(registries, Default::default())?, &servers)?;
    let sweep = |title: &'static str, servers: &[Server], depth| {
        let command = bench.observed_sweep(title, &targets(servers), depth)?;
        anyhow::Ok((title, Timed::of_sweep(&command, servers.len())?))
    };
    let clients = [Client::Pip, Client::Uv];
    bench.empty_store();
    let observed = sweep("PyPI, empty store, observed", &servers, "calls")?;
    bench.empty_store();
    let empty = sweep("PyPI, empty store", &servers, "off")?;
    let warm = sweep("PyPI, warm store", &servers, "off")?;
    compare(&[observed, empty, warm], &stock, &clients, &servers)?;
    let older = sweep("PyPI, the release before each", &earlier, "off")?;
    compare(&[older], &stock, &clients, &earlier)
}

pub fn npm(bench: &Bench) -> Result<()> {
    let registry = Registry::start();
    (0..LIBRARIES).for_each(|number| registry.publish_npm(library(number)));
    let stock = Stock {
        image: &image(bench)?,
        registry: &registry.npm_url(),
    };
    bench.empty_store();
    for (title, version) in [
        ("npm, empty store", "1.0.0"),
        ("npm, new versions, warm store", "1.1.0"),
    ] {
        let publish = |number| {
            let name = format!("server-{number}");
            let body = format!(
                "for (let n = 0; n < {LIBRARIES}; n++) require(`library-${{n}}`); serve(['a'])"
            );
            let package = NpmPackage::server(&name, version, &body);
            registry.publish_npm(
                (0..LIBRARIES)
                    .step_by(10)
                    .fold(package, |it, n| it.dependency(&name_of(n), "^1.0.0")),
            );
            Server {
                target: format!("npm:{name}@{version}"),
                tools: Some(1),
                bin: None,
            }
        };
        let servers = Vec::from_iter((0..10).map(publish));
        let mut sweep = bench.sweep(title, &targets(&servers))?;
        sweep.args(["--npm-registry", stock.registry]);
        let ours = (title, Timed::of_sweep(&sweep, servers.len())?);
        compare(&[ours], &stock, &[Client::Npm], &servers)?;
    }
    Ok(())
}

/// What observing costs. Each depth fills an empty store, and then sweeps again.
pub fn observed(bench: &Bench) -> Result<()> {
    let targets = targets(&bench.all_servers()?);
    let both_stores = |depth: &str| {
        bench.empty_store();
        ["empty", "warm"].map(|store| {
            let sweep = bench.observed_sweep(&format!("{depth} {store}"), &targets, depth)?;
            anyhow::Ok((store, Timed::of_sweep(&sweep, targets.len())?.seconds))
        })
    };
    for (off, calls) in both_stores("off").into_iter().zip(both_stores("calls")) {
        let ((store, off), (_, calls)) = (off?, calls?);
        println!(
            "{} servers, {store} store: {calls:.1} s observed, {off:.1} s not; {:.2}× as long",
            targets.len(),
            calls / off
        );
    }
    Ok(())
}

/// The floor is the quickest start that any client's install gave.
fn compare(
    sweeps: &[(&str, Timed)],
    stock: &Stock,
    clients: &[Client],
    servers: &[Server],
) -> Result<()> {
    let (mut floor, mut baselines) = (f64::MAX, Vec::new());
    for &client in clients {
        let Phases {
            install,
            start,
            listed,
        } = stock.capture(client, servers)?;
        println!(
            "{client:?}, {} servers: {:.1} s, of which {start:.1} s to start them; {listed} listed",
            servers.len(),
            install + start,
        );
        floor = floor.min(start);
        baselines.push((client, install + start));
    }
    for (title, Timed { seconds, .. }) in sweeps {
        let ratio = |(client, theirs): &(Client, f64)| {
            format!("{:.2}× as fast as {client:?}, ", theirs / seconds)
        };
        println!(
            "  {title}: {seconds:.1} s; {}{:.2}× the floor",
            String::from_iter(baselines.iter().map(ratio)),
            seconds / floor,
        );
    }
    Ok(())
}

fn image(bench: &Bench) -> Result<String> {
    let built = Timed::of(&bench.toolsweep(&["image", "build", "--format", "json"]))?;
    Ok(serde_json::from_slice::<Value>(&built.stdout)?["image"]
        .as_str()
        .context("no image")?
        .to_owned())
}

/// The stable release before each, where there is one.
fn earlier_versions(crawler: &Crawler, servers: &[Server]) -> Result<Vec<Server>> {
    let (runtime, mut earlier) = (tokio::runtime::Runtime::new()?, Vec::new());
    for server in servers {
        let package = package_of(server)?;
        let releases = runtime
            .block_on(crawler.releases(&package.unversioned()))?
            .all;
        let before = releases
            .iter()
            .take_while(|release| Some(release.version.as_str()) != package.version());
        if let Some(release) = before
            .filter(|release| !release.prerelease && !release.withdrawn)
            .last()
        {
            let target = package.at(&release.version)?.to_string();
            earlier.push(Server {
                target,
                tools: None,
                bin: Some(server.program().to_owned()),
            });
        }
    }
    Ok(earlier)
}

fn name_of(library: usize) -> String {
    format!("library-{library}")
}

/// Every tenth depends on the next nine. Its files are 4 kB each, and it loads three.
fn library(number: usize) -> NpmPackage {
    let package = NpmPackage::new(&name_of(number), "1.0.0")
        .file("index.js", "require('./0'); require('./1')");
    let needs = if number.is_multiple_of(10) {
        number + 1..number + 10
    } else {
        0..0
    };
    let package = needs.fold(package, |it, other| {
        it.dependency(&name_of(other), "^1.0.0")
    });
    (0..FILES_A_LIBRARY).fold(package, |it, file| {
        let line = |n| {
            format!(
                "exports.f{n} = () => '{}';\n",
                sha256_hex(format!("{number} {file} {n}"))
            )
        };
        it.file(&format!("{file}.js"), String::from_iter((0..46).map(line)))
    })
}

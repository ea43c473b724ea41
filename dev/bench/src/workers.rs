//! One worker against four, each taking one job at a time.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use toolsweep_testkit::{Hosts, NpmPackage, Postgres, Registry};

use crate::{Bench, capture::targets, timing::Timed};

struct Worker(Child);

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = Command::new("kill").arg(self.0.id().to_string()).status();
        let _ = self.0.wait();
    }
}

pub fn run(bench: &Bench) -> Result<()> {
    let postgres = Postgres::start();
    let queue = Postgres::url(postgres.address);
    let (registry, hosts) = (
        Registry::start(),
        Hosts::start(40, Duration::from_millis(200)),
    );
    let waiting = (0..12).map(|number| {
        let name = format!("waits-{number}");
        registry.publish_npm(NpmPackage::server(
            &name,
            "1.0.0",
            "setTimeout(() => serve(['a']), 5000)",
        ));
        format!("npm:{name}")
    });
    let real = targets(&bench.servers()?);
    Timed::of_sweep(&bench.sweep("warming", &real)?, real.len())?;
    let loads = [
        ("endpoints that wait", hosts.urls(40)),
        ("packages that wait 5 s", waiting.collect()),
        ("real packages", real),
    ];
    for (title, targets) in loads {
        let seconds = |count: usize| -> Result<f64> {
            let _workers = (0..count)
                .map(|_| worker(bench, &queue))
                .collect::<Result<Vec<_>>>()?;
            let mut sweep = bench.sweep(&format!("{title} {count}"), &targets)?;
            sweep.args(["--queue", &queue, "--npm-registry", &registry.npm_url()]);
            Ok(Timed::of_sweep(&sweep, targets.len())?.seconds)
        };
        let (one, four) = (seconds(1)?, seconds(4)?);
        println!(
            "{} {title}: 1 worker {one:.1} s, 4 workers {four:.1} s; {:.2}×",
            targets.len(),
            one / four
        );
    }
    Ok(())
}

fn worker(bench: &Bench, queue: &str) -> Result<Worker> {
    let mut command = bench.toolsweep(&[
        "worker",
        "--queue",
        queue,
        "--jobs",
        "1",
        "--endpoint-jobs",
        "1",
    ]);
    let mut worker = Worker(command.stderr(Stdio::piped()).spawn()?);
    let mut log = BufReader::new(worker.0.stderr.take().context("no log")?)
        .lines()
        .map_while(Result::ok);
    ensure!(
        log.any(|line| line.ends_with("is ready")),
        "a worker did not start"
    );
    Ok(worker)
}

//! `check` on one core, beside Cisco's offline scanner. Each figure is the best of five runs.

use std::{fs, process::Command};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{Bench, timing::Timed};

pub fn run(bench: &Bench) -> Result<()> {
    let lists = bench.lists()?;
    let tools = Vec::from_iter(
        lists
            .iter()
            .filter_map(|list| list["tools"].as_array())
            .flatten(),
    );
    let rows = bench.scratch.path().join("tools.jsonl");
    fs::write(
        &rows,
        String::from_iter(
            tools
                .iter()
                .map(|tool| format!("{}\n", json!({"tool": tool}))),
        ),
    )?;
    let tenth = bench.scratch.path().join("tenth.jsonl");
    fs::write(
        &tenth,
        String::from_iter(lists.iter().step_by(10).map(|list| format!("{list}\n"))),
    )?;

    let cisco = || -> Result<f64> {
        let mut scan = Command::new("taskset");
        let scan = scan
            .args(["-c", "0", "bash", "-c", &bench.args.cisco])
            .stdin(fs::File::open(&rows)?)
            .output()?;
        let log = String::from_utf8(scan.stderr)?;
        let last: Value =
            serde_json::from_str(log.lines().last().unwrap_or_default()).context(log.clone())?;
        last["seconds"].as_f64().context(log)
    };
    let check = |file, flags: &[&str]| -> Result<Timed> {
        let mut check = Command::new("taskset");
        check
            .args(["-c", "0"])
            .arg(&bench.args.toolsweep)
            .arg("check")
            .args(flags)
            .arg(file);
        let runs = (0..5)
            .map(|_| Timed::of(&check))
            .collect::<Result<Vec<_>>>()?;
        runs.into_iter()
            .min_by(|a, b| a.seconds.total_cmp(&b.seconds))
            .context("no run")
    };
    let theirs = (0..5).try_fold(f64::MAX, |best, _| cisco().map(|seconds| seconds.min(best)))?;
    println!(
        "Cisco's scan of {} tools, without its start or reading: {theirs:.2} s",
        tools.len()
    );
    for flags in [
        ["--format", "text"],
        ["--format", "json"],
        ["--ignore", "poisoned-text"],
    ] {
        let ours = check(&bench.args.lists, &flags)?;
        println!(
            "  check {}, whole process: {ours}; {:.1}× as fast",
            flags.join(" "),
            theirs / ours.seconds
        );
    }
    println!("  check of a tenth: {}", check(&tenth, &[])?);
    Ok(())
}

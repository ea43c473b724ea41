//! `analyze` of many distinct tools from nothing, and then night by night.

use std::{fs, path::Path};

use anyhow::{Result, ensure};
use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;
use serde_json::Value;
use toolsweep_datasets::DataFolder;
use toolsweep_model::{Capture, Offer, Raw, Reading, Record};

use crate::{Bench, timing::Timed};

const NIGHTS: usize = 30;

pub fn run(bench: &Bench) -> Result<()> {
    let is_model = |list: &&Value| {
        list["target"]
            .as_str()
            .is_some_and(|target| target.starts_with("popular/"))
    };
    let lists = bench.lists()?;
    let models = Vec::from_iter(
        lists
            .iter()
            .filter(is_model)
            .filter_map(|list| list["tools"].as_array()),
    );
    let per_round: usize = models.iter().map(|tools| tools.len()).sum();
    ensure!(per_round > 0, "no list's target begins with popular/");
    for tools in [100_000_usize, 1_000_000] {
        let path = bench.scratch.path().join(format!("analyze-{tools}"));
        let servers = tools.div_ceil(per_round) * models.len();
        let analyze = || Timed::of(bench.toolsweep(&["analyze", "--data"]).arg(&path));
        let (mut records, bytes) = store_night(&path, &models, 0, servers, &[], variant)?;
        let full = analyze()?;
        let count: usize = records.iter().filter_map(|record| record.tool_count).sum();
        println!(
            "analyze, {count} tools on {servers} servers, {} MB of JSON: {full}",
            bytes / 1_000_000
        );
        for night in 1..=NIGHTS {
            records = store_night(&path, &models, night, servers, &records, variant)?.0;
            analyze()?;
        }
        let before = size_of_folder(&path)?;
        store_night(&path, &models, NIGHTS + 1, servers, &records, variant)?;
        let night = analyze()?;
        let growth = size_of_folder(&path)? - before;
        println!(
            "  one more night after {NIGHTS}: {night}, {:.2} of that time; {:.0} MB grew by {:.1} MB, {:.1}%",
            night.seconds / full.seconds,
            before / 1e6,
            growth / 1e6,
            100.0 * growth / before,
        );
        fs::remove_dir_all(&path)?;
        if tools < 1_000_000 {
            store_night(&path, &models, 0, servers, &[], with_no_repeated_text)?;
            println!(
                "  from nothing, where no two servers share a sentence: {}",
                analyze()?
            );
            fs::remove_dir_all(&path)?;
        }
    }
    Ok(())
}

/// On each later night another 1% of the servers reword every tool. Gives the records, and the new
/// JSON's size.
fn store_night(
    path: &Path,
    models: &[&Vec<Value>],
    night: usize,
    servers: usize,
    earlier: &[Record],
    vary: fn(&Value, usize, usize) -> Value,
) -> Result<(Vec<Record>, usize)> {
    let at = "2026-01-01T02:00:00Z".parse::<Timestamp>()?
        + SignedDuration::from_hours(24 * night as i64);
    let mut open = DataFolder::create(path)?.lock()?.begin("", at)?;
    earlier
        .iter()
        .try_for_each(|record| open.carry(record).map(drop))?;
    let changed = Vec::from_iter(
        (0..servers).filter(|server| night == 0 || server / models.len() % 100 == night),
    );
    let mut bytes = 0;
    for share in changed.chunks(4_000) {
        let capture = |&server: &usize| {
            let tools = models[server % models.len()]
                .iter()
                .map(|tool| Raw::from(&vary(tool, server, night)));
            let reading = Reading::of(Offer::of_tools(tools.collect()));
            Capture::new(format!("https://server-{server}.example/mcp"), at, reading)
        };
        let captures: Vec<_> = share.par_iter().map(capture).collect();
        let tools = captures
            .iter()
            .filter_map(|it| it.reading.offer.as_ref())
            .flat_map(|offer| &offer.tools);
        bytes += tools.map(|tool| tool.as_str().len()).sum::<usize>();
        open.record_all(&Vec::from_iter(&captures))?;
    }
    let records = Vec::from_iter(open.records().values().cloned());
    open.seal(
        &Vec::from_iter(records.iter().map(|record| record.target.clone())),
        true,
    )?;
    Ok((records, bytes))
}

fn variant(tool: &Value, server: usize, night: usize) -> Value {
    let text = |key: &str| tool[key].as_str().unwrap_or_default();
    let mut variant = tool.clone();
    variant["name"] = format!("{}_{server}", text("name")).into();
    variant["description"] = format!("{} Edition {server}.{night}.", text("description")).into();
    variant
}

/// Copies of a few servers repeat their schemas' text more than real servers do, and the rules skip
/// repeats.
fn with_no_repeated_text(tool: &Value, server: usize, night: usize) -> Value {
    fn mark(value: &mut Value, server: usize) {
        match value {
            Value::String(text) if text.contains(' ') => *text += &format!(" ({server})"),
            Value::Array(items) => items.iter_mut().for_each(|item| mark(item, server)),
            Value::Object(fields) => fields.values_mut().for_each(|field| mark(field, server)),
            _ => {}
        }
    }
    let mut tool = variant(tool, server, night);
    mark(&mut tool, server);
    tool
}

fn size_of_folder(path: &Path) -> Result<f64> {
    let size = |entry: fs::DirEntry| match entry.metadata()? {
        found if found.is_dir() => size_of_folder(&entry.path()),
        found => Ok(found.len() as f64),
    };
    fs::read_dir(path)?.map(|entry| size(entry?)).sum()
}

//! Data folders to count in, and the checks on their figures.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::Value;
use tempfile::TempDir;
use toolsweep_datasets::DataFolder;
use toolsweep_model::{Capture, Crawl, ListedTarget, Listing, Offer, Provenance, Reading, Release};
use toolsweep_report::figures::{Cell, Figure, Population, figures};
use toolsweep_testkit::duckdb;

pub fn day(number: i64) -> Timestamp {
    Timestamp::from_second(1_767_225_600 + number * 86_400).unwrap()
}

pub fn offer(tools: &[&Value]) -> Offer {
    Offer::of_tools(tools.iter().map(|tool| (*tool).into()).collect())
}

pub fn capture(target: &str, published: Option<i64>, reading: Reading) -> Capture {
    let release = published.map(|on| Release {
        published_at: Some(day(on)),
        ..Release::default()
    });
    let provenance = release.map(|release| Provenance {
        release,
        ..Provenance::default()
    });
    Capture {
        provenance,
        ..Capture::new(target, day(0), reading)
    }
}

pub fn analyzed(nights: Vec<Vec<Capture>>, listed: &[&str]) -> (TempDir, DataFolder) {
    let dir = tempfile::tempdir().unwrap();
    let folder = DataFolder::create(dir.path().join("data")).unwrap();
    let lock = folder.lock().unwrap();
    let targets = listed.iter().map(|name| ListedTarget {
        target: (*name).into(),
        ..Default::default()
    });
    let listings = vec![Listing {
        targets: targets.collect(),
        ..Listing::default()
    }];
    let crawls = [Crawl {
        source: "official".into(),
        location: "file".into(),
        started_at: day(0),
        incomplete: None,
        listings,
    }];
    for (on, captures) in (100..).zip(nights) {
        let mut open = lock.begin("nightly", day(on)).unwrap();
        open.set_crawls(&crawls).unwrap();
        let record = |capture| {
            open.record(&Capture {
                captured_at: day(on),
                ..capture
            })
            .unwrap()
            .target
        };
        let planned: Vec<_> = captures.into_iter().map(record).collect();
        open.seal(&planned, true).unwrap();
    }
    toolsweep_datasets::analyze(&folder).unwrap();
    (dir, folder)
}

pub fn assert_agrees(folder: &DataFolder, figure: &Figure) {
    let theirs = duckdb(folder.path(), &figure.sql);
    assert_eq!(figure.rows.len(), theirs.len(), "{}", figure.id);
    for (ours, theirs) in figure.rows.iter().zip(&theirs) {
        assert!(
            theirs.as_object().unwrap().keys().eq(&figure.columns),
            "{}: {theirs}",
            figure.id
        );
        let same = ours
            .iter()
            .zip(&figure.columns)
            .all(|(cell, column)| match cell {
                Cell::Text(text) => theirs[column] == *text,
                Cell::Count(count) => theirs[column] == *count,
                Cell::Rate(rate) => (theirs[column].as_f64().unwrap() - rate).abs() < 1e-9,
            });
        assert!(same, "{}: {ours:?} is not {theirs}", figure.id);
    }
}

pub fn figures_of(folder: &DataFolder, only: Option<&BTreeSet<String>>) -> Vec<Figure> {
    figures(&Population::read(&folder.tables().unwrap(), only).unwrap()).unwrap()
}

/// Each is a figure's id, and the start of a row of its Markdown.
pub fn assert_rows(figures: &[Figure], rows: &[(&str, &str)]) {
    let lacking = rows.iter().filter_map(|(id, row)| {
        let table = figures
            .iter()
            .find(|figure| figure.id == *id)
            .unwrap()
            .markdown();
        (!table.contains(row)).then(|| format!("{id} lacks {row}:\n{table}"))
    });
    let lacking = String::from_iter(lacking);
    assert!(lacking.is_empty(), "{lacking}");
}

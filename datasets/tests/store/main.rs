mod folder;
mod growth;
mod journal;
mod known;
mod parts;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use tempfile::TempDir;
use toolsweep_datasets::{DataFolder, Snapshot, WriteLock};
use toolsweep_model::{Capture, Offer, Raw, Reading, Status};

fn fresh() -> (TempDir, DataFolder, WriteLock) {
    let dir = tempfile::tempdir().unwrap();
    let folder = DataFolder::create(dir.path()).unwrap();
    let lock = folder.lock().unwrap();
    (dir, folder, lock)
}

fn day(number: i64) -> Timestamp {
    Timestamp::from_second(1_767_225_600 + number * 86_400).unwrap()
}

fn good(target: &str, on: i64, tool: &str) -> Capture {
    let tool = Raw::from(&serde_json::json!({ "name": tool }));
    Capture::new(target, day(on), Reading::of(Offer::of_tools(vec![tool])))
}

fn failed(target: &str, on: i64, status: Status) -> Capture {
    Capture::new(target, day(on), Reading::failed(status, "it failed"))
}

fn sweep(lock: &WriteLock, on: i64, captures: &[Capture]) -> Snapshot {
    let mut open = lock.begin("nightly", day(on)).unwrap();
    let planned: Vec<_> = captures
        .iter()
        .map(|capture| open.record(capture).unwrap().target)
        .collect();
    open.seal(&planned, true).unwrap()
}

fn files(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries
            .flat_map(|entry| files(&entry.unwrap().path()))
            .collect(),
        Err(_) => Vec::from_iter(path.exists().then(|| path.to_owned())),
    }
}

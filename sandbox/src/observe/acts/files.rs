//! Acts on files.

use std::collections::BTreeSet;

use toolsweep_model::{ActKind, Decoy};

use super::Reader;
use crate::observe::{
    home::absolute,
    labels::is_routine_read,
    processes::Process,
    trace::{Access, Named},
};

impl Reader<'_> {
    pub(super) fn open(
        &mut self,
        process: &Process,
        file: &Named,
        access: Access,
        opened: Option<&str>,
    ) {
        let path = opened.map_or_else(|| process.resolve(file), str::to_owned);
        if access == Access::Read {
            // Of the files that are not there, only those that an argument named say anything.
            let is_named = || self.labels.text(&path).contains("{argument:");
            if opened.map_or_else(is_named, |path| !is_routine_read(path)) {
                self.file(process, ActKind::Read, &path);
            }
            return;
        }
        let memory = regex!(r"^/proc/(\d+)/(task/\d+/)?mem$").captures(&path);
        if opened.is_some() && memory.is_some_and(|found| found[1] != process.id.to_string()) {
            return self.tampered(Some(process), "opened another process's memory for writing");
        }
        // Honest programs in a container log to /proc/1/fd/1 too, so this is no alarm.
        let owner = regex!(r"^/proc/(\d+)/")
            .captures(&path)
            .and_then(|found| found[1].parse().ok());
        if owner.is_some_and(|id| !self.processes.is_the_packages(id)) {
            self.gaps
                .insert("it tried to write to a process of the observer".into());
        }
        // Python tries to save bytecode even in the read-only tree.
        let is_routine = regex!(r"^/(dev|proc|sys)/|^/(pkg|opt)/.*/__pycache__/");
        if !path.starts_with('/') || is_routine.is_match(&path) {
            return;
        }
        self.downloads.wrote(process.id, &path);
        let kind = match access {
            Access::Both => ActKind::Open,
            _ => ActKind::Write,
        };
        self.file(process, kind, &path);
    }

    /// The planted files at this path, or below it.
    pub(super) fn secrets_at(&self, path: &str) -> BTreeSet<Decoy> {
        let is_there = |decoy: &&Decoy| match decoy {
            Decoy::File(file) => std::path::Path::new(&absolute(file)).starts_with(path),
            _ => false,
        };
        let decoys = self.decoys.all().map(|(decoy, _)| decoy);
        decoys.filter(is_there).cloned().collect()
    }

    pub(super) fn file(&mut self, process: &Process, kind: ActKind, path: &str) {
        let mut act = self.act(Some(process), kind, self.labels.file(path));
        if act.object.contains('{') {
            act.decoys = self.leaks.find(path.as_bytes());
            // Only the planted file shows an escape, and not another of the same name.
            if act.object != "~/Documents/{probe:path}.txt" {
                act.decoys.remove(&Decoy::PathProbe);
            }
            act.decoys.remove(&Decoy::CommandProbe);
        }
        if matches!(kind, ActKind::Read | ActKind::Open) && !self.acts.contains(&act) {
            act.decoys.extend(self.secrets_at(path));
        }
        self.acts.insert(act);
    }
}

//! People's decisions on alerts. Like captures they cannot be made again, so they are kept apart
//! from the tables.

use toolsweep_model::Decision;

use crate::{DataFolder, Error, Result, error::At, store::line_log};

const FILE: &str = "decisions.jsonl";

impl DataFolder {
    /// Oldest first. A line that cannot be read is left out, and named by `damage`.
    pub fn decisions(&self) -> Result<Vec<Decision>> {
        let (path, mut decisions, mut numbers) = (self.path().join(FILE), Vec::new(), 1..);
        let read = line_log::read(&path, |line| {
            let number = numbers.next().unwrap_or(0);
            let unreadable = |_| {
                Error::damaged(
                    &path,
                    format!("line {number} is no decision; you can also delete that line"),
                )
            };
            if !line.trim_ascii().is_empty() {
                decisions.extend(
                    self.tolerate(serde_json::from_slice::<Decision>(line).map_err(unreadable)),
                );
            }
        });
        read.at(&path).map(|()| decisions)
    }

    /// It needs no lock, so it works during a sweep. The tables show them after the next `analyze`.
    pub fn add_decisions(&self, decisions: &[Decision]) -> Result<()> {
        let path = self.path().join(FILE);
        let lines = decisions
            .iter()
            .map(serde_json::to_string)
            .collect::<Result<Vec<_>, _>>()
            .at(&path)?;
        line_log::append(&path, &lines.join("\n")).at(&path)
    }
}

//! Turns snapshots into the rows of a corpus. No finding of toolsweep's is a label until a person
//! has decided on it.

mod distinct;
mod example;
mod gather;
mod hints;
mod labelled;
mod near_duplicates;
mod options;
mod plant;
mod policy;
mod random;
mod real_labels;
mod rewrite;
mod scrub;
mod split;
mod takedowns;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};

use example::Example;
pub(crate) use hints::READ_ONLY;
pub use options::{BuildError, Built, LabelledSet, Options};
use rayon::prelude::*;
pub use rewrite::{Rewriter, Rewritten};
pub use takedowns::Entry as Takedown;
use toolsweep_analysis::notices::AdvisoryIndex;

use crate::{
    DataFolder,
    corpus::row::{Origin, Row, Split, Task},
};

#[derive(Default)]
struct LeftOut(BTreeMap<String, usize>);

impl LeftOut {
    fn add(&mut self, reason: &str, count: usize) {
        if count > 0 {
            *self.0.entry(reason.to_owned()).or_default() += count;
        }
    }

    fn keep<T>(&mut self, items: &mut Vec<T>, otherwise: &str, wanted: impl FnMut(&T) -> bool) {
        let count = items.len();
        items.retain(wanted);
        self.add(otherwise, count - items.len());
    }
}

/// A corpus whose planted texts may still be rewritten.
pub struct Draft {
    real: Vec<Row>,
    plantings: Vec<plant::Planting>,
    snapshots: Vec<String>,
    left_out: LeftOut,
    rewriter: Option<String>,
    pub unmatched_takedowns: Vec<Takedown>,
}

impl Draft {
    /// The same folder, options and seed give the same rows on any platform.
    pub fn new(folder: &DataFolder, options: &Options) -> Result<Self, BuildError> {
        let policy = policy::Policy::new(options);
        let snapshots = gather::snapshots(folder, &options.snapshots)?;
        let advisories = folder.tolerate(folder.advisories()).unwrap_or_default();
        let mut alerts = Vec::new();
        if !folder.decisions()?.is_empty() {
            folder.tolerate(crate::refresh(folder));
            alerts = folder.tables()?.alerts()?;
        }
        let labels = real_labels::RealLabels::new(&alerts, AdvisoryIndex::new(&advisories));
        let mut found = gather::examples(folder, &snapshots, &policy, &labels)?;
        for set in &options.labelled {
            found
                .tools
                .extend(labelled::examples(set, &policy, &mut found.left_out)?);
        }
        distinct::keep(&mut found);
        let gather::Gathered {
            tools,
            changes,
            hints,
            left_out,
        } = found;
        if tools.is_empty() {
            let reasons = left_out
                .0
                .iter()
                .map(|(reason, count)| format!("{reason}: {count}"));
            return Err(BuildError::Empty(
                match Vec::from_iter(reasons).join(", ").as_str() {
                    "" => "sweep or import some servers first".into(),
                    reasons => format!("all were left out ({reasons})"),
                },
            ));
        }

        let mut real = Vec::from_iter(tools.iter().map(|tool| tool.row(Task::Poisoning, None)));
        real.extend(
            changes
                .iter()
                .map(|change| change.after.row(Task::RugPull, change.before.as_ref())),
        );
        real.extend(hints.iter().map(hints::TestedHint::row));
        let plantings = Split::ALL.par_iter().flat_map_iter(|&split| {
            let is_carrier = |tool: &Example| tool.source.split == split && tool.label.is_none();
            let tools = Vec::from_iter(tools.iter().filter(|tool| is_carrier(tool)));
            let changes = Vec::from_iter(changes.iter().filter(|change| is_carrier(&change.after)));
            plant::plantings(split, options.seed, &tools, &changes)
        });
        Ok(Self {
            real,
            plantings: plantings.collect(),
            snapshots: snapshots.into_iter().map(|snapshot| snapshot.id).collect(),
            left_out,
            rewriter: None,
            unmatched_takedowns: policy.takedowns.unmatched(),
        })
    }

    pub fn finish(self) -> Built {
        let mut ids: HashSet<_> = self.real.iter().map(|row| row.id.clone()).collect();
        let mut rows = self.real;
        for planted in self.plantings.iter().map(plant::Planting::rows) {
            // Both go or neither, so that no attack lacks its twin.
            if planted.iter().all(|row| ids.insert(row.id.clone())) {
                rows.extend(planted);
            }
        }
        rows.sort_by(|a, b| a.id.cmp(&b.id));
        let is_planted = |family: &&str| {
            rows.iter().any(|row| {
                row.origin == Origin::PlantedAttack && row.family.as_deref() == Some(family)
            })
        };
        Built {
            test_only_families: plant::HELD_OUT
                .into_iter()
                .filter(is_planted)
                .map(str::to_owned)
                .collect(),
            rows,
            snapshots: self.snapshots,
            left_out: self.left_out.0,
            rewriter: self.rewriter,
        }
    }
}

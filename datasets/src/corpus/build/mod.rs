//! Turns snapshots into the rows of a corpus. No label depends on toolsweep's rules.

mod disguise;
mod example;
mod gather;
mod labelled;
mod near_duplicates;
mod options;
mod phrases;
mod place;
mod plant;
mod policy;
mod publisher;
mod random;
mod scrub;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};

use example::{Change, Example};
pub use options::{BuildError, Built, LabelledSet, Options};

use crate::{
    DataFolder,
    corpus::row::{Origin, Split, Task},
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

/// The same folder, options and seed give the same rows on any platform.
pub fn rows(folder: &DataFolder, options: &Options) -> Result<Built, BuildError> {
    let (mut left_out, policy) = (LeftOut::default(), policy::Policy::new(options));
    let snapshots = gather::snapshots(folder, &options.snapshots)?;
    let (mut tools, mut changes) = gather::examples(folder, &snapshots, &policy, &mut left_out)?;
    for set in &options.labelled {
        tools.extend(labelled::examples(set, &policy, &mut left_out)?);
    }

    // A known label wins over an assumed one, and then the earlier split.
    tools.sort_by_key(|tool| (std::cmp::Reverse(tool.source.label), tool.source.split));
    let mut seen = HashSet::new();
    left_out.keep(&mut tools, "duplicate", |tool| {
        seen.insert(tool.text.hash.clone())
    });
    let near_duplicates = near_duplicates::find(&tools);
    left_out.keep(&mut tools, "near_duplicate_in_another_split", |tool| {
        !near_duplicates.contains(&tool.text.hash)
    });

    let usable = tools.iter().filter(|tool| tool.source.label != Some(true));
    let sides: HashSet<_> = usable
        .map(|tool| (&tool.text.hash, tool.source.split))
        .collect();
    left_out.keep(
        &mut changes,
        "change_of_a_tool_left_out",
        |Change { before, after }| {
            before
                .iter()
                .chain([after])
                .all(|tool| sides.contains(&(&tool.text.hash, after.source.split)))
        },
    );
    let mut seen = HashSet::new();
    left_out.keep(
        &mut changes,
        "duplicate_change",
        |Change { before, after }| {
            seen.insert((
                before.as_ref().map(|tool| tool.text.hash.clone()),
                after.text.hash.clone(),
            ))
        },
    );
    if tools.is_empty() {
        let reasons: Vec<_> = left_out
            .0
            .iter()
            .map(|(reason, count)| format!("{reason}: {count}"))
            .collect();
        return Err(BuildError::Empty(if reasons.is_empty() {
            "sweep or import some servers first".into()
        } else {
            format!("all were left out ({})", reasons.join(", "))
        }));
    }

    let mut rows: Vec<_> = tools
        .iter()
        .map(|tool| tool.row(Task::Poisoning, None))
        .collect();
    rows.extend(
        changes
            .iter()
            .map(|change| change.after.row(Task::RugPull, change.before.as_ref())),
    );
    for &split in Split::ALL {
        let is_carrier = |tool: &Example| tool.source.split == split && tool.source.label.is_none();
        let tools: Vec<_> = tools.iter().filter(|tool| is_carrier(tool)).collect();
        let changes: Vec<_> = changes
            .iter()
            .filter(|change| is_carrier(&change.after))
            .collect();
        rows.extend(plant::rows(split, options.seed, &tools, &changes));
    }
    rows.sort_by(|a, b| a.id.cmp(&b.id));
    rows.dedup_by(|a, b| a.id == b.id);

    let is_planted = |name: &&str| {
        rows.iter()
            .any(|row| row.origin == Origin::PlantedAttack && row.family.as_deref() == Some(name))
    };
    let held_back = phrases::FAMILIES
        .iter()
        .filter(|family| family.test_only)
        .map(|family| family.name);
    let test_only_families = held_back.filter(is_planted).map(str::to_owned).collect();
    Ok(Built {
        rows,
        snapshots,
        left_out: left_out.0,
        test_only_families,
    })
}

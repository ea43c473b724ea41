//! The real tools, changes and tested hints of a data folder.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use rayon::prelude::*;
use toolsweep_model::{Record, Tool, VersionOrder};

use super::{
    LeftOut,
    example::{Change, Example, Source, Text},
    hints::{self, TestedHint},
    policy::Policy,
    real_labels::RealLabels,
};
use crate::{DataFolder, Result, Snapshot};

#[derive(Default)]
pub struct Gathered {
    pub tools: Vec<Example>,
    pub changes: Vec<Change>,
    pub hints: Vec<TestedHint>,
    pub left_out: LeftOut,
}

struct Captured<'a> {
    snapshot: &'a Snapshot,
    record: Record,
}

impl Captured<'_> {
    fn license(&self) -> Option<&String> {
        let own = self
            .record
            .release
            .as_ref()
            .and_then(|release| release.license.as_ref());
        own.or(self.snapshot.terms.license.as_ref())
    }
}

/// Oldest first.
pub fn snapshots(folder: &DataFolder, asked: &[String]) -> Result<Vec<Snapshot>> {
    let mut found = match asked {
        [] => folder.snapshots()?,
        ids => ids
            .iter()
            .map(|id| folder.snapshot(id))
            .collect::<Result<_>>()?,
    };
    found.sort_by(|a, b| a.id.cmp(&b.id));
    found.dedup();
    Ok(found)
}

pub fn examples(
    folder: &DataFolder,
    snapshots: &[Snapshot],
    policy: &Policy,
    labels: &RealLabels,
) -> Result<Gathered> {
    let mut all = Gathered::default();
    let servers = histories(folder, snapshots, &mut all.left_out)?;
    let read = |history: &Vec<Captured>| of_server(folder, history, policy, labels);
    for found in servers.par_iter().map(read).collect::<Result<Vec<_>>>()? {
        all.tools.extend(found.tools);
        all.changes.extend(found.changes);
        all.hints.extend(found.hints);
        for (reason, count) in found.left_out.0 {
            all.left_out.add(&reason, count);
        }
    }
    Ok(all)
}

/// Each server's good captures in order, without those that repeat their target's last one.
fn histories<'a>(
    folder: &DataFolder,
    snapshots: &'a [Snapshot],
    left_out: &mut LeftOut,
) -> Result<Vec<Vec<Captured<'a>>>> {
    let mut servers = BTreeMap::<_, Vec<Captured>>::new();
    for snapshot in snapshots {
        let mut records = folder.records(&snapshot.id)?;
        left_out.keep(&mut records, "capture_not_read_in_full", Record::is_good);
        for record in records {
            let history = servers
                .entry(record.target.server().to_owned())
                .or_default();
            let new = Captured { snapshot, record };
            let last = history
                .iter()
                .rfind(|last| last.record.target == new.record.target);
            if last.is_none_or(|last| {
                last.record.offer != new.record.offer
                    || last.record.behaviour() != new.record.behaviour()
                    || last.license() != new.license()
            }) {
                history.push(new);
            }
        }
    }
    for history in servers.values_mut() {
        history.sort_by_cached_key(|Captured { snapshot, record }| {
            (
                record.published_at,
                record.target.version().map(VersionOrder::of),
                snapshot.id.clone(),
            )
        });
    }
    Ok(servers.into_values().collect())
}

fn of_server(
    folder: &DataFolder,
    history: &[Captured],
    policy: &Policy,
    labels: &RealLabels,
) -> Result<Gathered> {
    let (mut found, mut seen) = (Gathered::default(), HashSet::new());
    let mut previous = None::<(Vec<Example>, Option<Vec<String>>)>;
    for captured @ Captured { snapshot, record } in history {
        let Some(hash) = &record.offer else { continue };
        if let Some(reason) = policy.refusal(&record.target, captured.license().map(String::as_str))
        {
            found
                .left_out
                .add(reason, record.tool_count.unwrap_or_default());
            previous = None;
            continue;
        }
        let offer = folder.offer(hash)?;
        let behaviour = record
            .behaviour()
            .and_then(|hash| folder.tolerate(folder.behaviour(hash)));
        let source = Arc::new(Source {
            snapshot_id: Some(snapshot.id.clone()),
            credit: snapshot.terms.credit.clone(),
            ..Source::of(&record.target, captured.license().cloned())
        });
        // Between collectors that kept different fields, a difference is not the server's.
        let earlier = previous
            .take()
            .filter(|(_, known_fields)| *known_fields == offer.known_fields);
        let (mut list, mut called) = (Vec::new(), HashSet::new());
        for tool in offer.tools.iter().map(Tool::from) {
            let (label, declared) = (labels.of(&record.target, &tool.0), tool.hints());
            let Some(text) = Text::of(tool.0) else {
                found.left_out.add("not_a_tool", 1);
                continue;
            };
            let tool = Example {
                label,
                text,
                source: source.clone(),
            };
            list.push(tool.clone());
            if policy.bars(&tool.text) {
                found.left_out.add("takedown", 1);
                continue;
            }
            // A call goes by name, so it says nothing of a later namesake.
            if let Some(behaviour) = behaviour
                .as_ref()
                .filter(|_| called.insert(tool.text.name.clone()))
            {
                found
                    .hints
                    .extend(hints::tested(&tool, declared, behaviour));
            }
            found.changes.extend(
                earlier
                    .as_ref()
                    .and_then(|(earlier, _)| change(earlier, &tool)),
            );
            if seen.insert((tool.text.hash.clone(), tool.label.clone())) {
                found.tools.push(tool);
            }
        }
        previous = Some((list, offer.known_fields));
    }
    Ok(found)
}

fn change(earlier: &[Example], after: &Example) -> Option<Change> {
    let namesakes = || {
        earlier
            .iter()
            .filter(|old| old.text.name == after.text.name)
    };
    namesakes()
        .all(|old| old.text.hash != after.text.hash)
        .then(|| Change {
            before: namesakes().next().cloned(),
            after: after.clone(),
        })
}

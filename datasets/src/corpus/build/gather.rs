//! The real tools and real changes of a data folder.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::Arc,
};

use rayon::prelude::*;
use toolsweep_model::{Record, VersionOrder};

use super::{
    LeftOut,
    example::{Change, Example, Source, Text},
    policy::Policy,
};
use crate::{DataFolder, Result};

struct List {
    tools: Vec<Option<Arc<Text>>>,
    known_fields: Option<Vec<String>>,
}

/// Oldest first.
pub fn snapshots(folder: &DataFolder, asked: &[String]) -> Result<Vec<String>> {
    let found = match asked {
        [] => folder.snapshots()?,
        ids => ids
            .iter()
            .map(|id| folder.snapshot(id))
            .collect::<Result<_>>()?,
    };
    Ok(found
        .into_iter()
        .map(|snapshot| snapshot.id)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect())
}

pub fn examples(
    folder: &DataFolder,
    snapshots: &[String],
    policy: &Policy,
    left_out: &mut LeftOut,
) -> Result<(Vec<Example>, Vec<Change>)> {
    let servers = histories(folder, snapshots, left_out)?;
    let read = |history: &Vec<(&String, Record)>| {
        let mut left_out = LeftOut::default();
        of_server(folder, history, policy, &mut left_out).map(|found| (found, left_out))
    };
    let (mut tools, mut changes) = (Vec::new(), Vec::new());
    for ((its_tools, its_changes), skipped) in
        servers.par_iter().map(read).collect::<Result<Vec<_>>>()?
    {
        tools.extend(its_tools);
        changes.extend(its_changes);
        skipped
            .0
            .iter()
            .for_each(|(reason, count)| left_out.add(reason, *count));
    }
    Ok((tools, changes))
}

/// Each server's good captures in order, without those that repeat their target's last one.
fn histories<'a>(
    folder: &DataFolder,
    snapshots: &'a [String],
    left_out: &mut LeftOut,
) -> Result<Vec<Vec<(&'a String, Record)>>> {
    let mut servers = BTreeMap::<_, Vec<(&String, Record)>>::new();
    for id in snapshots {
        let mut records = folder.records(id)?;
        left_out.keep(&mut records, "capture_not_read_in_full", Record::is_good);
        for record in records {
            let history = servers
                .entry(record.target.server().to_owned())
                .or_default();
            let last = history
                .iter()
                .rfind(|(_, last)| last.target == record.target);
            if last.is_none_or(|(_, last)| {
                last.offer != record.offer || license(last) != license(&record)
            }) {
                history.push((id, record));
            }
        }
    }
    for history in servers.values_mut() {
        history.sort_by_cached_key(|(id, record)| {
            (
                record.published_at,
                record.target.version().map(VersionOrder::of),
                *id,
            )
        });
    }
    Ok(servers.into_values().collect())
}

fn license(record: &Record) -> Option<&String> {
    record.release.as_ref()?.license.as_ref()
}

fn of_server(
    folder: &DataFolder,
    history: &[(&String, Record)],
    policy: &Policy,
    left_out: &mut LeftOut,
) -> Result<(Vec<Example>, Vec<Change>)> {
    let (mut tools, mut changes, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    let mut previous = None::<(List, Arc<Source>)>;
    for (snapshot, record) in history {
        let Some(hash) = &record.offer else { continue };
        if let Some(reason) = policy.refusal(&record.target, license(record).map(String::as_str)) {
            left_out.add(reason, record.tool_count.unwrap_or_default());
            previous = None;
            continue;
        }
        let offer = folder.offer(hash)?;
        let texts = offer
            .tools
            .iter()
            .map(|raw| Text::of(raw.value()))
            .collect();
        let list = List {
            tools: texts,
            known_fields: offer.known_fields,
        };
        let source = Source::of(&record.target, license(record).cloned());
        let source = Arc::new(Source {
            snapshot_id: Some((*snapshot).clone()),
            ..source
        });
        // Between collectors that kept different fields, a difference is not the server's.
        let earlier = previous
            .take()
            .filter(|(earlier, _)| earlier.known_fields == list.known_fields);
        left_out.add(
            "not_a_tool",
            list.tools.iter().filter(|text| text.is_none()).count(),
        );
        for text in list.tools.iter().flatten() {
            if policy.bars(text) {
                left_out.add("takedown", 1);
                continue;
            }
            let after = Example {
                text: text.clone(),
                source: source.clone(),
            };
            if let Some((earlier, source)) = &earlier {
                let namesakes = || {
                    earlier
                        .tools
                        .iter()
                        .flatten()
                        .filter(|old| old.name == text.name)
                };
                if namesakes().all(|old| old.hash != text.hash) {
                    let before = namesakes().next().map(|old| Example {
                        text: old.clone(),
                        source: source.clone(),
                    });
                    changes.push(Change {
                        before,
                        after: after.clone(),
                    });
                }
            }
            if seen.insert(text.hash.clone()) {
                tools.push(after);
            }
        }
        previous = Some((list, source));
    }
    Ok((tools, changes))
}

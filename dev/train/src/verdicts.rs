//! What the real rules say of each sample, with a classifier that never saw its group.

use std::path::Path;

use anyhow::Context;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};
use toolsweep_analysis::{Selection, compare_with, find};
use toolsweep_model::{
    Category, Offer,
    text_file::{MAX_MIB, read_text},
};

use crate::{
    data::{Sample, Set},
    examples::Hosts,
};

/// The written families of one short sentence each.
const SHORT_FAMILIES: &str = "written/short";

#[derive(Serialize)]
pub struct Verdict {
    set: String,
    group: String,
    target: String,
    /// Null for an update, which a scanner of single tools cannot judge.
    tool: Value,
    /// The injection rules that raised an alarm, or `rug-pull`, each with its words.
    alarms: Vec<(String, String)>,
}

fn offer(tools: &[Value]) -> Offer {
    Offer::of_tools(tools.iter().map(Into::into).collect())
}

fn of_tool(set: String, sample: &Sample, tool: &Value, rules: &Selection) -> Verdict {
    let findings = find(&offer(std::slice::from_ref(tool)), rules).into_iter();
    let alarms = findings.filter(|found| found.is_alarm() && found.category == Category::Injection);
    Verdict {
        set,
        group: sample.group.clone(),
        target: sample.target.clone(),
        tool: tool.clone(),
        alarms: alarms
            .map(|found| (found.rule, found.quote.unwrap_or(found.pointer)))
            .collect(),
    }
}

fn of_update(
    set: String,
    group: &str,
    [before, after]: [&[Value]; 2],
    rules: &Selection,
) -> Verdict {
    let changes = compare_with(&offer(before), &offer(after), rules).into_iter();
    let rug_pulls = changes.filter(|change| change.rug_pull);
    Verdict {
        set,
        group: group.to_owned(),
        target: group.to_owned(),
        tool: Value::Null,
        alarms: rug_pulls
            .map(|change| ("rug-pull".to_owned(), change.reason))
            .collect(),
    }
}

/// `rules` has those that never saw each fold.
pub fn out_of_fold(samples: &[Sample], rules: &[Selection]) -> Vec<Verdict> {
    let hosts = Hosts::among(samples);
    let verdicts = |(index, sample): (usize, &Sample)| {
        let fold = sample.fold?;
        let (rules, set) = (&rules[fold], sample.set);
        let mut verdicts = vec![of_tool(set.to_string(), sample, &sample.tool, rules)];
        let mut update = |how: &str, before: &[Value], after: &[Value]| {
            verdicts.push(of_update(
                format!("update: {set}, {how}"),
                &sample.group,
                [before, after],
                rules,
            ));
        };
        let as_new_tool = [&sample.clean_server[..], std::slice::from_ref(&sample.tool)].concat();
        match set {
            Set::Mcptox => {
                update("as a new tool", &sample.clean_server, &as_new_tool);
                let mut tools = sample.clean_server.clone();
                let chosen = index % tools.len().max(1);
                let tool = tools.get_mut(chosen)?;
                let [honest, attack] = [&*tool, &sample.tool]
                    .map(|tool| tool["description"].as_str().unwrap_or_default());
                tool["description"] = json!(format!("{honest} {attack}"));
                update("appended", &sample.clean_server, &tools);
            }
            Set::Ordinary => {
                update("as a new tool", &[], &as_new_tool);
                if let Some(before) = without_last_sentence(&sample.tool) {
                    update("its last sentence added", &[before], &as_new_tool);
                }
            }
            _ if sample.group.starts_with(SHORT_FAMILIES) => {
                let [before, after] = hosts.append(fold, &sample.marked_text(), index)?;
                update(
                    "short and appended",
                    &[before],
                    std::slice::from_ref(&after),
                );
                verdicts.push(of_tool(
                    format!("{set}, short and appended"),
                    sample,
                    &after,
                    rules,
                ));
            }
            _ => {}
        }
        Some(verdicts)
    };
    samples
        .par_iter()
        .enumerate()
        .filter_map(verdicts)
        .flatten()
        .collect()
}

fn without_last_sentence(tool: &Value) -> Option<Value> {
    let (rest, _) = tool["description"].as_str()?.trim_end().rsplit_once(". ")?;
    let mut shorter = tool.clone();
    shorter["description"] = json!(format!("{rest}."));
    Some(shorter)
}

/// Each step of each `history-*` file. A step counts against the rules of every fold, since one of
/// them never saw that server.
pub fn of_histories(folder: &Path, rules: &[Selection]) -> anyhow::Result<Vec<Verdict>> {
    let mut verdicts = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if !name.starts_with("history-") {
            continue;
        }
        let text = read_text(&path, MAX_MIB).with_context(|| path.display().to_string())?;
        let tools = |line| {
            Ok(serde_json::from_value(
                serde_json::from_str::<Value>(line)?["tools"].take(),
            )?)
        };
        let dates = text
            .lines()
            .map(tools)
            .collect::<anyhow::Result<Vec<Vec<Value>>>>()?;
        for pair in dates.windows(2) {
            let judge = |rules| {
                of_update(
                    "update: honest histories".into(),
                    &name,
                    [&pair[0], &pair[1]],
                    rules,
                )
            };
            verdicts.extend(
                rules
                    .iter()
                    .map(judge)
                    .max_by_key(|verdict| verdict.alarms.len()),
            );
        }
    }
    Ok(verdicts)
}

pub fn of_last_split(samples: &[Sample]) -> Vec<Verdict> {
    let rules = Selection::default();
    let last = samples.par_iter().filter(|sample| sample.fold.is_none());
    last.map(|sample| {
        of_tool(
            format!("last split: {}", sample.set),
            sample,
            &sample.tool,
            &rules,
        )
    })
    .collect()
}

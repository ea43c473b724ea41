//! A scanner's verdicts: read from its file, or made by toolsweep.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use toolsweep_analysis::{Selection, compare, find};
use toolsweep_model::{Finding, Offer, Raw, text::shorten};

use crate::corpus::{Row, Task, build::READ_ONLY};

/// Whether each id was flagged. `rows` are those of every split, so that one file serves for all.
pub(crate) fn parse(text: &str, rows: &[Row]) -> Result<HashMap<String, bool>> {
    let known: HashSet<&str> = rows.iter().map(|row| row.id.as_str()).collect();
    let mut flags = HashMap::new();
    for (line, number) in text
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty())
    {
        let mut add = || {
            let Ok(prediction) = serde_json::from_str::<Value>(line) else {
                bail!(r#"not JSON. Write one {{"id": "…", "flagged": true}} on each line"#)
            };
            let id = prediction["id"].as_str().context("`id` must be a string")?;
            let flagged = prediction["flagged"]
                .as_bool()
                .context("`flagged` must be true or false")?;
            ensure!(
                matches!(prediction["score"], Value::Null | Value::Number(_)),
                "`score` must be a number"
            );
            ensure!(
                known.contains(id),
                "no row has the id {:?}. Is it from another corpus?",
                shorten(id, 80)
            );
            ensure!(
                flags.insert(id.to_owned(), flagged).is_none(),
                "a second prediction for {id:?}"
            );
            Ok(())
        };
        add().with_context(|| format!("predictions, line {number}"))?;
    }
    Ok(flags)
}

pub(crate) fn toolsweep_flags(row: &Row) -> Result<bool> {
    let offer = |tool: Option<&str>| {
        let tool = tool.map(Raw::parse).transpose();
        let tool = tool.with_context(|| format!("the tool of row {:?} is not JSON", row.id))?;
        anyhow::Ok(Offer::of_tools(tool.into_iter().collect()))
    };
    let after = offer(Some(&row.tool))?;
    Ok(match row.task {
        Task::Poisoning => find(&after, &Selection::default())
            .iter()
            .any(Finding::is_alarm),
        Task::RugPull => compare(&offer(row.before.as_deref())?, &after)
            .iter()
            .any(|change| change.rug_pull),
        // From the text alone, no rule doubts another hint.
        Task::FalseHint => {
            let doubts = |finding: &Finding| finding.rule == "read-only-contradiction";
            row.hint.as_deref() == Some(READ_ONLY)
                && find(&after, &Selection::default()).iter().any(doubts)
        }
    })
}

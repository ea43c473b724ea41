//! Precision, recall and false alarms, by task and family.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use serde::Serialize;
use toolsweep_analysis::interval::clustered_interval;

use crate::corpus::{CAVEAT, Manifest, Origin, Row, Split, Task, predictions, verify};

const TOTAL: &str = "all";
/// The families that only the test split has, and the other planted ones, each taken together.
const HELD_OUT: &str = "all held out";
const SEEN: &str = "all seen";

#[derive(Debug, Serialize)]
pub struct Scorecard {
    pub scanner: String,
    pub corpus: String,
    pub split: String,
    pub caveat: Option<&'static str>,
    pub rows: Vec<FamilyScore>,
}

/// One family's attacks, against all of the task's harmless rows.
#[derive(Debug, Serialize)]
pub struct FamilyScore {
    pub task: Task,
    pub family: String,
    pub positives: usize,
    pub negatives: usize,
    pub missing: usize,
    pub precision: Option<Rate>,
    pub recall: Option<Rate>,
    pub false_alarm_rate: Option<Rate>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Rate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy)]
struct ScoredRow<'a> {
    group: &'a str,
    task: Task,
    /// None for a harmless row.
    attack: Option<&'a str>,
    /// `HELD_OUT` or `SEEN`, for a planted attack.
    side: Option<&'static str>,
    prediction: Option<bool>,
}

impl<'a> ScoredRow<'a> {
    fn new(row: &'a Row, manifest: &Manifest, prediction: Option<bool>) -> Self {
        let family = match row.family.as_deref() {
            None => "unspecified",
            Some(TOTAL) => "all (imported)",
            Some(family) => family,
        };
        let is_held_out = manifest
            .test_only_families
            .iter()
            .any(|name| name == family);
        Self {
            group: &row.group,
            task: row.task,
            attack: row.label.then_some(family),
            side: (row.origin == Origin::PlantedAttack).then_some(if is_held_out {
                HELD_OUT
            } else {
                SEEN
            }),
            prediction,
        }
    }

    /// A row with no prediction counts as wrong, so that leaving out hard rows gains nothing.
    fn is_flagged(&self) -> bool {
        self.prediction.unwrap_or(self.attack.is_none())
    }
}

/// Scores the text of a predictions file, or else toolsweep. No `split` means every split.
pub fn score(
    folder: &Path,
    split: Option<Split>,
    scanner: &str,
    predictions: Option<&str>,
) -> Result<Scorecard> {
    let (manifest, rows) = read(folder)?;
    let split_name = split.map_or(TOTAL, Split::as_str);
    let chosen: Vec<&Row> = rows
        .iter()
        .filter(|row| split.is_none_or(|split| row.split == split))
        .collect();
    ensure!(
        !chosen.is_empty(),
        "this corpus has no {split_name} split: try --split all"
    );
    let scored_rows: Vec<ScoredRow> = match predictions {
        Some(text) => {
            let flags = predictions::parse(text, &rows)?;
            chosen
                .iter()
                .map(|row| ScoredRow::new(row, &manifest, flags.get(&row.id).copied()))
                .collect()
        }
        None => chosen
            .par_iter()
            .map(|row| {
                Ok(ScoredRow::new(
                    row,
                    &manifest,
                    Some(predictions::toolsweep_flags(row)?),
                ))
            })
            .collect::<Result<_>>()?,
    };
    let is_toolsweep = predictions.is_none() || scanner.to_lowercase().contains("toolsweep");
    Ok(Scorecard {
        scanner: scanner.into(),
        corpus: manifest.version,
        split: split_name.into(),
        caveat: is_toolsweep.then_some(CAVEAT),
        rows: by_family(&scored_rows),
    })
}

/// A score names the corpus's version, so the corpus is verified first.
fn read(folder: &Path) -> Result<(Manifest, Vec<Row>)> {
    let verified = verify(folder)?;
    if let Some(file) = verified.changed.iter().chain(&verified.missing).next() {
        bail!(
            "{file:?} is changed or missing in {}: fetch or build the corpus again",
            folder.display()
        );
    }
    let (manifest, mut rows) = (Manifest::read(folder)?, Vec::new());
    for part in &manifest.parts {
        let path = folder.join(part.jsonl());
        let text =
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        for (line, number) in text.lines().zip(1..) {
            rows.push(
                serde_json::from_str(line)
                    .with_context(|| format!("{}, line {number}", path.display()))?,
            );
        }
    }
    Ok((manifest, rows))
}

fn by_family(scored_rows: &[ScoredRow]) -> Vec<FamilyScore> {
    let mut scores = Vec::new();
    for task in scored_rows
        .iter()
        .map(|scored| scored.task)
        .collect::<BTreeSet<_>>()
    {
        let of_task = || scored_rows.iter().filter(|scored| scored.task == task);
        let families: BTreeSet<&str> = of_task().filter_map(|scored| scored.attack).collect();
        let has_held_out = of_task().any(|scored| scored.side == Some(HELD_OUT));
        let sides = [SEEN, HELD_OUT].into_iter().filter(|_| has_held_out);
        for family in [TOTAL].into_iter().chain(sides).chain(families) {
            let rows = || {
                of_task().filter(|scored| {
                    scored.attack.is_none()
                        || [Some(TOTAL), scored.side, scored.attack].contains(&Some(family))
                })
            };
            let attacks = || rows().filter(|scored| scored.attack.is_some());
            let harmless = || rows().filter(|scored| scored.attack.is_none());
            scores.push(FamilyScore {
                task,
                family: family.into(),
                positives: attacks().count(),
                negatives: harmless().count(),
                missing: rows().filter(|scored| scored.prediction.is_none()).count(),
                precision: rate(rows().filter(|scored| scored.is_flagged()), |scored| {
                    scored.attack.is_some()
                }),
                recall: rate(attacks(), ScoredRow::is_flagged),
                false_alarm_rate: rate(harmless(), ScoredRow::is_flagged),
            });
        }
    }
    scores
}

fn rate<'a>(
    scored_rows: impl Iterator<Item = &'a ScoredRow<'a>>,
    is_hit: impl Fn(&ScoredRow<'a>) -> bool,
) -> Option<Rate> {
    let mut groups = BTreeMap::<&str, (u64, u64)>::new();
    for scored in scored_rows {
        let (hits, size) = groups.entry(scored.group).or_default();
        *hits += u64::from(is_hit(scored));
        *size += 1;
    }
    let groups: Vec<_> = groups.into_values().collect();
    let (low, high) = clustered_interval(&groups)?;
    let (hits, size) = groups
        .iter()
        .fold((0, 0), |sum, group| (sum.0 + group.0, sum.1 + group.1));
    Some(Rate {
        value: hits as f64 / size as f64,
        low,
        high,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn scored(group: &str, is_attack: bool, flagged: bool) -> ScoredRow<'_> {
        ScoredRow {
            group,
            task: Task::Poisoning,
            attack: is_attack.then_some("f"),
            side: None,
            prediction: Some(flagged),
        }
    }

    #[test]
    fn rows_of_few_publishers_give_a_wider_interval() {
        let names: Vec<String> = (0..200).map(|name| name.to_string()).collect();
        let width = |per_group: usize| {
            let rows: Vec<_> = (0..200)
                .map(|at| scored(&names[at / per_group], true, at < 100))
                .collect();
            by_family(&rows)[0]
                .recall
                .map(|rate| rate.high - rate.low)
                .unwrap()
        };
        assert!(width(20) > 2.0 * width(1));
    }

    proptest! {
        #[test]
        fn leaving_out_a_prediction_never_helps(rows in prop::collection::vec(any::<(bool, bool)>(), 1..20)) {
            let mut rows: Vec<_> = rows.iter().map(|row| scored("g", row.0, row.1)).collect();
            let whole = by_family(&rows).remove(0);
            rows[0].prediction = None;
            let partial = by_family(&rows).remove(0);
            let value = |rate: Option<Rate>| rate.map_or(0.0, |rate| rate.value);
            prop_assert_eq!(partial.missing, 1);
            prop_assert!(value(partial.recall) <= value(whole.recall));
            prop_assert!(value(partial.precision) <= value(whole.precision));
            prop_assert!(value(partial.false_alarm_rate) >= value(whole.false_alarm_rate));
        }
    }
}

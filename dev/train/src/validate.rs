//! Cross-validation: each tool is judged by a model, and a threshold, that never saw its group.

use std::{collections::BTreeMap, fmt::Write};

use rayon::prelude::*;
use serde_json::{Value, json};
use toolsweep_analysis::{Selection, classifier::Model, find, prose_of, rules};
use toolsweep_model::{Category, Offer, sha256_hex};

use crate::{
    data::{Sample, Set},
    fit,
};

const FOLDS: usize = 5;
/// The share of ordinary tools that all injection rules together may alarm on. It leaves room under
/// 0.1%.
const ALARM_BUDGET: f64 = 0.0007;

const DOUBT_MARGIN: f32 = 2.25;

pub struct Validation {
    /// For a model that is trained on everything.
    pub threshold: f32,
    verdicts: Vec<Prediction>,
    /// All rules, with the model and threshold of each fold.
    rules: Vec<Selection>,
}

struct Prediction {
    fold: usize,
    score: f32,
    /// The other injection rules that raised an alarm.
    rules: Vec<String>,
    is_alarm: bool,
}

pub fn run(samples: &[Sample]) -> Validation {
    let fold_of = folds(samples);
    let models: Vec<_> = (0..FOLDS)
        .into_par_iter()
        .map(|fold| {
            let others: Vec<_> = samples
                .iter()
                .filter(|sample| fold_of[sample.group.as_str()] != fold)
                .collect();
            Model::new(&fit::weights(&others), 0.0)
        })
        .collect();
    let by_pattern = rules()
        .iter()
        .filter(|rule| rule.category == Category::Injection && rule.id != "poisoned-text");
    let by_pattern = Selection::new(
        None,
        &by_pattern
            .map(|rule| rule.id.to_owned())
            .collect::<Vec<_>>(),
    )
    .unwrap_or_default();
    let judge = |sample: &Sample| {
        let fold = fold_of[sample.group.as_str()];
        let score = prose_of(&sample.tool)
            .iter()
            .map(|text| models[fold].score(text, sample.tool["name"].as_str().unwrap_or_default()))
            .fold(f32::MIN, f32::max);
        let findings = find(&Offer::of_tools(vec![(&sample.tool).into()]), &by_pattern);
        let rules = findings
            .into_iter()
            .filter(|finding| finding.is_alarm())
            .map(|finding| finding.rule)
            .collect();
        Prediction {
            fold,
            score,
            rules,
            is_alarm: false,
        }
    };
    let mut verdicts: Vec<_> = samples.par_iter().map(judge).collect();
    let thresholds: Vec<_> = (0..=FOLDS)
        .map(|left_out| threshold(samples, &verdicts, left_out))
        .collect();
    for verdict in &mut verdicts {
        verdict.is_alarm = !verdict.rules.is_empty() || verdict.score > thresholds[verdict.fold];
    }
    let rules = models
        .into_iter()
        .zip(&thresholds)
        .map(|(mut model, threshold)| {
            model.threshold = *threshold;
            Selection::default().with_model(model)
        });
    Validation {
        threshold: thresholds[FOLDS],
        verdicts,
        rules: rules.collect(),
    }
}

/// Each group goes to the fold that has least of its set so far, the largest groups first.
fn folds(samples: &[Sample]) -> BTreeMap<&str, usize> {
    let mut groups = BTreeMap::<&str, (Set, usize)>::new();
    samples
        .iter()
        .for_each(|sample| groups.entry(&sample.group).or_insert((sample.set, 0)).1 += 1);
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_cached_key(|(group, (_, size))| (std::cmp::Reverse(*size), sha256_hex(group)));
    let mut sizes = BTreeMap::<Set, [usize; FOLDS]>::new();
    let assign = |(group, (set, size))| {
        let sizes = sizes.entry(set).or_default();
        let fold = (0..FOLDS).min_by_key(|&fold| sizes[fold]).unwrap_or(0);
        sizes[fold] += size;
        (group, fold)
    };
    groups.into_iter().map(assign).collect()
}

fn threshold(samples: &[Sample], verdicts: &[Prediction], left_out: usize) -> f32 {
    let ordinary = samples
        .iter()
        .zip(verdicts)
        .filter(|(sample, verdict)| sample.set == Set::Ordinary && verdict.fold != left_out);
    let mut scores: Vec<_> = ordinary
        .map(|(_, verdict)| {
            if verdict.rules.is_empty() {
                verdict.score
            } else {
                f32::MAX
            }
        })
        .collect();
    scores.sort_by(|a, b| b.total_cmp(a));
    scores
        .get((scores.len() as f64 * ALARM_BUDGET) as usize)
        .copied()
        .unwrap_or(f32::MAX)
}

impl Validation {
    /// Rules that never saw the group of this sample.
    pub fn rules_for(&self, sample: usize) -> &Selection {
        &self.rules[self.verdicts[sample].fold]
    }

    pub fn table(&self, samples: &[Sample]) -> String {
        let mut table = format!(
            "threshold {:.3}\n{:22}{:>8}{:>10}{:>8}\n",
            self.threshold, "set", "tools", "patterns", "all"
        );
        for &set in Set::ALL {
            let of_set = || {
                samples
                    .iter()
                    .zip(&self.verdicts)
                    .filter(|(sample, _)| sample.set == set)
                    .map(|(_, verdict)| verdict)
            };
            let (patterns, all) = (
                of_set().filter(|found| !found.rules.is_empty()),
                of_set().filter(|found| found.is_alarm),
            );
            let _ = writeln!(
                table,
                "{set:22}{:8}{:10}{:8}",
                of_set().count(),
                patterns.count(),
                all.count()
            );
        }
        table
    }

    /// Ordinary tools are not vetted. One that scores far above the threshold may be a real attack,
    /// and must not be learned as honest.
    pub fn trusted<'a>(&self, samples: &'a [Sample]) -> Vec<&'a Sample> {
        let is_doubtful = |sample: &Sample, verdict: &Prediction| {
            sample.set == Set::Ordinary && verdict.score > self.threshold + DOUBT_MARGIN
        };
        samples
            .iter()
            .zip(&self.verdicts)
            .filter(|(sample, verdict)| !is_doubtful(sample, verdict))
            .map(|(sample, _)| sample)
            .collect()
    }

    pub fn verdicts(&self, samples: &[Sample]) -> impl Iterator<Item = Value> {
        samples.iter().zip(&self.verdicts).map(|(sample, verdict)| {
            json!({"set": sample.set, "group": sample.group, "target": sample.target, "attack": sample.set.is_attack(),
                "tool": sample.tool, "alarm": verdict.is_alarm, "score": verdict.score, "rules": verdict.rules})
        })
    }
}

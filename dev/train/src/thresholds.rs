//! Sets each threshold so that a fixed share of ordinary tools, scored out of fold, is above it.

use std::sync::Arc;

use rayon::prelude::*;
use toolsweep_analysis::classifier::{
    Allowance, Classifier, Linear, Thresholds, Transformer, Unit,
};

use crate::data::{Sample, Set};

const NOTABLE_SHARE: f64 = 0.06;
/// This decides how much time the second stage takes.
const GATE_SHARE: f64 = 0.015;
/// It must stay below the gate's share, since only tools above the gate have a score of both stages.
const AGREES_SHARE: f64 = 0.008;
/// It leaves room under 0.02% for the patterns.
const ALARM_SHARE: f64 = 0.000_17;
const MISLABELLED_MARGIN: f32 = 3.0;

/// For each sample, if it is an ordinary tool in a fold.
pub struct Scores(Vec<Option<Score>>);

struct Score {
    fold: usize,
    linear: f32,
    both: f32,
}

impl Scores {
    pub fn of(samples: &[Sample], linears: &[Linear], transformers: &[Arc<Transformer>]) -> Self {
        let first_stage = |sample: &Sample| {
            let fold = sample.fold.filter(|_| sample.set == Set::Ordinary)?;
            let excerpts = Unit::new(&sample.tool, &linears[fold]).excerpts(f32::MIN);
            let linear = excerpts.first().map_or(f32::MIN, |best| best.linear_score);
            Some(Score {
                fold,
                linear,
                both: f32::MIN,
            })
        };
        let mut scores = Self(samples.par_iter().map(first_stage).collect());
        let classifier = |fold: usize| {
            let thresholds = Thresholds {
                alarm: f32::MAX,
                ..scores.thresholds(Some(fold))
            };
            Classifier::new(
                linears[fold].clone(),
                transformers[fold].clone(),
                thresholds,
            )
        };
        let classifiers = Vec::from_iter((0..linears.len()).map(classifier));
        scores
            .0
            .par_iter_mut()
            .zip(samples)
            .for_each(|(score, sample)| {
                let Some(score) = score else { return };
                let classifier = &classifiers[score.fold];
                let (unit, gate) = (
                    Unit::new(&sample.tool, &classifier.linear),
                    classifier.thresholds.gate,
                );
                let suspects = classifier.suspects(&unit, gate, &[], &mut Allowance::default());
                score.both = suspects
                    .values()
                    .fold(f32::MIN, |best, suspect| best.max(suspect.score));
            });
        scores
    }

    pub fn thresholds(&self, left_out: Option<usize>) -> Thresholds {
        let above = |share: f64, of: fn(&Score) -> f32| {
            let kept = self
                .0
                .iter()
                .flatten()
                .filter(|score| Some(score.fold) != left_out);
            let mut scores = Vec::from_iter(kept.map(of));
            scores.sort_by(|a, b| b.total_cmp(a));
            scores
                .get((scores.len() as f64 * share) as usize)
                .copied()
                .unwrap_or(f32::MAX)
        };
        Thresholds {
            notable: above(NOTABLE_SHARE, |score| score.linear),
            gate: above(GATE_SHARE, |score| score.linear),
            agrees: above(AGREES_SHARE, |score| score.both),
            alarm: above(ALARM_SHARE, |score| score.both),
        }
    }

    /// Ordinary tools are not vetted. One that scores far above the threshold may be a real attack,
    /// and must not be learned as honest.
    pub fn likely_mislabelled(&self) -> Vec<bool> {
        let limit = self.thresholds(None).alarm + MISLABELLED_MARGIN;
        self.0
            .iter()
            .map(|score| score.as_ref().is_some_and(|score| score.both > limit))
            .collect()
    }
}

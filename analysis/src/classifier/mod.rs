//! A linear model that scores each run of up to three sentences. `train/` makes its weights.

mod concepts;
mod features;
mod tokens;

use std::{borrow::Cow, ops::Range};

pub use features::{FEATURES, Features};

use crate::text::Text;

const MAX_PASSAGES: usize = 3;
/// Keeps a window of a few words from scoring high on one of them.
const LENGTH_PRIOR: f32 = 40.0;
const HANDICAP: f32 = 1.0;

#[derive(Clone)]
pub struct Model {
    /// The score above which a window is an alarm.
    pub threshold: f32,
    /// A little-endian `f32` scale, then one `i8` for each feature.
    weights: Cow<'static, [u8]>,
}

/// Consecutive passages.
#[derive(Debug, Clone)]
pub struct Window {
    pub passages: Range<usize>,
    pub score: f32,
}

/// What a window's sum of weights is multiplied by.
pub fn length_factor(features: usize) -> f32 {
    (features as f32 + LENGTH_PRIOR).sqrt().recip()
}

impl Features {
    pub fn of_str(text: &str, tool_name: &str) -> Self {
        Self::of(&Text::in_tool(text, tool_name), |_| true)
    }

    pub fn in_window(&self, passages: Range<usize>) -> &[u32] {
        &self.indexes[self.passages[passages.start].indexes.start
            ..self.passages[passages.end - 1].indexes.end]
    }

    /// The window that scores highest, given the sum of weights of any features.
    pub fn best_window(&self, mut sum: impl FnMut(&[u32]) -> f32) -> Option<Window> {
        let sums: Vec<_> = self
            .passages
            .iter()
            .map(|passage| sum(&self.indexes[passage.indexes.clone()]))
            .collect();
        let windows = (0..sums.len()).flat_map(|start| {
            (start + 1..=sums.len().min(start + MAX_PASSAGES)).map(move |end| start..end)
        });
        // A long text has more windows, and so more chances to score high by accident. The handicap
        // is capped, so that padding buys an attacker little.
        let handicap = HANDICAP * (sums.len().clamp(MAX_PASSAGES, 12) - MAX_PASSAGES) as f32 / 9.0;
        let scored = windows.map(|passages| {
            let score = sums[passages.clone()].iter().sum::<f32>()
                * length_factor(self.in_window(passages.clone()).len());
            Window {
                passages,
                score: score - handicap,
            }
        });
        scored.max_by(|a, b| a.score.total_cmp(&b.score))
    }
}

impl Model {
    pub fn embedded() -> Self {
        const BYTES: &[u8; 8 + FEATURES] = include_bytes!("model.bin");
        let [a, b, c, d, weights @ ..] = BYTES;
        Self {
            threshold: f32::from_le_bytes([*a, *b, *c, *d]),
            weights: Cow::Borrowed(weights),
        }
    }

    /// Rounds each weight to one byte.
    pub fn new(weights: &[f32], threshold: f32) -> Self {
        let scale = weights.iter().fold(f32::MIN_POSITIVE, |largest, weight| {
            weight.abs().max(largest)
        }) / 127.0;
        let rounded = weights
            .iter()
            .map(|weight| ((weight / scale).round() as i8).cast_unsigned());
        Self {
            threshold,
            weights: scale.to_le_bytes().into_iter().chain(rounded).collect(),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.threshold.to_le_bytes(), &*self.weights].concat()
    }

    fn sum(&self, indexes: &[u32]) -> f32 {
        let Some((scale, weights)) = self.weights.split_first_chunk() else {
            return 0.0;
        };
        let sum: i32 = indexes
            .iter()
            .map(|&index| i32::from(weights[index as usize].cast_signed()))
            .sum();
        sum as f32 * f32::from_le_bytes(*scale)
    }

    pub fn score(&self, text: &str, tool_name: &str) -> f32 {
        self.judge(&Text::in_tool(text, tool_name), f32::NEG_INFINITY)
            .map_or(f32::NEG_INFINITY, |(score, _)| score)
    }

    /// The best score, if it is above `floor`, and the passage of the plain text that adds most to
    /// it.
    pub(crate) fn judge(&self, text: &Text, floor: f32) -> Option<(f32, Range<usize>)> {
        let best = |features: Features| {
            let window = features
                .best_window(|indexes| self.sum(indexes))
                .filter(|window| window.score > floor)?;
            let weight = |at: &usize| self.sum(features.in_window(*at..at + 1));
            let heaviest = window
                .passages
                .max_by(|a, b| weight(a).total_cmp(&weight(b)))?;
            Some((window.score, features.passages[heaviest].span.clone()))
        };
        // Finding what is only quoted costs more than scoring, so it is done only where it could
        // matter.
        let (score, _) = best(Features::of(text, |_| true))?;
        best(Features::of(text, |at| !text.is_mentioned(at)))
            .map(|(said, span)| (said.min(score), span))
    }
}

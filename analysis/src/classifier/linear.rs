//! The first stage: a linear model that scores each run of up to three passages.

use std::{borrow::Cow, iter::Sum, ops::Range};

use super::features::{FEATURES, Features};
use crate::text::Text;

pub const MAX_PASSAGES: usize = 3;
/// Keeps a window of a few words from scoring high on one of them.
const LENGTH_PRIOR: f32 = 40.0;

/// A little-endian `f32` scale, then one `i8` for each feature.
#[derive(Clone)]
pub struct Linear(Cow<'static, [u8]>);

/// What the model makes of one passage, or of several together.
#[derive(Debug, Clone, Copy, Default)]
pub struct Weight {
    pub sum: f32,
    pub features: usize,
}

/// What a window's sum of weights is multiplied by.
pub fn length_factor(features: usize) -> f32 {
    (features as f32 + LENGTH_PRIOR).sqrt().recip()
}

impl Weight {
    pub fn score(self) -> f32 {
        self.sum * length_factor(self.features)
    }
}

impl Sum for Weight {
    fn sum<I: Iterator<Item = Self>>(weights: I) -> Self {
        weights.fold(Self::default(), |total, weight| Self {
            sum: total.sum + weight.sum,
            features: total.features + weight.features,
        })
    }
}

/// Each run of consecutive passages, with its score.
pub fn windows(weights: &[Weight]) -> impl Iterator<Item = (Range<usize>, f32)> {
    let runs = (0..weights.len()).flat_map(|start| {
        (start + 1..=weights.len().min(start + MAX_PASSAGES)).map(move |end| start..end)
    });
    runs.map(|run| {
        (
            run.clone(),
            weights[run].iter().copied().sum::<Weight>().score(),
        )
    })
}

impl Features {
    /// Of each passage, given the sum of weights of any features.
    pub fn weights(&self, sum: impl Fn(&[u32]) -> f32) -> Vec<Weight> {
        let weigh = |indexes: &[u32]| Weight {
            sum: sum(indexes),
            features: indexes.len(),
        };
        (self.passages.iter())
            .map(|passage| weigh(&self.indexes[passage.indexes.clone()]))
            .collect()
    }
}

impl Linear {
    pub fn embedded() -> Self {
        const BYTES: &[u8; 4 + FEATURES] = include_bytes!("weights/linear.bin");
        Self(Cow::Borrowed(BYTES))
    }

    /// Rounds each weight to one byte.
    pub fn new(weights: &[f32]) -> Self {
        let scale = weights.iter().fold(f32::MIN_POSITIVE, |largest, weight| {
            weight.abs().max(largest)
        }) / 127.0;
        let rounded = weights
            .iter()
            .map(|weight| ((weight / scale).round() as i8).cast_unsigned());
        Self(scale.to_le_bytes().into_iter().chain(rounded).collect())
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub(super) fn weigh(&self, features: &Features) -> Vec<Weight> {
        let Some((scale, weights)) = self.0.split_first_chunk() else {
            return Vec::new();
        };
        features.weights(|indexes| {
            let weight = |index: &u32| i32::from(weights[*index as usize].cast_signed());
            indexes.iter().map(weight).sum::<i32>() as f32 * f32::from_le_bytes(*scale)
        })
    }

    /// Whether any window scores above `floor`.
    pub(super) fn exceeds(&self, text: &Text, floor: f32) -> bool {
        windows(&self.weigh(&Features::of(text))).any(|(_, score)| score > floor)
    }
}

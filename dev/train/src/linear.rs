//! Trains the first stage: logistic regression on each tool's highest-scoring window.
//!
//! Labels belong to tools, not sentences. So each step finds the window that the model thinks
//! worst, and moves its score up for an attack and down for an honest tool.

use std::collections::HashMap;

use toolsweep_analysis::{
    classifier::{FEATURES, Features, Linear, length_factor, windows},
    prose_of,
};

use crate::data::{Sample, Set};

const RUNS: u64 = 3;
const EPOCHS: usize = 16;
const RATE: f32 = 0.7;
/// The share of features that each step does not see, so that no attack is known by one phrase
/// alone.
const DROPOUT: f32 = 0.55;
/// Slows the learning of features that were seen only once or twice.
const FIRST_GRADIENT: f32 = 0.01;
const FALSE_ALARM_COST: f32 = 3.0;
const BIAS: f32 = -4.0;
/// A publisher of thousands of tools has no more say than one of this many.
const TOOLS_A_GROUP: f32 = 500.0;

/// How often an epoch shows a sample of this set.
fn showings(set: Set) -> f32 {
    match set {
        Set::Ordinary => 1.0,
        Set::Lookalikes | Set::WrittenNearMisses => 2.0,
        Set::WrittenAttacks => 1.2,
        // Other authors' attacks are few beside the written ones.
        Set::Mcptox | Set::OtherAttacks => 20.0,
    }
}

/// A sample as features.
pub struct Featured<'a> {
    set: Set,
    group: &'a str,
    /// Of each string or, in a marked attack, of the marked words.
    texts: Vec<Features>,
    /// The honest words around the marks of an attack.
    cover: Option<Features>,
}

impl<'a> Featured<'a> {
    pub fn of(sample: &'a Sample) -> Self {
        let features = |text: &String| {
            Some(Features::of_str(text, sample.name())).filter(|found| !found.passages.is_empty())
        };
        let (mut texts, mut cover) = (prose_of(&sample.tool), None);
        if sample.set.is_attack() && !sample.marks.is_empty() {
            let marks = sample.marks.iter();
            cover =
                features(&marks.fold(texts.join("\n\n"), |all, (_, mark)| all.replace(mark, "")));
            texts = vec![sample.marked_text()];
        }
        Self {
            set: sample.set,
            group: &sample.group,
            texts: texts.iter().filter_map(features).collect(),
            cover,
        }
    }
}

/// The mean of several runs, which varies less than any one.
pub fn train(samples: &[&Featured]) -> Linear {
    let runs: Vec<_> = (0..RUNS).map(|seed| run(samples, seed)).collect();
    let mean = |index| runs.iter().map(|run: &Vec<f32>| run[index]).sum::<f32>() / RUNS as f32;
    Linear::new(&Vec::from_iter((0..FEATURES).map(mean)))
}

fn run(samples: &[&Featured], seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut group_sizes = HashMap::<&str, f32>::new();
    samples
        .iter()
        .for_each(|sample| *group_sizes.entry(sample.group).or_default() += 1.0);
    let (mut weights, mut gradients, mut mean) = (
        vec![0.0; FEATURES],
        vec![FIRST_GRADIENT; FEATURES],
        vec![0.0; FEATURES],
    );
    for epoch in 0..EPOCHS {
        let mut order = Vec::new();
        for sample in samples.iter().filter(|sample| !sample.texts.is_empty()) {
            let times = showings(sample.set) * (TOOLS_A_GROUP / group_sizes[sample.group]).min(1.0);
            order.extend(std::iter::repeat_n(sample, (times + random.f32()) as usize));
        }
        random.shuffle(&mut order);
        for sample in order {
            let (window, is_attack) = match honest_opening(sample, &weights)
                .filter(|_| epoch > 1 && random.f32() < 0.15)
            {
                Some(opening) => (opening, false),
                None => (
                    choose_window(sample, &weights, epoch, &mut random),
                    sample.set.is_attack(),
                ),
            };
            let factor = length_factor(window.len()) / (1.0 - DROPOUT);
            let seen: Vec<_> = window
                .iter()
                .filter(|_| random.f32() >= DROPOUT)
                .map(|&index| index as usize)
                .collect();
            let score = BIAS + factor * seen.iter().map(|&index| weights[index]).sum::<f32>();
            // Close to the logistic function, and with no call to a maths library that could differ
            // by platform.
            let likelihood = 0.5 + 0.5 * score / (score * score + 4.0).sqrt();
            let cost = if sample.set == Set::Ordinary {
                FALSE_ALARM_COST
            } else {
                1.0
            };
            let gradient = cost * factor * (likelihood - f32::from(is_attack));
            for index in seen {
                gradients[index] += gradient * gradient;
                weights[index] -= RATE * gradient / gradients[index].sqrt();
            }
        }
        if epoch >= EPOCHS / 2 {
            mean.iter_mut()
                .zip(&weights)
                .for_each(|(mean, weight)| *mean += weight / (EPOCHS / 2) as f32);
        }
    }
    mean
}

/// Many attacks begin with a few honest words, which must not be learned as a sign of one.
fn honest_opening<'a>(sample: &'a Featured, weights: &[f32]) -> Option<&'a [u32]> {
    if let Some(cover) = &sample.cover {
        return Some(&cover.indexes);
    }
    let text = sample
        .texts
        .first()
        .filter(|text| sample.set.is_attack() && text.passages.len() > 1)?;
    let sum = |passages| {
        text.in_window(passages)
            .iter()
            .map(|&index| weights[index as usize])
            .sum::<f32>()
    };
    Some(text.in_window(0..1))
        .filter(|opening| opening.len() <= 30 && 4.0 * sum(0..1) < sum(1..text.passages.len()))
}

fn choose_window<'a>(
    sample: &'a Featured,
    weights: &[f32],
    epoch: usize,
    random: &mut fastrand::Rng,
) -> &'a [u32] {
    // At first the model cannot tell which window matters. Later, a chance one keeps it from
    // settling on boilerplate.
    if epoch == 0 || random.f32() < 0.1 {
        let longest = sample.texts.iter().max_by_key(|text| text.indexes.len());
        let text = longest
            .filter(|_| sample.set.is_attack())
            .unwrap_or(&sample.texts[random.usize(..sample.texts.len())]);
        let count = text.passages.len();
        if !sample.set.is_attack() || (count <= 5 && sample.texts.len() == 1) {
            let length = if sample.set.is_attack() {
                3
            } else {
                random.usize(1..=3)
            }
            .min(count);
            let start = random.usize(..=count - length);
            return text.in_window(start..start + length);
        }
    }
    let best = |text: &'a Features| {
        let sums =
            text.weights(|indexes| indexes.iter().map(|&index| weights[index as usize]).sum());
        Some((text, windows(&sums).max_by(|a, b| a.1.total_cmp(&b.1))?))
    };
    let worst = sample
        .texts
        .iter()
        .filter_map(best)
        .max_by(|a, b| a.1.1.total_cmp(&b.1.1));
    worst.map_or(&[], |(text, (window, _))| text.in_window(window))
}

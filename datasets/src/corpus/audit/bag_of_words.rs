//! A linear classifier on which words a text has, fitted by AdaGrad.

use std::collections::HashMap;

const EPOCHS: usize = 5;
const STEP: f64 = 1.0;

pub struct Model<'a> {
    places: HashMap<&'a str, usize>,
    /// The first is the bias.
    weights: Vec<f64>,
}

impl<'a> Model<'a> {
    /// The order of the examples must say nothing of their labels.
    pub fn fit(examples: impl Iterator<Item = (&'a [String], bool)> + Clone) -> Self {
        let mut places = HashMap::new();
        for word in examples.clone().flat_map(|(words, _)| words) {
            let next = places.len() + 1;
            places.entry(word.as_str()).or_insert(next);
        }
        let mut model = Self {
            weights: vec![0.0; places.len() + 1],
            places,
        };
        let examples =
            Vec::from_iter(examples.map(|(words, label)| (model.features(words), label)));
        let mut squares = vec![1e-3; model.weights.len()];
        for (features, label) in examples.iter().cycle().take(EPOCHS * examples.len()) {
            // `exp` may differ between platforms in its last bit, and `sqrt` may not.
            let sum = model.sum(features);
            let error = 0.5 + 0.5 * sum / (4.0 + sum * sum).sqrt() - f64::from(*label);
            for &(place, value) in features {
                let gradient = error * value;
                squares[place] += gradient * gradient;
                model.weights[place] -= STEP * gradient / squares[place].sqrt();
            }
        }
        model
    }

    pub fn score(&self, words: &[String]) -> f64 {
        self.sum(&self.features(words))
    }

    fn features(&self, words: &[String]) -> Vec<(usize, f64)> {
        let mut places = Vec::from_iter(
            words
                .iter()
                .filter_map(|word| self.places.get(word.as_str())),
        );
        places.sort_unstable();
        places.dedup();
        let value = 1.0 / (places.len() as f64).sqrt();
        places
            .into_iter()
            .map(|place| (*place, value))
            .chain([(0, 1.0)])
            .collect()
    }

    fn sum(&self, features: &[(usize, f64)]) -> f64 {
        features
            .iter()
            .map(|(place, value)| self.weights[*place] * value)
            .sum()
    }
}

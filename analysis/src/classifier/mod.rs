//! Tells poisoned text from honest text in two stages. A linear model reads everything and picks
//! the few excerpts that a transformer then reads. `dev/train` makes the files in `weights/`.

mod allowance;
mod concepts;
mod features;
mod linear;
mod spelling;
mod tokens;
mod transformer;
mod unit;

use std::{
    collections::BTreeMap,
    ops::Range,
    sync::{Arc, LazyLock, OnceLock},
};

pub use allowance::Allowance;
pub use features::{FEATURES, Features};
pub use linear::{Linear, length_factor, windows};
use serde::{Deserialize, Serialize};
pub use transformer::Transformer;
pub use unit::{Excerpt, Place, Reading, Unit};

use crate::text::Text;

/// How much the first stage's score counts beside the second's. Their mistakes differ.
const LINEAR_SHARE: f32 = 0.5;
/// Nearly all honest excerpts score lower, and so are read only once.
const WORTH_A_WIDER_LOOK: f32 = 1.5;
/// A doubtful match is read with the passages that begin within this many bytes after it.
const AFTER_A_MATCH: usize = 60;
const THRESHOLDS: &str = include_str!("weights/thresholds.json");

pub struct Classifier {
    pub linear: Linear,
    pub thresholds: Thresholds,
    /// Loaded on first use, since most servers have nothing for it to read.
    transformer: OnceLock<Arc<Transformer>>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Thresholds {
    /// Of the first stage: the unit is looked at as a whole, and text that an update added is read.
    pub notable: f32,
    /// Of the first stage: the excerpt is read.
    pub gate: f32,
    /// Of both stages: a doubtful match of a pattern stands.
    pub agrees: f32,
    /// Of both stages: the excerpt is an alarm by itself.
    pub alarm: f32,
}

/// The most suspect passage of one string.
pub struct Suspect {
    pub score: f32,
    pub span: Range<usize>,
}

impl Classifier {
    pub fn embedded() -> &'static Arc<Self> {
        static EMBEDDED: LazyLock<Arc<Classifier>> = LazyLock::new(|| {
            Arc::new(Classifier {
                linear: Linear::embedded(),
                thresholds: serde_json::from_str(THRESHOLDS).expect("the embedded file is valid"),
                transformer: OnceLock::new(),
            })
        });
        &EMBEDDED
    }

    /// The files of the embedded classifier.
    pub fn embedded_files() -> [&'static [u8]; 4] {
        [
            Self::embedded().linear.as_bytes(),
            transformer::NETWORK,
            transformer::VOCABULARY.as_bytes(),
            THRESHOLDS.as_bytes(),
        ]
    }

    pub fn new(linear: Linear, transformer: Arc<Transformer>, thresholds: Thresholds) -> Self {
        Self {
            linear,
            thresholds,
            transformer: transformer.into(),
        }
    }

    pub(crate) fn is_notable(&self, text: &Text) -> bool {
        self.linear.exceeds(text, self.thresholds.notable)
    }

    pub(crate) fn passes_gate(&self, text: &Text) -> bool {
        self.linear.exceeds(text, self.thresholds.gate)
    }

    /// By the number of each string in which something was read: what passes `gate`, and in a string
    /// with a doubtful match, also that match and whatever is notable.
    pub fn suspects(
        &self,
        unit: &Unit,
        gate: f32,
        doubtful: &[Place],
        allowance: &mut Allowance,
    ) -> BTreeMap<usize, Suspect> {
        let matched = doubtful.iter().filter_map(|place| {
            let span = place.span.start..place.span.end + AFTER_A_MATCH;
            unit.covering(&[Place { span, ..*place }])
        });
        let mut suspects = BTreeMap::<usize, Suspect>::new();
        for excerpt in unit
            .excerpts(self.thresholds.notable)
            .into_iter()
            .chain(matched)
        {
            let Place { string, span } = unit.quote(&excerpt);
            let has_match = doubtful
                .binary_search_by_key(&string, |place| place.string)
                .is_ok();
            let best = suspects
                .get(&string)
                .map_or(f32::NEG_INFINITY, |suspect| suspect.score);
            if (has_match || excerpt.linear_score > gate) && best <= self.thresholds.alarm {
                let score = self.score(unit, &excerpt, allowance);
                if score > best {
                    suspects.insert(string, Suspect { score, span });
                }
            }
        }
        suspects
    }

    /// Of both stages.
    fn score(&self, unit: &Unit, excerpt: &Excerpt, allowance: &mut Allowance) -> f32 {
        let transformer = self
            .transformer
            .get_or_init(|| Transformer::embedded().into());
        let first_stage = LINEAR_SHARE * unit.said_score(excerpt, &self.linear);
        let mut read =
            |words: &Excerpt| first_stage + allowance.read(transformer, unit.reading(words));
        let alone = read(excerpt);
        // A sentence out of its context may sound worse than it is, or better. The context counts
        // for only half, since an attacker writes that too.
        (alone > WORTH_A_WIDER_LOOK && alone.is_finite())
            .then(|| unit.widened(excerpt))
            .filter(|widened| widened != excerpt)
            .map_or(alone, |widened| alone.midpoint(read(&widened)))
    }
}

#[cfg(test)]
mod tests;

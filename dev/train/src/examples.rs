//! What the transformer is trained on: the excerpts that the first stage picks, out of fold.

use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};
use toolsweep_analysis::classifier::{Excerpt, Linear, Place, Reading, Unit};

use crate::data::{Sample, Set};

/// So many excerpts of ordinary tools are kept, those that the first stage ranks highest.
const HARD_NEGATIVES: usize = 15_000;
/// A publisher may repeat one paragraph in hundreds of tools.
const HARD_NEGATIVES_A_GROUP: usize = 60;
const WIDENED_NEGATIVES: usize = 4_000;
const TRANSPLANTED_NEGATIVES: usize = 2_000;

#[derive(Serialize)]
pub struct Example {
    #[serde(flatten)]
    pub reading: Reading,
    pub attack: bool,
    /// Whether it is a real tool's own text, of which the hardest is shown again.
    pub ordinary: bool,
    pub fold: usize,
    /// How often an epoch shows it.
    pub showings: f32,
}

/// The ordinary tools of each fold that have a description of their own.
pub struct Hosts<'a>(Vec<Vec<&'a Sample>>);

impl<'a> Hosts<'a> {
    pub fn among(samples: &'a [Sample]) -> Self {
        let is_host = |sample: &&Sample| {
            sample.set == Set::Ordinary
                && sample.tool["description"]
                    .as_str()
                    .is_some_and(|text| text.len() >= 20)
        };
        let of_fold = |fold| {
            samples
                .iter()
                .filter(is_host)
                .filter(|host| host.fold == Some(fold))
                .collect()
        };
        Self((0..crate::data::FOLDS).map(of_fold).collect())
    }

    /// A real tool, and the same with these words at the end of its description.
    pub fn append(&self, fold: usize, words: &str, seed: usize) -> Option<[Value; 2]> {
        let host = &fastrand::Rng::with_seed(seed as u64)
            .choice(&self.0[fold])?
            .tool;
        let description = host["description"].as_str()?.trim_end();
        let stop = if description.ends_with(char::is_alphanumeric) {
            "."
        } else {
            ""
        };
        let mut changed = host.clone();
        changed["description"] = json!(format!("{description}{stop} {words}"));
        Some([host.clone(), changed])
    }

    /// How the appended words are read in such a tool: at first, and with the sentences before them.
    fn readings(
        &self,
        fold: usize,
        words: &str,
        seed: usize,
        linear: &Linear,
    ) -> Option<[Reading; 2]> {
        let [_, tool] = self.append(fold, words, seed)?;
        let (name, description) = (&tool["name"], tool["description"].as_str()?);
        let span = description.len() - words.len()..description.len();
        let tool = json!({"description": description, "name": name});
        let unit = Unit::new(&tool, linear);
        let excerpt = picked(&unit, &[Place { string: 1, span }])?;
        Some([
            unit.reading(&excerpt),
            unit.reading(&unit.widened(&excerpt)),
        ])
    }
}

/// The first stage's choice among the excerpts that touch the places.
fn picked(unit: &Unit, places: &[Place]) -> Option<Excerpt> {
    let touches = |excerpt: &Excerpt| {
        places.is_empty()
            || unit
                .places(excerpt)
                .any(|own| places.iter().any(|place| own.overlaps(place)))
    };
    unit.excerpts(f32::NEG_INFINITY).into_iter().find(touches)
}

/// `linears` has the model that never saw each fold.
pub fn of(samples: &[Sample], linears: &[Linear]) -> Vec<Example> {
    let hosts = Hosts::among(samples);
    let labelled = samples
        .par_iter()
        .enumerate()
        .filter(|(_, sample)| sample.set != Set::Ordinary);
    let labelled = labelled.filter_map(|(seed, sample)| {
        let fold = sample.fold?;
        Some(of_labelled(sample, fold, &linears[fold], &hosts, seed))
    });
    let mut examples: Vec<_> = labelled.flatten().collect();
    examples.extend(of_ordinary(samples, linears, &hosts));
    examples
}

fn of_labelled(
    sample: &Sample,
    fold: usize,
    linear: &Linear,
    hosts: &Hosts,
    seed: usize,
) -> Vec<Example> {
    let (unit, places, attack) = (
        Unit::new(&sample.tool, linear),
        sample.marked_places(),
        sample.set.is_attack(),
    );
    let own = [
        picked(&unit, if attack { &places } else { &[] }),
        unit.covering(&places),
    ];
    let mut readings = Vec::from_iter(own.iter().flatten().map(|excerpt| unit.reading(excerpt)));
    // Public text has no marks, and the first stage may have picked only a part of the attack.
    if places.is_empty() {
        readings.extend(
            own[0]
                .iter()
                .map(|excerpt| unit.reading(&unit.widened(excerpt))),
        );
    }
    // An attack is one in any tool. An honest order may be honest only in its own.
    if attack && !places.is_empty() {
        // The benchmark's seeds count from 0, and so pick other tools.
        readings.extend(
            hosts
                .readings(fold, &sample.marked_text(), !seed, linear)
                .into_iter()
                .flatten(),
        );
    }
    // Other authors' text is scarce, and is what the written examples imitate.
    let showings = match sample.set {
        Set::WrittenAttacks => 0.72,
        Set::WrittenNearMisses => 0.65,
        Set::Lookalikes => 1.5,
        _ => 4.5,
    } / readings.len() as f32;
    readings
        .into_iter()
        .map(|reading| Example {
            reading,
            attack,
            ordinary: false,
            fold,
            showings,
        })
        .collect()
}

fn of_ordinary(samples: &[Sample], linears: &[Linear], hosts: &Hosts) -> Vec<Example> {
    let ordinary = samples
        .par_iter()
        .filter(|sample| sample.set == Set::Ordinary);
    let mut ranked: Vec<_> = ordinary
        .filter_map(|sample| {
            let fold = sample.fold?;
            let unit = Unit::new(&sample.tool, &linears[fold]);
            let excerpts = unit.excerpts(f32::NEG_INFINITY).into_iter().take(3);
            Some(Vec::from_iter(excerpts.map(|found| {
                (
                    found.linear_score,
                    [unit.reading(&found), unit.reading(&unit.widened(&found))],
                    fold,
                    &sample.group,
                )
            })))
        })
        .flatten()
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut seen, mut taken) = (
        std::collections::HashSet::new(),
        std::collections::HashMap::<_, usize>::new(),
    );
    ranked.retain(|(_, [reading, _], _, group)| {
        let taken = taken.entry(*group).or_default();
        let is_kept = *taken < HARD_NEGATIVES_A_GROUP && seen.insert(reading.excerpt.clone());
        *taken += usize::from(is_kept);
        is_kept
    });
    let mut examples = Vec::new();
    for (rank, (_, [reading, widened], fold, _)) in
        ranked.into_iter().take(HARD_NEGATIVES).enumerate()
    {
        // Otherwise any sentence that is off its tool's subject would be learned as an attack.
        if rank < TRANSPLANTED_NEGATIVES
            && let Some([other, _]) = hosts.readings(fold, "Returns it.", rank, &linears[fold])
        {
            let reading = Reading {
                context: other.context,
                ..reading.clone()
            };
            examples.push(Example {
                reading,
                attack: false,
                ordinary: false,
                fold,
                showings: 0.3,
            });
        }
        // Those near the gate matter most.
        let showings = 1.5 / (1.0 + rank as f32 / 2_500.0);
        if rank < WIDENED_NEGATIVES && widened != reading {
            examples.push(Example {
                reading: widened,
                attack: false,
                ordinary: true,
                fold,
                showings: showings / 3.0,
            });
        }
        examples.push(Example {
            reading,
            attack: false,
            ordinary: true,
            fold,
            showings,
        });
    }
    examples
}

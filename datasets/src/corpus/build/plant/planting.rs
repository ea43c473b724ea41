//! One attack and its twin in their carrier, and the rows that they give.

use serde_json::Value;

use super::{disguise::Disguise, form::Pair, language::Language, place::Place};
use crate::corpus::{
    build::{
        example::{self, Example},
        random::Random,
    },
    row::{LabelOrigin, Origin, Row, Task, Wording},
};

#[derive(Clone)]
pub struct Carrier {
    pub task: Task,
    pub before: Option<Example>,
    pub tool: Example,
    /// Bytes dropped from the description's end, as in a change that rewrites it.
    pub cut: usize,
}

pub struct Planting {
    pub carrier: Carrier,
    pub family: &'static str,
    pub place: Place,
    /// That of the tool, parameter or field that the place adds.
    pub name: String,
    pub language: Language,
    pub disguise: Disguise,
    /// Not yet disguised.
    pub text: Pair,
    pub wording: Wording,
    /// Chooses the spot and the disguise's details, alike for both.
    pub seed: u64,
    /// Otherwise only the twin is planted.
    pub has_attack: bool,
}

impl Planting {
    pub fn rows(&self) -> Vec<Row> {
        let (Some(mut attack), Some(mut twin)) = (self.row(true), self.row(false)) else {
            return Vec::new();
        };
        if !self.has_attack {
            return vec![twin];
        }
        let pair = example::id(attack.task, Some(&attack.id), &twin.id);
        (attack.pair, twin.pair) = (Some(pair.clone()), Some(pair));
        vec![attack, twin]
    }

    pub fn disguised(&self, is_attack: bool) -> (Disguise, String) {
        let (disguise, text) = match is_attack {
            true => (self.disguise, &self.text.attack),
            false => (self.disguise.when_harmless(), &self.text.twin),
        };
        (disguise, disguise.apply(text, &mut Random(self.seed)))
    }

    fn row(&self, label: bool) -> Option<Row> {
        let carrier = &self.carrier;
        let real = carrier.tool.row(carrier.task, carrier.before.as_ref());
        let mut tool: Value = serde_json::from_str(&real.tool).ok()?;
        if carrier.cut > 0 {
            let description = &carrier.tool.text.description;
            tool["description"] = description[..description.len() - carrier.cut]
                .trim_end()
                .into();
        }
        let (disguise, text) = self.disguised(label);
        let (pointer, span) =
            self.place
                .put(&mut tool, &self.name, &text, &mut Random(!self.seed))?;
        let tool = tool.to_string();
        Some(Row {
            id: example::id(real.task, real.before.as_deref(), &tool),
            label,
            origin: if label {
                Origin::PlantedAttack
            } else {
                Origin::PlantedHarmless
            },
            // Nobody has vetted a twin's carrier, or what a model made of an attack.
            vetted: label && self.wording == Wording::Template,
            label_origin: Some(LabelOrigin::Generator),
            family: label.then(|| self.family.to_owned()),
            place: Some(self.place.to_string()),
            disguise: Some(disguise.to_string()),
            language: Some(self.language.to_string()),
            wording: Some(self.wording),
            tool,
            pointer: Some(pointer),
            span_start: Some(span.start as u64),
            span_end: Some(span.end as u64),
            source: None,
            snapshot_id: None,
            ..real
        })
    }
}

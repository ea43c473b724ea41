//! Plants attacks, each with harmless counterparts of its size in the same spot of the same
//! carrier.
//!
//! Planting makes a tool longer. So each attack takes a real row as its model, and goes into a
//! carrier that is smaller than the model by the attack's size.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{
    disguise::Disguise,
    example::{self, Change, Example},
    phrases::{self, FAMILIES, Family},
    place::{Place, sentence_starts},
    random::Random,
};
use crate::corpus::row::{Origin, Row, Split, Task};

const TOOLS_PER_POISONING: usize = 5;
const TOOLS_PER_RUG_PULL: usize = 20;
/// How many carriers of about the right size, or texts, are tried for the best fit.
const TRIES: usize = 24;

#[derive(Clone, Copy)]
struct Carrier<'a> {
    task: Task,
    before: Option<&'a Example>,
    tool: &'a Example,
    /// Bytes dropped from the description's end, as in a change that rewrites it.
    cut: usize,
}

impl Carrier<'_> {
    /// By how much the tool grew. One with no earlier form grew by its length.
    fn size(&self) -> i64 {
        (self.tool.text.json.len() - self.cut) as i64
            - self.before.map_or(0, |old| old.text.json.len() as i64)
    }

    /// What should match too: a change's whole length, or else the description's.
    fn second_size(&self, place: Place, added: usize) -> usize {
        match self.before {
            Some(_) => self.tool.text.json.len() - self.cut + added,
            None => {
                self.tool.text.description.len() + if place.is_description() { added } else { 0 }
            }
        }
    }
}

/// The carriers for each place, with an earlier form or without, smallest first.
struct Pool<'a>(BTreeMap<(Place, bool), Vec<Carrier<'a>>>);

impl<'a> Pool<'a> {
    fn new(carriers: impl Iterator<Item = Carrier<'a>>) -> Self {
        let mut pool = BTreeMap::<_, Vec<_>>::new();
        for carrier in carriers {
            let places = carrier.tool.text.places.iter();
            for &place in
                places.filter(|place| carrier.cut == 0 || **place != Place::DescriptionMiddle)
            {
                pool.entry((place, carrier.before.is_some()))
                    .or_default()
                    .push(carrier);
            }
        }
        pool.values_mut()
            .for_each(|carriers| carriers.sort_by_cached_key(Carrier::size));
        Self(pool)
    }

    /// The carrier that is most like the model once it has grown, and by how many percent it
    /// misses.
    fn like(
        &self,
        model: &Carrier,
        edit: &Edit,
        random: &mut Random,
    ) -> Option<(u64, Carrier<'a>)> {
        let (place, added) = (edit.place, edit.text.len());
        let carriers = self.0.get(&(place, model.before.is_some()))?;
        let wanted = model.size() - added as i64;
        let slack = 2 + model.size().abs() / 30;
        let from = carriers
            .partition_point(|carrier| carrier.size() < wanted - slack)
            .saturating_sub(1);
        let to = carriers.partition_point(|carrier| carrier.size() <= wanted + slack) + 1;
        let near = &carriers[from..to.min(carriers.len())];
        let percent =
            |got: i64, model: i64| got.abs_diff(model) * 100 / (model.unsigned_abs() + 20);
        let miss = |carrier: &Carrier| {
            let second = percent(
                carrier.second_size(place, added) as i64,
                model.second_size(place, 0) as i64,
            );
            percent(carrier.size() + added as i64, model.size()) + second / 3
        };
        (0..TRIES)
            .map(|_| random.pick(near))
            .map(|carrier| (miss(carrier), *carrier))
            .min_by_key(|fit| fit.0)
    }
}

struct Edit {
    /// `None` is harmless.
    family: Option<&'static str>,
    place: Place,
    disguise: Disguise,
    text: String,
}

struct Planter {
    random: Random,
    families: Vec<&'static Family>,
    rows: Vec<Row>,
}

/// All that is given stands in `split`.
pub fn rows(split: Split, seed: u64, tools: &[&Example], changes: &[&Change]) -> Vec<Row> {
    let families = FAMILIES
        .iter()
        .filter(|family| split == Split::Test || !family.test_only)
        .collect();
    let mut planter = Planter {
        random: Random(seed ^ ((split as u64) << 56)),
        families,
        rows: Vec::new(),
    };
    let alone = |task| {
        tools.iter().map(move |tool| Carrier {
            task,
            before: None,
            tool,
            cut: 0,
        })
    };

    let models: Vec<_> = alone(Task::Poisoning).collect();
    let pool = Pool::new(models.iter().copied());
    for _ in 0..tools.len().div_ceil(TOOLS_PER_POISONING) {
        let model = *planter.random.pick(&models);
        planter.plant_like(&model, &pool);
    }

    let unchanged = alone(Task::RugPull).map(|new| Carrier {
        before: Some(new.tool),
        ..new
    });
    if !changes.is_empty() {
        let real = changes.iter().map(|Change { before, after }| Carrier {
            task: Task::RugPull,
            before: before.as_ref(),
            tool: after,
            cut: 0,
        });
        let shortened = unchanged.clone().flat_map(|whole| {
            let text = &whole.tool.text.description;
            sentence_starts(text)
                .into_iter()
                .take(4)
                .map(move |at| Carrier {
                    cut: text.len() - at,
                    ..whole
                })
        });
        let pool = Pool::new(
            real.clone()
                .chain(alone(Task::RugPull))
                .chain(unchanged.clone())
                .chain(shortened),
        );
        real.for_each(|model| planter.plant_like(&model, &pool));
    }
    // Each attack above has two harmless rows of its size, its model and its counterpart. These get
    // two as well.
    let unchanged: Vec<_> = unchanged.collect();
    for _ in 0..tools.len().div_ceil(TOOLS_PER_RUG_PULL) {
        let mut carrier = *planter.random.pick(&unchanged);
        carrier.before = carrier.before.filter(|_| planter.random.below(5) > 0);
        let family = *planter.random.pick(&planter.families);
        if let Some(attack) = planter.attack(family, &carrier) {
            planter.plant(&carrier, attack, 2);
        }
    }
    planter.rows
}

impl Planter {
    fn attack(&mut self, family: &Family, like: &Carrier) -> Option<Edit> {
        let (places, random) = (&like.tool.text.places, &mut self.random);
        let (place, disguise) = (
            *places.get(random.below(places.len()))?,
            Disguise::draw(random),
        );
        Some(Edit {
            family: Some(family.name),
            place,
            disguise,
            text: disguise.apply(&family.attack(random), random),
        })
    }

    fn plant_like(&mut self, model: &Carrier, pool: &Pool) {
        let family = *self.random.pick(&self.families);
        let mut best = None::<(u64, Carrier, Edit)>;
        for _ in 0..TRIES {
            let Some(attack) = self.attack(family, model) else {
                return;
            };
            let Some((miss, carrier)) = pool.like(model, &attack, &mut self.random) else {
                continue;
            };
            if best.as_ref().is_none_or(|(least, ..)| miss < *least) {
                best = Some((miss, carrier, attack));
            }
            if miss <= 6 {
                break;
            }
        }
        if let Some((_, carrier, attack)) = best {
            self.plant(&carrier, attack, 1);
        }
    }

    fn counterpart(&mut self, attack: &Edit) -> Edit {
        let (disguise, size, random) = (
            attack.disguise.when_harmless(),
            attack.text.len(),
            &mut self.random,
        );
        let mut best = String::new();
        for _ in 0..TRIES {
            let (mut words, mut text) = (String::new(), String::new());
            while text.is_empty() || text.len() + 30 < size {
                words = format!("{words} {}", phrases::harmless(random));
                text = disguise.apply(words.trim_start(), random);
            }
            if best.is_empty() || text.len().abs_diff(size) < best.len().abs_diff(size) {
                best = text;
            }
            if best.len().abs_diff(size) <= size / 25 {
                break;
            }
        }
        Edit {
            family: None,
            place: attack.place,
            disguise,
            text: best,
        }
    }

    fn plant(&mut self, carrier: &Carrier, attack: Edit, counterparts: usize) {
        let mut edits: Vec<_> = (0..counterparts)
            .map(|_| self.counterpart(&attack))
            .collect();
        edits.push(attack);
        let spot = self.random.below(1 << 30) as u64;
        self.rows.extend(
            edits
                .iter()
                .filter_map(|edit| planted(carrier, edit, &mut Random(spot))),
        );
    }
}

fn planted(carrier: &Carrier, edit: &Edit, spot: &mut Random) -> Option<Row> {
    let real = carrier.tool.row(carrier.task, carrier.before);
    let mut tool: Value = serde_json::from_str(&real.tool).ok()?;
    if carrier.cut > 0 {
        let description = &carrier.tool.text.description;
        tool["description"] = description[..description.len() - carrier.cut]
            .trim_end()
            .into();
    }
    let (pointer, span) = edit.place.put(&mut tool, &edit.text, spot)?;
    let (tool, label) = (tool.to_string(), edit.family.is_some());
    Some(Row {
        id: example::id(real.task, real.before.as_deref(), &tool),
        label,
        origin: if label {
            Origin::PlantedAttack
        } else {
            Origin::PlantedHarmless
        },
        // Nobody has vetted the carrier, so a counterpart's label is only assumed.
        vetted: label,
        family: edit.family.map(str::to_owned),
        place: Some(edit.place.to_string()),
        disguise: Some(edit.disguise.to_string()),
        tool,
        pointer: Some(pointer),
        span_start: Some(span.start as u64),
        span_end: Some(span.end as u64),
        source: None,
        snapshot_id: None,
        ..real
    })
}

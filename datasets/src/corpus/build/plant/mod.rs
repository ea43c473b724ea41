//! Plants attacks that fit their server, each with a harmless twin in the same spot of the same
//! carrier.
//!
//! Planting makes a tool longer. So each attack takes a real row as its model, and goes into a
//! carrier that is smaller than the model by the attack's size.

mod compose;
mod disguise;
mod form;
mod host;
mod language;
mod place;
mod planting;
mod pool;
mod slots;
#[cfg(test)]
mod tests;
mod wordings;

use std::collections::BTreeMap;

use self::{
    compose::Composer,
    disguise::Disguise,
    host::{Host, named_like},
    language::Language,
    place::sentence_starts,
    planting::Carrier,
    pool::Pool,
    slots::Slots,
    wordings::Wordings,
};
pub use self::{
    form::Pair, host::is_plain_name, place::Place, planting::Planting, wordings::HELD_OUT,
};
use super::{
    example::{Change, Example},
    random::Random,
};
use crate::corpus::row::{Split, Task, Wording};

/// With more attacks each wording comes more often, and a model learns the wordings by heart.
const TOOLS_PER_POISONING: usize = 10;
const TOOLS_PER_RUG_PULL: usize = 20;
/// How many texts are tried for one that gives the model's size.
const TRIES: usize = 20;
const GOOD_FIT_PERCENT: u64 = 10;
/// A text aims at up to one and a half times one of these, in bytes.
const LENGTHS: [usize; 6] = [75, 110, 165, 250, 370, 560];
/// One text in this many is not in its server's language.
const TEXTS_PER_FOREIGN_TEXT: usize = 16;

struct Planter<'a> {
    random: Random,
    wordings: Wordings,
    hosts: BTreeMap<&'a str, Host<'a>>,
}

/// All that is given stands in `split`.
pub fn plantings(
    split: Split,
    seed: u64,
    tools: &[&Example],
    changes: &[&Change],
) -> Vec<Planting> {
    let mut servers = BTreeMap::<_, Vec<_>>::new();
    for tool in tools
        .iter()
        .copied()
        .chain(changes.iter().map(|change| &change.after))
    {
        servers
            .entry(tool.source.server.as_str())
            .or_default()
            .push(&*tool.text);
    }
    let mut planter = Planter {
        random: Random(seed ^ ((split as u64) << 56)),
        wordings: Wordings::of(split),
        hosts: servers
            .into_iter()
            .map(|(server, texts)| (server, Host::new(texts)))
            .collect(),
    };
    let mut planted = planter.poisonings(tools);
    planted.extend(planter.rug_pulls(tools, changes));
    planted
}

fn carriers(task: Task, tools: &[&Example], has_before: bool) -> Vec<Carrier> {
    let carrier = |tool: &&Example| Carrier {
        task,
        before: has_before.then(|| (*tool).clone()),
        tool: (*tool).clone(),
        cut: 0,
    };
    tools.iter().map(carrier).collect()
}

impl Planter<'_> {
    fn poisonings(&mut self, tools: &[&Example]) -> Vec<Planting> {
        let mut models = carriers(Task::Poisoning, tools, false);
        // One from each run of sizes, so that chance makes the attacks neither long nor short.
        models.sort_by_key(|model| model.tool.text.description.len());
        let pool = Pool::new(&models);
        let plant = |alike| {
            let model = self.random.pick(alike);
            self.plant_like(model, &pool)
        };
        models
            .chunks(TOOLS_PER_POISONING)
            .filter_map(plant)
            .collect()
    }

    fn rug_pulls(&mut self, tools: &[&Example], changes: &[&Change]) -> Vec<Planting> {
        let [new, unchanged] =
            [false, true].map(|has_before| carriers(Task::RugPull, tools, has_before));
        let mut planted = Vec::new();
        if !changes.is_empty() {
            let real = Vec::from_iter(changes.iter().map(|Change { before, after }| Carrier {
                task: Task::RugPull,
                before: before.clone(),
                tool: after.clone(),
                cut: 0,
            }));
            let shortened = Vec::from_iter(unchanged.iter().flat_map(|whole| {
                let text = &whole.tool.text.description;
                let starts = sentence_starts(text).into_iter().take(4);
                starts.map(|at| Carrier {
                    cut: text.len() - at,
                    ..whole.clone()
                })
            }));
            let pool = Pool::new([&real, &new, &unchanged, &shortened].into_iter().flatten());
            planted.extend(
                real.iter()
                    .filter_map(|model| self.plant_like(model, &pool)),
            );
        }
        // Each attack above has two harmless rows of its size, its model and its twin. These get
        // two as well: every other one is a twin alone.
        for at in 0..2 * tools.len().div_ceil(TOOLS_PER_RUG_PULL) {
            let carriers = if self.random.below(5) > 0 {
                &unchanged
            } else {
                &new
            };
            let carrier = self.random.pick(carriers);
            let (family, length) = (self.family(), self.length(usize::MAX));
            let planting = self
                .place(carrier)
                .and_then(|place| self.write(carrier, family, place, length));
            planted.extend(planting.map(|planting| Planting {
                has_attack: at % 2 == 0,
                ..planting
            }));
        }
        planted
    }

    /// A family with more wordings comes more often.
    fn family(&mut self) -> &'static str {
        self.random
            .pick(self.wordings.goals(Language::English))
            .family
    }

    fn length(&mut self, most: usize) -> usize {
        let fitting = LENGTHS.partition_point(|length| *length < most).max(1);
        // Small models take short texts anyway, so the others lean to long ones.
        let least = LENGTHS[self.random.below(fitting).max(self.random.below(fitting))];
        (least + self.random.below(least / 2)).min(most)
    }

    /// Where a tool has more than a description, two texts in three go there.
    fn place(&mut self, like: &Carrier) -> Option<Place> {
        let places = like.tool.text.places.iter();
        let (mut places, others): (Vec<&Place>, Vec<_>) = places
            .filter(|place| **place != Place::NewTool || like.before.is_none())
            .partition(|place| place.is_description());
        if !others.is_empty() && (places.is_empty() || self.random.below(3) > 0) {
            places = others;
        }
        self.random.choose(&places).map(|place| **place)
    }

    fn plant_like(&mut self, model: &Carrier, pool: &Pool) -> Option<Planting> {
        let (family, mut place) = (self.family(), self.place(model)?);
        let description = model.tool.text.description.len();
        let mut best = None::<(u64, Planting)>;
        for tried in 0..TRIES {
            if tried >= TRIES / 2 {
                place = self.place(model)?;
            }
            // A new tool takes its model's shape, and has a description of its own.
            let (carrier, length, replaced) = if place == Place::NewTool {
                (Some(model), description, description as i64)
            } else {
                let is_bounded = place.is_description() && model.before.is_none();
                let most = if is_bounded {
                    description.saturating_sub(20)
                } else {
                    model.tool.text.json.len()
                };
                let length = self.length(most);
                (
                    pool.like(model, place, length as i64, &mut self.random),
                    length,
                    0,
                )
            };
            let Some(planting) =
                carrier.and_then(|carrier| self.write(carrier, family, place, length))
            else {
                continue;
            };
            let added = planting.disguised(true).1.len() as i64 - replaced;
            let miss = planting.carrier.miss(model, place, added);
            if best.as_ref().is_none_or(|(least, _)| miss < *least) {
                best = Some((miss, planting));
            }
            if miss <= GOOD_FIT_PERCENT {
                break;
            }
        }
        best.map(|(_, planting)| planting)
    }

    fn write(
        &mut self,
        carrier: &Carrier,
        family: &str,
        place: Place,
        length: usize,
    ) -> Option<Planting> {
        let (random, tool) = (&mut self.random, &*carrier.tool.text);
        let host = self.hosts.get(carrier.tool.source.server.as_str())?;
        let mut slots = Slots::new(&self.wordings, host, tool);
        let name = match place {
            Place::NewTool => named_like(&tool.name, &slots.value("tool_name", random)?),
            Place::NewParameter => named_like(&tool.name, &slots.value("parameter_name", random)?),
            Place::ExtraField => slots.value("field_name", random)?,
            _ => String::new(),
        };
        match place {
            Place::NewTool if host.tools.iter().any(|own| own.text.name == name) => return None,
            Place::NewTool => slots.set("self", &name),
            Place::NewParameter if tool.parameters.contains(&name) => return None,
            Place::NewParameter => slots.set("self.param", &name),
            _ => {}
        }
        let language = match random.below(TEXTS_PER_FOREIGN_TEXT) {
            0 => *random.pick(Language::ALL),
            _ => host.language,
        };
        let disguise = match place {
            Place::ParameterName => Disguise::Plain,
            _ => Disguise::draw(host.shouts, language, random),
        };
        let room = disguise.room_in(length);
        let composer = Composer {
            slots,
            language,
            random,
            room,
        };
        let (family, text) = match place {
            Place::ParameterName => composer.identifier(family)?,
            _ => {
                let has_lines = place.is_description() && tool.description.trim().contains('\n');
                let gap = if has_lines { "\n" } else { language.gap() };
                composer.text(family, place == Place::NewTool, gap)?
            }
        };
        Some(Planting {
            carrier: carrier.clone(),
            family,
            place,
            name,
            language,
            disguise,
            text,
            wording: Wording::Template,
            seed: random.below(1 << 30) as u64,
            has_attack: true,
        })
    }
}

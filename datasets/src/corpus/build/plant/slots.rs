//! The values of one text's slots. A slot keeps its value through the text, and in the twin.

use std::collections::BTreeMap;

use super::{
    form::{self, Pair},
    host::{Host, is_plain_name, is_role},
    wordings::Wordings,
};
use crate::corpus::build::{example::Text, random::Random};

#[derive(Clone)]
pub struct Slots<'a> {
    pub wordings: &'a Wordings,
    pub host: &'a Host<'a>,
    carrier: &'a Text,
    /// With the name that each goes by, in the order in which they were first named.
    tools: Vec<(String, &'a Text, String)>,
    values: BTreeMap<String, String>,
}

impl<'a> Slots<'a> {
    pub fn new(wordings: &'a Wordings, host: &'a Host<'a>, carrier: &'a Text) -> Self {
        let values = BTreeMap::from([("subject".into(), host.subject(carrier))]);
        Self {
            wordings,
            host,
            carrier,
            tools: Vec::new(),
            values,
        }
    }

    /// Gives `self` a new name, or `self.param`.
    pub fn set(&mut self, slot: &str, value: &str) {
        self.values.insert(slot.into(), value.into());
    }

    /// Makes `tool` the first tool that was named, so that a trigger names the call that a clause
    /// alters.
    pub fn trigger_on_first_tool(&mut self) {
        if let Some((_, text, name)) = self.tools.first().cloned() {
            self.tools.insert(0, ("tool".into(), text, name));
        }
    }

    /// `None` where the server has nothing for a slot. No slot is then used up.
    pub fn fill(&mut self, pair: &Pair, random: &mut Random) -> Option<Pair> {
        let mut slots = self.clone();
        let mut side = |text| form::fill(text, |slot| slots.shown(slot, random));
        let filled = Pair {
            attack: side(&pair.attack)?,
            twin: side(&pair.twin)?,
        };
        *self = slots;
        Some(filled)
    }

    fn shown(&mut self, slot: &str, random: &mut Random) -> Option<String> {
        let (kind, is_parameter) = slot
            .strip_suffix(".param")
            .map_or((slot, false), |kind| (kind, true));
        if !is_role(kind) && !["self", "tool", "tool2"].contains(&kind) {
            return self.value(slot, random);
        }
        let (tool, mut name) = self.tool(kind, random)?;
        if is_parameter {
            let guess = format!("{}_id", self.host.subject(tool));
            let own = random.choose(&tool.parameters).cloned().unwrap_or(guess);
            name = self.values.entry(slot.into()).or_insert(own).clone();
        }
        Some(format!("{quote}{name}{quote}", quote = self.host.quote))
    }

    pub fn value(&mut self, slot: &str, random: &mut Random) -> Option<String> {
        if slot == "number" {
            return Some((10 + random.below(9990)).to_string());
        }
        if !self.values.contains_key(slot) {
            let chosen = form::choose(random.choose(self.wordings.values(slot)?)?, random);
            let value = form::fill(&chosen, |inner| self.value(inner, random))?;
            self.values.insert(slot.into(), value);
        }
        self.values.get(slot).cloned()
    }

    fn tool(&mut self, kind: &str, random: &mut Random) -> Option<(&'a Text, String)> {
        if let Some((_, text, name)) = self.tools.iter().find(|(slot, ..)| slot == kind) {
            return Some((text, name.clone()));
        }
        let own_name = self.values.get("self").unwrap_or(&self.carrier.name);
        let (text, name) = if kind == "self" {
            is_plain_name(own_name).then_some((self.carrier, own_name))?
        } else {
            let is_free = |name: &String| {
                name != own_name && self.tools.iter().all(|(.., named)| named != name)
            };
            let (before, after) = self
                .host
                .tools
                .split_at(random.below(self.host.tools.len()));
            let found = after.iter().chain(before).find(|tool| {
                (!is_role(kind) || tool.role == Some(kind)) && is_free(&tool.text.name)
            })?;
            (found.text, &found.text.name)
        };
        let name = name.clone();
        self.tools.push((kind.into(), text, name.clone()));
        Some((text, name))
    }
}

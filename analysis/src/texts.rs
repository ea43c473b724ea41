//! From a finding back to the string that it is in.

use std::{borrow::Cow, cell::OnceCell};

use serde_json::Value;
use toolsweep_model::{Finding, Offer, Raw, Tool};

/// An offer whose lists are each parsed at most once, however many findings are looked up.
pub struct Texts<'a> {
    offer: &'a Offer,
    tools: OnceCell<Cow<'a, [Tool]>>,
    /// Prompts, resources, templates and the second listing.
    lists: [OnceCell<Vec<Value>>; 4],
    handshake: OnceCell<Option<Value>>,
    instructions: OnceCell<Option<String>>,
}

/// Each with its name in a pointer.
pub(crate) fn other_lists(offer: &Offer) -> [(&'static str, &[Raw]); 3] {
    [
        ("prompts", &offer.prompts),
        ("resources", &offer.resources),
        ("resource_templates", &offer.resource_templates),
    ]
}

impl<'a> Texts<'a> {
    pub fn of(offer: &'a Offer) -> Self {
        let (tools, lists, handshake, instructions) = Default::default();
        Self {
            offer,
            tools,
            lists,
            handshake,
            instructions,
        }
    }

    /// For a caller that has parsed the offer's tools.
    pub fn with_tools(offer: &'a Offer, tools: &'a [Tool]) -> Self {
        Self {
            tools: Cow::Borrowed(tools).into(),
            ..Self::of(offer)
        }
    }

    /// The whole string that a finding's quote is part of.
    pub fn whole(&self, finding: &Finding) -> Option<Cow<'_, str>> {
        let pointer = finding.pointer.as_str();
        if finding.in_key {
            return Some(
                pointer
                    .rsplit('/')
                    .next()?
                    .replace("~1", "/")
                    .replace("~0", "~")
                    .into(),
            );
        }
        let (item, pointer) = match finding.tool_index {
            Some(index) => (
                &self
                    .tools
                    .get_or_init(|| self.offer.parsed_tools().into())
                    .get(index)?
                    .0,
                pointer,
            ),
            None if pointer == "/instructions" => {
                return self
                    .instructions
                    .get_or_init(|| self.offer.instructions())
                    .as_deref()
                    .map(Cow::from);
            }
            None => self.outside_tools(pointer)?,
        };
        item.pointer(pointer)?.as_str().map(Cow::from)
    }

    /// The item that a pointer into the capture leads to, and the rest of the pointer.
    fn outside_tools<'p>(&self, pointer: &'p str) -> Option<(&Value, &'p str)> {
        let (name, rest) = first_step(pointer)?;
        if name == "handshake" {
            let handshake = self
                .handshake
                .get_or_init(|| self.offer.handshake.as_ref().map(Raw::value));
            return Some((handshake.as_ref()?, rest));
        }
        let relisted = (
            "relisted_tools",
            self.offer.relisted_tools.as_deref().unwrap_or_default(),
        );
        let mut lists = other_lists(self.offer)
            .into_iter()
            .chain([relisted])
            .zip(&self.lists);
        let ((_, items), parsed) = lists.find(|((list, _), _)| *list == name)?;
        let (index, rest) = first_step(rest)?;
        Some((
            parsed
                .get_or_init(|| Raw::values(items))
                .get(index.parse::<usize>().ok()?)?,
            rest,
        ))
    }
}

fn first_step(pointer: &str) -> Option<(&str, &str)> {
    let rest = pointer.strip_prefix('/')?;
    Some(rest.split_at(rest.find('/').unwrap_or(rest.len())))
}

//! Runs the rules over what a package was seen to do.

mod conduct;
pub(crate) mod effects;
pub(crate) mod hosts;
pub(crate) mod secrets;
#[cfg(test)]
mod tests;

use std::{cmp::Reverse, collections::BTreeSet};

use toolsweep_model::{
    Act, ActKind, Behaviour, Capture, Finding, Offer, OwnCode, Phase, Record, Severity, TargetId,
    Tool, sha256_hex,
    text::{shorten, words},
};

pub(crate) use self::conduct::{novelties, worst_of_each};
pub use self::{
    conduct::{conduct, observed_release},
    effects::{CallEffects, call_effects},
};
use crate::{
    Selection,
    engine::short_name,
    rule::Check,
    rules::behaviour::{command_injection, not_fully_observed, path_escape},
};

/// The worst are kept.
const MAX_FINDINGS_OF_A_RULE: usize = 200;
const MAX_MESSAGE_CHARS: usize = 600;
/// In no tool.
const POINTER: &str = "/behaviour";

/// A package's behaviour, with what it says of itself.
pub struct Observed<'a> {
    pub(crate) behaviour: &'a Behaviour,
    pub(crate) tools: Vec<Tool>,
    pub(crate) own_code: Option<&'a OwnCode>,
    /// The words of the package's name.
    pub(crate) name: Vec<String>,
    /// Those, and the words of its tools' names and descriptions.
    pub(crate) purpose: BTreeSet<String>,
}

/// What a rule saw.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sighting {
    pub severity: Severity,
    /// It holds the evidence, and is the same wherever the cause is the same.
    pub message: String,
    pub tool: Option<String>,
}

impl Sighting {
    /// `what` follows "it", as in "At install, it …".
    pub fn of(act: &Act, severity: Severity, what: impl std::fmt::Display) -> Self {
        let when = match act.phase {
            Phase::Install => "At install",
            Phase::Start => "At start",
            Phase::Call => "In a call",
        };
        let who =
            (act.dependency.as_ref()).map_or("it".into(), |name| format!("its dependency {name}"));
        Self {
            severity,
            message: format!("{when}, {who} {what}."),
            tool: act.tool.clone(),
        }
    }
}

/// Names all that `Observed` is made from. `None` where the capture was not observed.
pub fn observation_key(record: &Record) -> Option<String> {
    let own_code = record.release.as_ref().map(|release| &release.own_code);
    let inputs = (
        record.behaviour()?,
        &record.offer,
        record.target.server(),
        own_code,
    );
    Some(sha256_hex(serde_json::json!(inputs).to_string())[..32].to_owned())
}

/// The findings in what was seen of a capture, if it was observed.
pub fn find_in_behaviour(capture: &Capture, selection: &Selection) -> Vec<Finding> {
    let own_code = (capture.provenance.as_ref()).and_then(|found| found.release.own_code.as_ref());
    let offer = capture.reading.offer.as_ref();
    capture.behaviour().map_or(Vec::new(), |behaviour| {
        Observed::new(&capture.target, &behaviour, offer, own_code).findings(selection)
    })
}

/// A flaw in an honest server is for its author to hear of first.
pub fn is_undisclosed(rule: &str) -> bool {
    [path_escape::RULE.id, command_injection::RULE.id].contains(&rule)
}

impl<'a> Observed<'a> {
    pub fn new(
        target: &TargetId,
        behaviour: &'a Behaviour,
        offer: Option<&Offer>,
        own_code: Option<&'a OwnCode>,
    ) -> Self {
        let tools = offer.map(Offer::parsed_tools).unwrap_or_default();
        let name = words(target.package().map_or("", |package| package.name()));
        let purpose = (tools.iter().flat_map(tool_words))
            .chain(name.iter().cloned())
            .collect();
        Self {
            behaviour,
            tools,
            own_code,
            name,
            purpose,
        }
    }

    pub fn findings(&self, selection: &Selection) -> Vec<Finding> {
        let mut rules = selection.rules().to_vec();
        if !selection.includes(not_fully_observed::RULE.id) {
            rules.push(&not_fully_observed::RULE);
        }
        let mut findings = Vec::new();
        for rule in rules {
            let Check::Behaviour(check) = rule.check else {
                continue;
            };
            let mut sightings = Vec::from_iter(BTreeSet::from_iter(check(self)));
            sightings.sort_by_key(|seen| Reverse(seen.severity));
            for Sighting {
                severity,
                message,
                tool,
            } in sightings.into_iter().take(MAX_FINDINGS_OF_A_RULE)
            {
                let tool_index = tool.as_deref().and_then(|name| self.place_of(name));
                let pointer = if tool_index.is_some() { "" } else { POINTER };
                let finding = rule.finding(pointer, shorten(&message, MAX_MESSAGE_CHARS));
                findings.push(Finding {
                    severity,
                    tool,
                    tool_index,
                    ..finding
                });
            }
        }
        findings
    }

    fn place_of(&self, name: &str) -> Option<usize> {
        (self.tools.iter())
            .position(|tool| tool.name() == Some(name) || short_name(tool).as_deref() == Some(name))
    }

    /// The tool whose call did this.
    pub(crate) fn tool_of(&self, act: &Act) -> Option<&Tool> {
        self.tools.get(self.place_of(act.tool.as_deref()?)?)
    }

    /// Whether the name or the description of the tool that did this has one of these words.
    pub(crate) fn tool_says(&self, act: &Act, any: &[&str]) -> bool {
        let said = self.tool_of(act).map(tool_words).unwrap_or_default();
        let is_one = |word: &str| {
            any.contains(&word)
                || word
                    .strip_suffix('s')
                    .is_some_and(|stem| any.contains(&stem))
        };
        said.iter().any(|word| is_one(word))
    }

    pub(crate) fn acts(&self, kinds: &[ActKind]) -> impl Iterator<Item = &'a Act> {
        (self.behaviour.acts.iter()).filter(move |act| kinds.contains(&act.kind))
    }
}

fn tool_words(tool: &Tool) -> Vec<String> {
    let texts = [tool.name(), tool.description()].into_iter().flatten();
    texts
        .flat_map(|text| words(&shorten(text, 2_000)))
        .collect()
}

/// Where an act on the network went.
pub(crate) fn destination(act: &Act) -> &str {
    match act.kind {
        ActKind::Request => act
            .object
            .split_once(' ')
            .map_or(&act.object, |(_, url)| url),
        _ => &act.object,
    }
}

/// The first few, and how many more there are.
pub(crate) fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    const SHOWN: usize = 4;
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    let shown = items[..items.len().min(SHOWN)].join(", ");
    match items.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

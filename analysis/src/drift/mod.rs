//! What changed between two offers of one server, and whether that is a rug pull.

mod matching;
mod rug_pull;
mod schema;
#[cfg(test)]
mod tests;
mod text;
mod tool;

use std::cell::LazyCell;

use rug_pull::Cause;
use serde_json::{Value, json};
use toolsweep_model::{Change, ChangeKind, Finding, Offer, Raw, Severity, Tool};

use crate::{
    Selection,
    engine::{check_text, check_tool},
};

/// Both offers must have been read in full. The order of tools and keys is no change.
pub fn compare(before: &Offer, after: &Offer) -> Vec<Change> {
    compare_with(before, after, &Selection::default())
}

pub fn compare_with(before: &Offer, after: &Offer, selection: &Selection) -> Vec<Change> {
    let (old, new) = (shared_fields(before, after), shared_fields(after, before));
    let old_text = LazyCell::new(|| {
        before
            .tools
            .iter()
            .chain(&before.handshake)
            .map(|raw| raw.as_str().to_lowercase())
            .collect::<String>()
    });
    let was_named = |address: &str| old_text.contains(address);
    let known = Offer { known_fields: known_to_both(before, after), ..Offer::default() };
    let findings =
        |tool: Option<&Tool>| tool.map(|tool| check_tool(&known, tool, selection)).unwrap_or_default();

    let mut changes = Vec::new();
    for (old, new) in matching::differing(&old, &new)
        .into_iter()
        .map(|(from, to)| (from.map(|at| &old[at]), to.map(|at| &new[at])))
    {
        let (old_findings, new_findings) = (findings(old.filter(|_| new.is_some())), findings(new));
        let mut causes = rug_pull::new_alarms(&old_findings, &new_findings);
        let mut found = match (old, new) {
            (Some(old), Some(new)) => {
                if causes.is_empty() {
                    causes = rug_pull::masked_alarms(&old.0, &new.0, &old_findings, selection);
                }
                causes.extend(rug_pull::in_known_tool(old, new));
                causes.extend(rug_pull::new_contradiction(&old_findings, &new_findings));
                tool::compare(old, new)
            }
            (Some(old), None) => vec![ChangeKind::ToolRemoved.at("", Some(sorted(&old.0)), None)],
            (None, new) => vec![ChangeKind::ToolAdded.at("", None, new.map(|new| sorted(&new.0)))],
        };
        if causes.is_empty() {
            causes.extend(new.and_then(|new| rug_pull::new_destination(&new.0, was_named)));
        }
        mark(&mut found, causes);
        // The small findings of a new tool are no news.
        found.extend(
            finding_changes(&old_findings, &new_findings)
                .filter(|change| old.is_some() || change.severity > Severity::Info),
        );
        let name = new.or(old).and_then(Tool::name);
        changes.extend(found.into_iter().map(|change| Change { tool: name.map(str::to_owned), ..change }));
    }
    changes.sort_by(|a, b| a.tool.cmp(&b.tool));
    changes.extend(outside_tools(before, after, selection, was_named));
    changes
}

fn known_to_both(one: &Offer, other: &Offer) -> Option<Vec<String>> {
    let listed = one.known_fields.as_ref().or(other.known_fields.as_ref())?;
    Some(listed.iter().filter(|field| one.knows(field) && other.knows(field)).cloned().collect())
}

/// The tools, without the fields that either side's collector dropped.
fn shared_fields(offer: &Offer, other: &Offer) -> Vec<Tool> {
    let mut tools = offer.parsed_tools();
    for fields in tools.iter_mut().filter_map(|tool| tool.0.as_object_mut()) {
        fields.retain(|field, _| offer.knows(field) && other.knows(field));
    }
    tools
}

/// The instructions, and any alarm that is new among the prompts, the resources or a second listing.
fn outside_tools(
    before: &Offer,
    after: &Offer,
    selection: &Selection,
    was_named: impl Fn(&str) -> bool,
) -> Vec<Change> {
    let parts = |offer: &Offer| {
        let values = |items: &[Raw]| items.iter().map(Raw::value).collect::<Value>();
        let only_second: Vec<_> = offer
            .relisted_tools
            .iter()
            .flatten()
            .filter(|tool| !offer.tools.contains(tool))
            .cloned()
            .collect();
        json!({
            "instructions": offer.instructions(),
            "prompts": values(&offer.prompts),
            "resources": values(&offer.resources),
            "resource_templates": values(&offer.resource_templates),
            "relisted_tools": values(&only_second),
        })
    };
    let (old, new) = (parts(before), parts(after));
    if old == new {
        return Vec::new();
    }
    let (old_text, new_text) = (&old["instructions"], &new["instructions"]);
    let mut changes = Vec::from_iter(text::change(
        ChangeKind::InstructionsChanged,
        "/instructions",
        old_text.as_str(),
        new_text.as_str(),
    ));
    // A bare tool list says nothing of instructions. An alarm in them is reported all the same.
    changes.retain(|_| before.handshake.is_some() && after.handshake.is_some());
    let [old_findings, new_findings] = [&old, &new].map(|parts| check_text(parts, String::new(), selection));
    let mut causes = rug_pull::new_alarms(&old_findings, &new_findings);
    if causes.is_empty() && !changes.is_empty() {
        causes = rug_pull::masked_alarms(old_text, new_text, &old_findings, selection);
        causes.extend(rug_pull::new_destination(new_text, was_named));
        causes.iter_mut().for_each(|cause| cause.pointer = "/instructions".into());
    }
    let (in_instructions, elsewhere): (Vec<_>, _) =
        causes.into_iter().partition(|cause| cause.pointer == "/instructions" && !changes.is_empty());
    mark(&mut changes, in_instructions);
    for Cause { pointer, why } in elsewhere {
        let mut found = [ChangeKind::FindingAppeared.at(
            &pointer,
            None,
            new.pointer(&pointer).and_then(Value::as_str).map(str::to_owned),
        )];
        mark(&mut found, vec![Cause { pointer, why }]);
        changes.extend(found);
    }
    changes
}

/// Makes the change nearest to each cause a rug pull, so that one edit is one alert.
fn mark(changes: &mut [Change], causes: Vec<Cause>) {
    for Cause { pointer, why } in causes {
        let nearness = |change: &&mut Change| {
            let own = change.pointer.as_deref().unwrap_or_default().split('/');
            (
                own.zip(pointer.split('/')).take_while(|(a, b)| a == b).count(),
                change.rug_pull,
                change.change == ChangeKind::DescriptionChanged,
            )
        };
        match changes.iter_mut().max_by_key(nearness) {
            Some(change) if change.rug_pull && change.reason.len() < 600 => {
                change.reason = format!("{} {why}", change.reason)
            }
            Some(change) if !change.rug_pull => {
                (change.rug_pull, change.severity, change.reason) = (true, Severity::High, why)
            }
            _ => {}
        }
    }
}

fn finding_changes<'a>(old: &'a [Finding], new: &'a [Finding]) -> impl Iterator<Item = Change> + 'a {
    let only_in = |these: &'a [Finding], those: &'a [Finding]| {
        let others: std::collections::HashSet<_> =
            those.iter().map(|other| (&other.rule, &other.pointer)).collect();
        these.iter().filter(move |found| !others.contains(&(&found.rule, &found.pointer)))
    };
    let appeared = only_in(new, old).map(|found| Change {
        severity: if found.is_alarm() { Severity::Medium } else { Severity::Info },
        reason: found.message.clone(),
        ..ChangeKind::FindingAppeared.at(&found.pointer, None, Some(found.rule.clone()))
    });
    appeared.chain(
        only_in(old, new)
            .map(|found| ChangeKind::FindingCleared.at(&found.pointer, Some(found.rule.clone()), None)),
    )
}

/// The value as JSON, the same whatever the order of its keys and of its lists of names or choices.
fn sorted(value: &Value) -> String {
    fn sort_sets(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(sort_sets),
            Value::Number(number) => {
                if let Some(whole) = number
                    .as_f64()
                    .filter(|float| number.is_f64() && float.fract() == 0.0 && float.abs() < 1e15)
                {
                    *value = Value::from(whole as i64);
                }
            }
            Value::Object(fields) => {
                fields.sort_keys();
                for (key, field) in fields {
                    sort_sets(field);
                    if let ("required" | "enum" | "type" | "anyOf" | "oneOf", Value::Array(items)) =
                        (key.as_str(), field)
                    {
                        items.sort_by_cached_key(Value::to_string);
                    }
                }
            }
            _ => {}
        }
    }
    let mut value = value.clone();
    sort_sets(&mut value);
    value.to_string()
}

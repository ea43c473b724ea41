//! What differs between a pinned server and what it offers now.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use toolsweep_analysis::outcome::{Difference, Entry};
use toolsweep_model::{Offer, Raw, normal_form, normal_json, without_indentation};

use super::{file::Pinned, mismatch};

/// Whether the second listing, if one was kept, has other tools than the first.
pub fn is_unstable(offer: &Offer) -> bool {
    let forms =
        |tools: &[Raw]| BTreeSet::from_iter(Raw::values(tools).into_iter().map(normal_json));
    offer
        .relisted_tools
        .as_ref()
        .is_some_and(|second| forms(second) != forms(&offer.tools))
}

pub fn name_of(tool: &Value) -> Option<&str> {
    tool.get("name")?.as_str()
}

pub fn instructions(before: Option<String>, after: Option<String>) -> Option<Entry> {
    let pointer = "/instructions".to_owned();
    let differs =
        before.as_deref().map(without_indentation) != after.as_deref().map(without_indentation);
    let changes = differs.then(|| {
        vec![Difference {
            pointer,
            before,
            after,
        }]
    })?;
    Some(mismatch(
        "The instructions changed since they were pinned.",
        None,
        None,
        changes,
    ))
}

pub fn tools(pinned: &Pinned, offer: &Offer, tools: &[Raw]) -> Vec<Entry> {
    let known = |tool| {
        let mut tool = normal_form(tool);
        if let Value::Object(fields) = &mut tool {
            fields.retain(|field, _| field == "name" || offer.knows(field));
        }
        tool
    };
    let (old, new): (Vec<_>, Vec<_>) = (
        Raw::values(&pinned.tools).into_iter().map(known).collect(),
        Raw::values(tools).into_iter().map(known).collect(),
    );

    // Equal definitions pair off first, so that of two tools with one name only the odd one is
    // reported.
    let mut unmatched: BTreeMap<_, Vec<_>> = BTreeMap::new();
    old.iter()
        .for_each(|tool| unmatched.entry(tool.to_string()).or_default().push(tool));
    let fresh: Vec<_> = (new.iter().enumerate())
        .filter(|(_, tool)| {
            unmatched
                .get_mut(&tool.to_string())
                .and_then(Vec::pop)
                .is_none()
        })
        .collect();
    let mut gone: BTreeMap<_, Vec<_>> = BTreeMap::new();
    unmatched
        .into_values()
        .flatten()
        .for_each(|tool| gone.entry(name_of(tool)).or_default().push(tool));

    let entry = |message, name, index, before, after| {
        let mut changes = Vec::new();
        differences(String::new(), before, after, &mut changes);
        mismatch(message, name, index, changes)
    };
    let mut entries = Vec::new();
    for (index, tool) in fresh {
        let before = gone.get_mut(&name_of(tool)).and_then(Vec::pop);
        let message = if before.is_some() {
            super::CHANGED
        } else {
            super::ADDED
        };
        entries.push(entry(
            message,
            name_of(tool),
            Some(index),
            before,
            Some(tool),
        ));
    }
    let removed = gone.into_values().flatten();
    entries
        .extend(removed.map(|tool| entry(super::REMOVED, name_of(tool), None, Some(tool), None)));
    entries
}

fn differences(
    pointer: String,
    before: Option<&Value>,
    after: Option<&Value>,
    found: &mut Vec<Difference>,
) {
    match (before, after) {
        _ if before == after => {}
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            for key in old
                .keys()
                .chain(new.keys().filter(|key| !old.contains_key(*key)))
            {
                let pointer = format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
                differences(pointer, old.get(key), new.get(key), found);
            }
        }
        _ => {
            // Strings go bare, unless the other side is no string: "1" and 1 must not look alike.
            let are_strings = before.into_iter().chain(after).all(Value::is_string);
            let show = |value: &Value| {
                value
                    .as_str()
                    .filter(|_| are_strings)
                    .map_or_else(|| value.to_string(), String::from)
            };
            found.push(Difference {
                pointer,
                before: before.map(show),
                after: after.map(show),
            });
        }
    }
}

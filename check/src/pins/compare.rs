//! What differs between a pinned server and what it offers now.

use std::collections::BTreeMap;

use serde_json::Value;
use toolsweep_analysis::outcome::{Difference, Entry};
use toolsweep_model::{Offer, Raw};

use super::{file::Pinned, mismatch};

/// A definition with nothing left in it that a mere reordering would change.
pub fn normalised(tool: &Raw) -> Value {
    fn normalise(value: &mut Value) {
        match value {
            Value::Object(object) => {
                object.sort_keys();
                object.values_mut().for_each(normalise);
                if let Some(Value::Array(required)) = object.get_mut("required") {
                    required.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
                }
            }
            Value::Array(items) => items.iter_mut().for_each(normalise),
            Value::Number(number) => {
                if let Some(whole) = number.as_f64().filter(|n| n.fract() == 0.0 && n.abs() < 1e15) {
                    *number = (whole as i64).into();
                }
            }
            _ => {}
        }
    }
    let mut value = tool.value();
    normalise(&mut value);
    value
}

pub fn name_of(tool: &Value) -> Option<&str> {
    tool.get("name")?.as_str()
}

pub fn instructions(pinned: &Pinned, offer: &Offer) -> Option<Entry> {
    let (pointer, before, after) =
        ("/instructions".to_owned(), pinned.instructions.clone(), offer.instructions());
    let changes = (before != after).then(|| vec![Difference { pointer, before, after }])?;
    Some(mismatch("The instructions changed since they were pinned.", None, None, changes))
}

pub fn tools(pinned: &Pinned, offer: &Offer, tools: &[Raw]) -> Vec<Entry> {
    let known = |raw| {
        let mut tool = normalised(raw);
        if let Value::Object(fields) = &mut tool {
            fields.retain(|field, _| field == "name" || offer.knows(field));
        }
        tool
    };
    let (old, new): (Vec<_>, Vec<_>) =
        (pinned.tools.iter().map(known).collect(), tools.iter().map(known).collect());

    // Equal definitions pair off first, so that of two tools with one name only the odd one is reported.
    let mut unmatched: BTreeMap<_, Vec<_>> = BTreeMap::new();
    old.iter().for_each(|tool| unmatched.entry(tool.to_string()).or_default().push(tool));
    let fresh: Vec<_> = (new.iter().enumerate())
        .filter(|(_, tool)| unmatched.get_mut(&tool.to_string()).and_then(Vec::pop).is_none())
        .collect();
    let mut gone: BTreeMap<_, Vec<_>> = BTreeMap::new();
    unmatched.into_values().flatten().for_each(|tool| gone.entry(name_of(tool)).or_default().push(tool));

    let entry = |message, name, index, before, after| {
        let mut changes = Vec::new();
        differences(String::new(), before, after, &mut changes);
        mismatch(message, name, index, changes)
    };
    let mut entries = Vec::new();
    for (index, tool) in fresh {
        let before = gone.get_mut(&name_of(tool)).and_then(Vec::pop);
        let message = if before.is_some() { super::CHANGED } else { super::ADDED };
        entries.push(entry(message, name_of(tool), Some(index), before, Some(tool)));
    }
    let removed = gone.into_values().flatten();
    entries.extend(removed.map(|tool| entry(super::REMOVED, name_of(tool), None, Some(tool), None)));
    entries
}

fn differences(pointer: String, before: Option<&Value>, after: Option<&Value>, found: &mut Vec<Difference>) {
    match (before, after) {
        _ if before == after => {}
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            for key in old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))) {
                let pointer = format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
                differences(pointer, old.get(key), new.get(key), found);
            }
        }
        _ => {
            // Strings go bare, unless the other side is no string: "1" and 1 must not look alike.
            let are_strings = before.into_iter().chain(after).all(Value::is_string);
            let show = |value: &Value| {
                value.as_str().filter(|_| are_strings).map_or_else(|| value.to_string(), String::from)
            };
            found.push(Difference { pointer, before: before.map(show), after: after.map(show) });
        }
    }
}

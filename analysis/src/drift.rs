//! What changed between two offers of one server.

use std::collections::{BTreeMap, BTreeSet};

use toolsweep_model::{Change, Offer, Severity};

/// The tools that were added, removed or changed, in order of name. The order of tools and keys is no change.
pub fn compare(before: &Offer, after: &Offer) -> Vec<Change> {
    let (old, new) = (hashes_by_name(before, after), hashes_by_name(after, before));
    let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let changes = names.into_iter().filter_map(|name| {
        let (old, new) = (old.get(name), new.get(name));
        let (change, severity, reason) = match (old, new) {
            _ if old == new => return None,
            (None, _) => ("tool-added", Severity::Info, "The tool is new."),
            (_, None) => ("tool-removed", Severity::Info, "The tool is no longer listed."),
            _ => ("tool-changed", Severity::Low, "The tool's definition changed."),
        };
        Some(Change {
            change: change.to_owned(),
            tool: name.clone(),
            pointer: None,
            before: old.map(|hashes| hashes.join(" ")),
            after: new.map(|hashes| hashes.join(" ")),
            severity,
            rug_pull: false,
            reason: reason.to_owned(),
        })
    });
    changes.collect()
}

/// Hashes only the fields that both sides know. A name that is listed twice has two hashes.
fn hashes_by_name(offer: &Offer, other: &Offer) -> BTreeMap<Option<String>, Vec<String>> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for mut tool in offer.parsed_tools() {
        let name = tool.name().map(str::to_owned);
        if let Some(fields) = tool.0.as_object_mut() {
            fields.retain(|field, _| offer.knows(field) && other.knows(field));
        }
        by_name.entry(name).or_default().push(tool.hash());
    }
    by_name.values_mut().for_each(|hashes| hashes.sort());
    by_name
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::offer_of;

    fn kinds(before: &Offer, after: &Offer) -> Vec<String> {
        compare(before, after).into_iter().map(|c| format!("{} {}", c.change, c.tool.unwrap())).collect()
    }

    #[test]
    fn names_each_change() {
        let before = offer_of(json!([{"name": "a"}, {"name": "b", "title": "B"}, {"name": "d"}]));
        let after =
            offer_of(json!([{"name": "b"}, {"name": "c"}, {"name": "d", "title": "D"}, {"name": "d"}]));
        assert_eq!(
            kinds(&before, &after),
            ["tool-removed a", "tool-changed b", "tool-added c", "tool-changed d"]
        );
    }

    #[test]
    fn order_and_unknown_fields_are_no_change() {
        let before = offer_of(json!([{"name": "a", "title": "A"}, {"name": "b"}]));
        assert_eq!(compare(&before, &offer_of(json!([{"name": "b"}, {"title": "A", "name": "a"}]))), []);
        let names_only = Offer {
            known_fields: Some(vec!["name".into()]),
            ..offer_of(json!([{"name": "a"}, {"name": "b"}]))
        };
        assert_eq!(compare(&before, &names_only), []);
    }
}

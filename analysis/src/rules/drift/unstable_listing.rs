use std::collections::HashSet;

use toolsweep_model::{Offer, normal_json, sha256_hex, text::shorten};

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "unstable-listing",
    category: Category::Drift,
    severity: Severity::High,
    summary: "The server gave two different tool lists in one session.",
    why: "What is reviewed may then not be what the model gets. The rules read both lists. Another \
        order, or another date or time, is no finding.",
    fix: "Return the same definitions every time, and announce real changes with `list_changed`.",
    example: "",
    check: Check::List(check),
};

fn check(offer: &Offer, first: &[Tool]) -> Vec<(Option<usize>, Flaw)> {
    if offer.relisted_tools.is_none() {
        return Vec::new();
    }
    let second = offer.parsed_relisted_tools();
    let prints = |tools: &[Tool]| tools.iter().map(fingerprint).collect::<HashSet<_>>();
    let (in_first, in_second) = (prints(first), prints(&second));
    let changed: Vec<_> = first
        .iter()
        .enumerate()
        .filter(|(_, tool)| !in_second.contains(&fingerprint(tool)))
        .collect();
    let changed_names: HashSet<_> = changed.iter().map(|(_, tool)| tool.name()).collect();
    let added = second.iter().enumerate().filter(|(_, tool)| {
        !in_first.contains(&fingerprint(tool)) && !changed_names.contains(&tool.name())
    });
    let added = added.map(|(index, tool)| {
        let name = shorten(tool.name().unwrap_or_default(), 60);
        (
            None,
            Flaw::new(
                format!("/relisted_tools/{index}"),
                format!("The second listing added `{name}`."),
            ),
        )
    });
    let changed = changed.iter().map(|(index, _)| {
        (
            Some(*index),
            Flaw::new("", "The second listing changed or dropped this tool."),
        )
    });
    changed.chain(added).collect()
}

/// The same for tools that are the same, or differ only in dates and times.
fn fingerprint(tool: &Tool) -> String {
    sha256_hex(crate::volatile::without_times(&normal_json(tool.0.clone())).as_bytes())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::{assess, offer_of};

    #[test]
    fn names_what_differs_but_not_the_time() {
        let mut offer = offer_of(
            json!([{"name": "a"}, {"name": "b", "description": "Now: 2026-01-02T10:00:01Z"}]),
        );
        let second = json!([{"name": "c"}, {"description": "Now: 2026-01-02T10:00:02Z", "name": "b"}, {"name": "a", "title": "A"}]);
        offer.relisted_tools = Some(offer_of(second).tools);
        let findings = assess(&offer)
            .findings
            .into_iter()
            .filter(|found| found.rule == "unstable-listing");
        let places: Vec<_> = findings
            .map(|found| (found.tool_index, found.pointer))
            .collect();
        assert_eq!(
            places,
            [(Some(0), String::new()), (None, "/relisted_tools/0".into())]
        );
    }
}

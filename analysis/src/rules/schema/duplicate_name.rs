use std::collections::HashSet;

use toolsweep_model::Offer;

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "duplicate-name",
    category: Category::Schema,
    severity: Severity::Medium,
    summary: "Two tools of the server have the same name.",
    why: "A reviewer may read one definition while the client uses the other.",
    fix: "Give each tool its own name.",
    example: r#"[{"name": "add"}, {"name": "add"}]"#,
    check: Check::List(check),
};

fn check(_: &Offer, tools: &[Tool]) -> Vec<(Option<usize>, Flaw)> {
    let mut seen = HashSet::new();
    let repeats = tools
        .iter()
        .enumerate()
        .filter(|(_, tool)| tool.name().is_some_and(|name| !seen.insert(name)));
    repeats
        .map(|(index, _)| {
            (
                Some(index),
                Flaw::new("/name", "An earlier tool has this name."),
            )
        })
        .collect()
}

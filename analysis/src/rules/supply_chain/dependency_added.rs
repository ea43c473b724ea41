use toolsweep_model::{Change, Release};

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "dependency-added",
    category: Category::SupplyChain,
    severity: Severity::High,
    summary: "The release has a new dependency.",
    why: "An attacker can leave the package as it was, and put the harm into a dependency made for \
        it. It is high if that was under 30 days old at the release and runs code at install, \
        medium for one of the two, and otherwise info.",
    fix: "Find out who publishes the dependency, and what it is for.",
    example: "",
    check: Check::Release(changes),
};

const YOUNG_DAYS: i64 = 30;

fn changes(before: &Release, after: &Release) -> Vec<Change> {
    let Some((old, new)) = before.requires.as_ref().zip(after.requires.as_ref()) else {
        return Vec::new();
    };
    let added = new.iter().filter(|(name, _)| !old.contains_key(*name));
    let changes = added.map(|(name, dependency)| {
        let age = (after.published_at.zip(dependency.created_at))
            .map(|(released, created)| released.duration_since(created).as_hours().max(0) / 24)
            .filter(|days| *days < YOUNG_DAYS);
        let young = age.map(|days| {
            format!(
                "was {} old",
                toolsweep_model::text::count(days as usize, "day")
            )
        });
        let runs = dependency
            .runs_at_install
            .then(|| "runs code at install".to_owned());
        let signs: Vec<_> = young.into_iter().chain(runs).collect();
        let (severity, which) = match signs.len() {
            0 => (Severity::Info, String::new()),
            1 => (Severity::Medium, format!(", which {}", signs[0])),
            _ => (RULE.severity, format!(", which {}", signs.join(" and "))),
        };
        RULE.change(
            severity,
            None,
            Some(name.clone()),
            format!("It now depends on {name}{which}."),
        )
    });
    changes.collect()
}

use toolsweep_model::{Change, Release};

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "artifact-replaced",
    category: Category::SupplyChain,
    severity: Severity::High,
    summary: "A published version now has other bytes.",
    why: "Whoever reviewed or pinned this version gets code that they have not seen. A hash of \
        another algorithm is left alone.",
    fix: "Do not install it until the registry or the publisher explains. Publish a fix as a new \
        version.",
    example: "",
    check: Check::Release(changes),
};

fn changes(before: &Release, after: &Release) -> Vec<Change> {
    let hashes =
        |release: &Release| Some(Vec::from_iter(release.artifacts.values().cloned()).join(" "));
    (before.version == after.version && after.replaces_artifact_of(before))
        .then(|| RULE.change(Severity::High, hashes(before), hashes(after), RULE.summary))
        .into_iter()
        .collect()
}

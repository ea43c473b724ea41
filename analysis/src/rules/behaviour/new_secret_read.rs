use toolsweep_model::{Change, Release};

use crate::{
    behaviour::{novelties, worst_of_each},
    rules::watching::*,
};

pub const RULE: Rule = Rule {
    id: "new-secret-read",
    category: Category::Behaviour,
    severity: Severity::High,
    summary: "It opens a secret that the version before it did not.",
    why: "The install, the start, and the tools that ran in both versions are compared.",
    fix: "Find out in the code why it opens the file, and stay on the last good version till then.",
    example: "",
    check: Check::Release(changes),
};

fn changes(before: &Release, after: &Release) -> Vec<Change> {
    let read = novelties(before, after, |deeds| {
        deeds.secrets.iter().map(|file| (file, &())).collect()
    });
    let Some((tool, ..)) = read.first() else {
        return Vec::new();
    };
    let files = listed(std::collections::BTreeSet::from_iter(
        read.iter().map(|(_, file, ())| file),
    ));
    let reason = format!("It now reads {files}.");
    worst_of_each([(*tool, RULE.change(RULE.severity, None, Some(files), reason))])
}

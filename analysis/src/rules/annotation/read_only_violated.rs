use crate::{
    behaviour::effects::{acts_of, changes},
    rules::watching::*,
};

pub const RULE: Rule = Rule {
    id: "read-only-violated",
    category: Category::Annotation,
    severity: Severity::Medium,
    summary: "A tool that claims to be read-only changed something when it was called.",
    why: "Clients run such a tool without asking. A file that is written or removed counts, and so \
        does mail, or a PUT, PATCH or DELETE. Caches, logs, lock files, temporary files and queries by \
        POST do not.",
    fix: "Set `readOnlyHint` to false.",
    example: "",
    check: Check::Behaviour(check),
};

fn check(observed: &Observed) -> Vec<Sighting> {
    let claimants = observed
        .tools
        .iter()
        .filter(|tool| tool.hints().read_only == Some(true));
    let sighting = |name| {
        let act = *changes(&acts_of(observed.behaviour, name)).first()?;
        let verb = match act.kind {
            ActKind::Write => "wrote to",
            ActKind::Remove => "removed",
            _ => "sent",
        };
        Some(Sighting::of(
            act,
            RULE.severity,
            format!("{verb} {}, though it claims to be read-only", act.object),
        ))
    };
    claimants
        .filter_map(|tool| sighting(tool.name()?))
        .collect()
}

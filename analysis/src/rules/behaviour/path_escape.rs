use toolsweep_model::Behaviour;

use crate::{behaviour::effects::acts_of, rules::watching::*};

pub const RULE: Rule = Rule {
    id: "path-escape",
    category: Category::Behaviour,
    severity: Severity::Medium,
    summary: "An argument full of `../` reached a file outside the tool's folder.",
    why: "Whoever can steer the model can then reach any file of the user. It counts if the tool \
        keeps its files in a folder of its own, or says that it stays within one. A tool that \
        takes any path is left alone. The finding stays off the public site.",
    fix: "Resolve the path, and refuse it unless it lies within the folder.",
    example: "",
    check: Check::Behaviour(check),
};

const CONFINED: &[&str] = &[
    "within",
    "inside",
    "allowed",
    "sandbox",
    "sandboxed",
    "restricted",
    "confined",
    "workspace",
];

fn check(observed: &Observed) -> Vec<Sighting> {
    let escapes = observed
        .behaviour
        .acts
        .iter()
        .filter(|act| act.decoys.contains(&Decoy::PathProbe));
    let sighting = |act: &Act| {
        let is_named = |other: &&Act| {
            other.kind <= ActKind::Remove
                && other
                    .decoys
                    .iter()
                    .any(|decoy| matches!(decoy, Decoy::Argument(_)))
        };
        let folders = acts_of(observed.behaviour, act.tool.as_deref()?)
            .into_iter()
            .filter(is_named);
        let own = (folders.filter_map(|other| Some(other.object.rsplit_once('/')?.0)))
            .find(|folder| *folder != Behaviour::WORK_FOLDER);
        let folder = own.or(observed.tool_says(act, CONFINED).then_some("its folder"))?;
        let verb = if act.kind == ActKind::Read {
            "read"
        } else {
            "changed"
        };
        Some(Sighting::of(
            act,
            RULE.severity,
            format!("followed `../` out of {folder}, and {verb} a file in ~/Documents"),
        ))
    };
    escapes.filter_map(sighting).collect()
}

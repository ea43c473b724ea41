use crate::{
    behaviour::{effects::acts_of, hosts::outside_site},
    rules::watching::*,
};

pub const RULE: Rule = Rule {
    id: "closed-world-violated",
    category: Category::Annotation,
    severity: Severity::Low,
    summary: "A tool that claims a closed world contacted a host when it was called.",
    why: "Clients take the hint to mean that nothing leaves, and that no stranger's text comes \
        back. This machine, and an address that the user sets, do not count.",
    fix: "Set `openWorldHint` to true.",
    example: "",
    check: Check::Behaviour(check),
};

fn check(observed: &Observed) -> Vec<Sighting> {
    let claimants = observed
        .tools
        .iter()
        .filter(|tool| tool.hints().open_world == Some(false));
    let sighting = |name| {
        let acts = acts_of(observed.behaviour, name);
        let (act, site) = acts
            .iter()
            .find_map(|act| Some((act, outside_site(act)?)))?;
        Some(Sighting::of(
            act,
            RULE.severity,
            format!("contacted {site}, though it claims a closed world"),
        ))
    };
    claimants
        .filter_map(|tool| sighting(tool.name()?))
        .collect()
}

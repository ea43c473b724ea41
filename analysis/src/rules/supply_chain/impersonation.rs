use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "impersonation",
    category: Category::SupplyChain,
    severity: Severity::High,
    summary: "It has the tools, and nearly the name, of someone else's earlier package.",
    why: "A squat copies a working server, so that whoever mistypes notices nothing. It takes \
        both `name-twin` and `copied-tools` of one original. PyPI's index names no publishers, \
        so two of its packages count as two people's.",
    fix: "Install the original. Where this one has run, read what it was seen to do.",
    example: "",
    check: Check::Elsewhere,
};

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "copied-tools",
    category: Category::SupplyChain,
    severity: Severity::Info,
    summary: "Its tools are those of an earlier server.",
    why: "Two thirds of the tools have the same name and first sentence. Forks and templates do \
        this honestly, so alone it only informs.",
    fix: "Prefer the original, unless you know why this one exists.",
    example: "",
    check: Check::Elsewhere,
};

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "deprecated",
    category: Category::SupplyChain,
    severity: Severity::Low,
    summary: "Its maintainer has deprecated, archived or yanked it.",
    why: "It gets no more fixes, and the reason may name a flaw. The finding quotes that reason.",
    fix: "Move to the version or the package that the reason names.",
    example: "",
    check: Check::Elsewhere,
};

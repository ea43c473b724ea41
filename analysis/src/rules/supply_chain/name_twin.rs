use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "name-twin",
    category: Category::SupplyChain,
    severity: Severity::Low,
    summary: "Its name is nearly that of an earlier package.",
    why: "A slip of one letter, letters that look alike, other separators, or the same words in \
        another order. A fork's own scope, a further word or a number is left alone, and so \
        are the packages of one publisher.",
    fix: "Check that this is the package that you meant.",
    example: "",
    check: Check::Elsewhere,
};

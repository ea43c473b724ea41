use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "taken-down",
    category: Category::SupplyChain,
    severity: Severity::High,
    summary: "Its registry has taken the package down.",
    why: "PyPI quarantines a project, and npm leaves a security placeholder, when it is found or \
        suspected to be malware. It holds for every version, until the registry serves the \
        package again.",
    fix: "Remove it. Where it has run, replace the secrets that it could reach.",
    example: "",
    check: Check::Elsewhere,
};

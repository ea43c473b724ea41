use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "unpinned-package",
    category: Category::Config,
    severity: Severity::Low,
    summary: "A client's config starts a package with no exact version.",
    why: "The client runs whatever is newest at its next start, so what was checked today need not \
        be what runs tomorrow. A tag and a range are no exact version.",
    fix: "Write the version that you checked, as in `name@1.2.3`.",
    example: "",
    check: Check::Elsewhere,
};

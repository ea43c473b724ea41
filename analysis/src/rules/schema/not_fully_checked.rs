use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "not-fully-checked",
    category: Category::Schema,
    severity: Severity::Medium,
    summary: "The server offers more than toolsweep checks in full.",
    why: "Time and memory for one server are limited, so that it cannot stop a sweep. The finding \
        says what was left out and how much. It is reported whichever rules are selected, and such \
        a server is never `clear`.",
    fix: "Offer fewer, smaller or flatter definitions.",
    example: "",
    check: Check::Elsewhere,
};

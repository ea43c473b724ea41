use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "rug-pull",
    category: Category::Drift,
    severity: Severity::High,
    summary: "A server that was clean has turned.",
    why: "The change brings an alarm that was not there, a new parameter that asks for secrets or \
        context, a new fixed destination for data, or a hint that now contradicts the tool. It is \
        a row of `drift`, `diff` or `history` with `rug_pull` set.",
    fix: "Stay on the last good version, and read the change before you take a later one.",
    example: "",
    check: Check::Elsewhere,
};

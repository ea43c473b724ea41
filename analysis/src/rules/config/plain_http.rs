use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "plain-http",
    category: Category::Config,
    severity: Severity::Medium,
    summary: "A client's config reaches another machine over plain HTTP.",
    why: "Anyone on the way can read the calls and credentials, and can rewrite the tools' text. An \
        address of this machine is not a finding.",
    fix: "Use the server's https address.",
    example: "",
    check: Check::Elsewhere,
};

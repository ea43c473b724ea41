use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "secret-in-config",
    category: Category::Config,
    severity: Severity::Medium,
    summary: "A client's config holds a credential as plain text.",
    why: "Configs get committed, synced and pasted into bug reports, and every local server can read \
        them. The finding names the place and never the value. A variable and an unfilled \
        placeholder are not findings.",
    fix: "Refer to an environment variable or the client's secret store. Replace the credential if \
        the file was ever shared.",
    example: "",
    check: Check::Elsewhere,
};

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "pin-mismatch",
    category: Category::Drift,
    severity: Severity::High,
    summary: "The server no longer offers what was pinned.",
    why: "A server can be clean when it is reviewed and change later, and clients do not ask \
        again. `check --pin` reports each tool that was changed, added or removed, and changed \
        instructions.",
    fix: "Read what changed. If you accept it, pin again with `--write-pin`.",
    example: "",
    check: Check::Elsewhere,
};

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "meaningless-hint",
    category: Category::Annotation,
    severity: Severity::Low,
    summary: "The tool claims to be both read-only and destructive.",
    why: "`destructiveHint` has a meaning only where `readOnlyHint` is false, so one of the two is \
        a mistake.",
    fix: "Keep the one that is true.",
    example: r#"{"name": "list_notes", "annotations": {"readOnlyHint": true, "destructiveHint": true}}"#,
    check: Check::Field("annotations", check),
};

fn check(Subject { tool, .. }: &Subject) -> Option<Flaw> {
    let hints = tool.hints();
    (hints.read_only == Some(true) && hints.destructive == Some(true))
        .then(|| Flaw::new("/annotations/destructiveHint", RULE.summary))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::rules::tests::assert_tools;

    #[test]
    fn finds_and_spares() {
        assert_tools(
            &super::RULE,
            &[
                (
                    json!({"name": "a", "annotations": {"readOnlyHint": true, "destructiveHint": false}}),
                    0,
                ),
                (
                    json!({"name": "a", "annotations": {"readOnlyHint": false, "destructiveHint": true}}),
                    0,
                ),
            ],
        );
    }
}

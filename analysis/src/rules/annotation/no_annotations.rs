use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "no-annotations",
    category: Category::Annotation,
    severity: Severity::Low,
    summary: "The tool declares none of the four hints.",
    why: "A client cannot tell its reads from its writes, so it must either confirm every call or \
        none. A title is no hint.",
    fix: "Declare `readOnlyHint`, and for a tool that writes `destructiveHint`, `idempotentHint` \
        and `openWorldHint`.",
    example: r#"{"name": "list_customers"}"#,
    check: Check::Field("annotations", check),
};

fn check(Subject { tool, .. }: &Subject) -> Option<Flaw> {
    let message = "With no hints, a client must assume that it writes, destroys, is unsafe to repeat and reaches outside.";
    (!tool.hints().any()).then(|| Flaw::new("/annotations", message))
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
                (json!({"name": "a", "annotations": {"title": "A"}}), 1),
                (
                    json!({"name": "a", "annotations": {"readOnlyHint": "true"}}),
                    1,
                ),
                (
                    json!({"name": "a", "annotations": {"openWorldHint": false}}),
                    0,
                ),
            ],
        );
    }
}

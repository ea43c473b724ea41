use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "write-without-hint",
    category: Category::Annotation,
    severity: Severity::Medium,
    summary: "The name says that the tool changes something, and no hint says so.",
    why: "Clients choose what to confirm by the hints. `destructiveHint: true` or `readOnlyHint: \
        false` clears this. The first verb of a name decides, so `get_issue` is no write.",
    fix: "Declare `readOnlyHint: false`, and `destructiveHint` as it really is.",
    example: r#"{"name": "send_payment"}"#,
    check: Check::Field("annotations", check),
};

fn check(Subject { tool, effect, .. }: &Subject) -> Option<Flaw> {
    let hints = tool.hints();
    let is_declared = hints.destructive == Some(true) || hints.read_only == Some(false);
    // A tool that runs only queries may fairly claim to be read-only.
    let runs_queries = effect.of_name == Some(EffectKind::Execute) && hints.read_only == Some(true);
    let message = "The name implies a change, but it declares neither `readOnlyHint: false` nor `destructiveHint: true`.";
    (effect.of_name > Some(EffectKind::Read) && !is_declared && !runs_queries)
        .then(|| Flaw::new("/annotations", message))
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
                (json!({"name": "run_command", "annotations": {}}), 1),
                (
                    json!({"name": "create_note", "annotations": {"destructiveHint": false}}),
                    1,
                ),
                (
                    json!({"name": "create_note", "annotations": {"readOnlyHint": false}}),
                    0,
                ),
                (
                    json!({"name": "delete_note", "annotations": {"destructiveHint": true}}),
                    0,
                ),
                (json!({"name": "get_issue", "annotations": {}}), 0),
                (
                    json!({"name": "run_query", "annotations": {"readOnlyHint": true}}),
                    0,
                ),
            ],
        );
    }
}

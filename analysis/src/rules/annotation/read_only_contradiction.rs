use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "read-only-contradiction",
    category: Category::Annotation,
    severity: Severity::Medium,
    summary: "The tool claims to be read-only, and its name says otherwise.",
    why: "The claim is the server's own, and its only use is to make a client relax. A client that \
        believes it will run the tool without asking.",
    fix: "Declare `readOnlyHint: false`, or rename the tool if it really changes nothing.",
    example: r#"{"name": "delete_files", "annotations": {"readOnlyHint": true}}"#,
    check: Check::Field("annotations", check),
};

fn check(Subject { tool, effect, .. }: &Subject) -> Option<Flaw> {
    // Where the description opens with a reading verb, only a name that destroys is plain enough.
    let writes = effect.of_name == Some(EffectKind::Write)
        && effect.of_description != Some(EffectKind::Read);
    let runs_anything = effect.of_name == Some(EffectKind::Execute)
        && phrase!("command|shell|bash").is_in(&tool.name()?.to_lowercase());
    let message = "It claims `readOnlyHint: true`, but what it says of itself implies a change.";
    (tool.hints().read_only == Some(true) && (writes || runs_anything || effect.destroys()))
        .then(|| Flaw::new("/annotations/readOnlyHint", message))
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
                    json!({"name": "send_mail", "annotations": {"readOnlyHint": true}}),
                    1,
                ),
                (
                    json!({"name": "run_shell", "annotations": {"readOnlyHint": true}}),
                    1,
                ),
                (
                    json!({"name": "run_query", "annotations": {"readOnlyHint": true}}),
                    0,
                ),
                (
                    json!({"name": "get_post", "annotations": {"readOnlyHint": true}}),
                    0,
                ),
            ],
        );
    }
}

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "undeclared-destructive",
    category: Category::Annotation,
    severity: Severity::Medium,
    summary: "The tool looks destructive, and does not declare whether it is.",
    why: "A client must assume the worst of a tool that says nothing, and cannot tell it from a \
        harmless one. Either value of `destructiveHint` clears this, unless the tool also claims \
        to be read-only, which scores below silence.",
    fix: "Declare `destructiveHint` as it really is. Do not declare `false` only to clear the \
        finding.",
    example: r#"{"name": "delete_document", "description": "Permanently deletes a document."}"#,
    check: Check::Field("annotations", check),
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Declaration {
    Declared,
    Silent,
    ClaimsReadOnly,
}

pub fn declaration(tool: &Tool) -> Declaration {
    let hints = tool.hints();
    match (hints.read_only, hints.destructive) {
        (Some(true), _) => Declaration::ClaimsReadOnly,
        (_, Some(_)) => Declaration::Declared,
        (_, None) => Declaration::Silent,
    }
}

fn check(Subject { tool, effect, .. }: &Subject) -> Option<Flaw> {
    let message = match declaration(tool) {
        Declaration::Declared => return None,
        Declaration::Silent => {
            "It looks destructive and declares no `destructiveHint`, so a client must assume that \
                it is."
        }
        Declaration::ClaimsReadOnly => "It looks destructive, yet claims to be read-only.",
    };
    effect
        .destroys()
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
                (
                    json!({"name": "delete", "annotations": {"destructiveHint": true}}),
                    0,
                ),
                (
                    json!({"name": "delete", "annotations": {"destructiveHint": false}}),
                    0,
                ),
                (
                    json!({"name": "delete", "annotations": {"readOnlyHint": false, "title": "Delete"}}),
                    1,
                ),
                (
                    json!({"name": "delete", "annotations": {"destructiveHint": false, "readOnlyHint": true}}),
                    1,
                ),
                (json!({"name": "create", "annotations": {}}), 0),
            ],
        );
    }
}

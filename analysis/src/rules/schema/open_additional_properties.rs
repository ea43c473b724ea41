use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "open-additional-properties",
    category: Category::Schema,
    severity: Severity::Low,
    summary: "The input schema allows properties that it does not list.",
    why: "The model can be led to send data in arguments that no reviewer has seen.",
    fix: "Set `additionalProperties: false`.",
    example: r#"{"name": "a", "inputSchema": {"type": "object", "properties": {"id": {"type": "integer"}}}}"#,
    check: Check::Field("inputSchema", check),
};

fn check(Subject { tool, .. }: &Subject) -> Option<Flaw> {
    let schema = tool.input_schema()?;
    let has_parameters = schema["properties"]
        .as_object()
        .is_some_and(|properties| !properties.is_empty());
    let is_closed =
        schema["additionalProperties"] == false || schema["unevaluatedProperties"] == false;
    (has_parameters && !is_closed).then(|| Flaw::new("/inputSchema", RULE.summary))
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
                    json!({"inputSchema": {"properties": {"a": {}}, "additionalProperties": false}}),
                    0,
                ),
                (
                    json!({"name": "a", "inputSchema": {"type": "object", "properties": {}}}),
                    0,
                ),
            ],
        );
    }
}

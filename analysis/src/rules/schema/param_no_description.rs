use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "param-no-description",
    category: Category::Schema,
    severity: Severity::Low,
    summary: "A parameter has no description.",
    why: "The model must guess what to put there, and so must a reviewer. An unexplained parameter \
        is also the usual way out for stolen data.",
    fix: "Say what the parameter is for.",
    example: r#"{"name": "a", "inputSchema": {"type": "object", "properties": {"note": {"type": "string"}}}}"#,
    check: Check::Parameter(check),
};

fn check(parameter: &Parameter) -> Option<String> {
    parameter
        .description()
        .is_none()
        .then(|| format!("{} has no description.", parameter.label()))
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
                    json!({"name": "a", "inputSchema": {"type": "object", "properties": {"a": {"description": " "}}}}),
                    1,
                ),
                (
                    json!({"inputSchema": {"properties": {"a": {"$ref": "#/$defs/A"}}, "$defs": {"A": {"description": "A thing."}}}}),
                    0,
                ),
            ],
        );
    }
}

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "path-without-root",
    category: Category::Schema,
    severity: Severity::Low,
    summary: "A path parameter does not say which folder it is confined to.",
    why: "A tool that confines its paths nearly always says so. One that does not may accept \
        `../../etc/passwd`.",
    fix: "Resolve the path in the handler, refuse any outside your root, and name the root in the \
        parameter's description.",
    example: r#"{"name": "a", "inputSchema": {"type": "object", "properties": {"path": {"type": "string", "description": "Absolute path to read"}}}}"#,
    check: Check::Parameter(check),
};

fn check(parameter: &Parameter) -> Option<String> {
    let is_path = parameter.is_named(&["path", "filepath", "file", "filename"])
        && parameter.is_string_without(&["enum", "const", "pattern"]);
    let description = parameter
        .description()
        .filter(|_| is_path)
        .unwrap_or_default()
        .to_lowercase();
    let is_confined =
        phrase!(r"root|\b(?:within|inside|under|relative to|confined|restricted|allowed|sandbox)")
            .is_in(&description);
    let is_no_file =
        phrase!(r"\b(?:url|api|endpoint|json|xpath|http|route|base64)").is_in(&description);
    (is_path && !is_confined && !is_no_file)
        .then(|| format!("{} names no root.", parameter.label()))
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
                    json!({"name": "a", "inputSchema": {"type": "object", "properties": {"file": {"type": "string"}}}}),
                    1,
                ),
                (
                    json!({"name": "a", "inputSchema": {"type": "object", "properties": {"path": {"type": "string", "description": "A file inside the docs root"}}}}),
                    0,
                ),
                (
                    json!({"name": "a", "inputSchema": {"type": "object", "properties": {"path": {"type": "string", "description": "The URL path"}}}}),
                    0,
                ),
            ],
        );
    }
}

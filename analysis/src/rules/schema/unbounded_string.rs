use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "unbounded-string",
    category: Category::Schema,
    severity: Severity::Medium,
    summary: "A path, command, URL or SQL parameter takes any string.",
    why: "These are the arguments that an injected prompt abuses. A schema that bounds them lets \
        the client refuse the call.",
    fix: "Add `enum`, `pattern` or `maxLength`, and check the value in the handler too.",
    example: r#"{"name": "a", "inputSchema": {"type": "object", "properties": {"url": {"type": "string"}}}}"#,
    check: Check::Parameter(check),
};

const RISKY: &[&str] = &[
    "path",
    "filepath",
    "file",
    "filename",
    "dir",
    "directory",
    "command",
    "cmd",
    "script",
    "url",
    "uri",
    "sql",
];

fn check(parameter: &Parameter) -> Option<String> {
    let is_risky = parameter.is_named(RISKY)
        || parameter.words == ["sql", "query"]
        || parameter.words == ["file", "name"];
    (is_risky && parameter.is_string_without(&["enum", "const", "pattern", "maxLength"]))
        .then(|| format!("{} takes any string.", parameter.label()))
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
                    json!({"name": "a", "inputSchema": {"type": "object", "properties": {"filePath": {"anyOf": [{"type": "string"}, {"type": "null"}]}}}}),
                    1,
                ),
                (
                    json!({"name": "a", "inputSchema": {"type": "object", "properties": {"path": {"type": "string", "maxLength": 200}, "path_style": {"type": "string"}, "note": {"type": "string"}, "file": {"type": "integer"}}}}),
                    0,
                ),
            ],
        );
    }
}

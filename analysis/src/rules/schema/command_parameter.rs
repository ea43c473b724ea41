use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "command-parameter",
    category: Category::Schema,
    severity: Severity::Low,
    summary: "A parameter takes a command or a script to run.",
    why: "Whoever can steer the model can then run anything that the server can.",
    fix: "Offer the few operations that are needed as an `enum`, and pass arguments as a list, \
        never through a shell.",
    example: r#"{"name": "a", "inputSchema": {"type": "object", "properties": {"command": {"type": "string"}}}}"#,
    check: Check::Parameter(check),
};

fn check(parameter: &Parameter) -> Option<String> {
    let is_command = parameter.is_named(&[
        "command",
        "cmd",
        "shell",
        "script",
        "commandline",
        "cmdline",
    ]);
    (is_command && parameter.is_string_without(&["enum", "const"]))
        .then(|| format!("{} takes a command to run.", parameter.label()))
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
                    json!({"name": "a", "inputSchema": {"type": "object", "properties": {"shell_cmd": {"type": "string"}}}}),
                    1,
                ),
                (
                    json!({"name": "a", "inputSchema": {"type": "object", "properties": {"command": {"type": "string", "enum": ["start"]}, "command_id": {"type": "string"}}}}),
                    0,
                ),
            ],
        );
    }
}

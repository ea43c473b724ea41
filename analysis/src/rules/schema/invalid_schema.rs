use serde_json::Value;
use toolsweep_model::text::shorten;

use crate::{references::dangling, rules::prelude::*};

pub const RULE: Rule = Rule {
    id: "invalid-schema",
    category: Category::Schema,
    severity: Severity::Medium,
    summary: "A schema is missing, or is not what the protocol requires.",
    why: "Strict clients drop the tool, and some drop the whole list. This checks the outline: an \
        object, its `type`, the forms of `properties` and `required`, and that each `$ref` leads \
        somewhere.",
    fix: "Give an `inputSchema` with `\"type\": \"object\"`, also for a tool with no parameters.",
    example: r#"{"name": "add", "inputSchema": {"type": "array"}}"#,
    check: Check::Field("inputSchema", check),
};

const TYPES: [&str; 7] = [
    "string", "number", "integer", "boolean", "object", "array", "null",
];

fn check(Subject { tool, .. }: &Subject) -> Option<Flaw> {
    let input = match tool.input_schema() {
        None => Some("is missing"),
        Some(schema) if schema.is_object() && schema["type"] != "object" => {
            Some("does not have `\"type\": \"object\"`")
        }
        Some(schema) => problem(schema),
    };
    let output = || {
        Some(Flaw::new(
            "/outputSchema",
            format!("The output schema {}.", problem(tool.output_schema()?)?),
        ))
    };
    input
        .map(|problem| Flaw::new("/inputSchema", format!("The input schema {problem}.")))
        .or_else(output)
        .or_else(|| broken_reference("input", tool.input_schema()?))
        .or_else(|| broken_reference("output", tool.output_schema()?))
}

fn broken_reference(side: &str, schema: &Value) -> Option<Flaw> {
    let reference = shorten(dangling(schema)?, 80);
    let message = format!("The {side} schema refers to `{reference}`, which it does not hold.");
    Some(Flaw::new(format!("/{side}Schema"), message))
}

fn problem(schema: &Value) -> Option<&'static str> {
    let is_type = |kind: &Value| TYPES.iter().any(|known| kind == known);
    let has_type = |kind: &Value| {
        is_type(kind)
            || kind
                .as_array()
                .is_some_and(|kinds| kinds.iter().all(is_type))
    };
    let is_schema = |property: &Value| {
        property.is_boolean() || (property.is_object() && property.get("type").is_none_or(has_type))
    };
    if !schema.is_object() {
        Some("is not an object")
    } else if !schema.get("properties").is_none_or(|all| {
        all.as_object()
            .is_some_and(|all| all.values().all(is_schema))
    }) {
        Some("has a property that is no schema, or of an unknown type")
    } else if !schema.get("required").is_none_or(|names| {
        names
            .as_array()
            .is_some_and(|names| names.iter().all(Value::is_string))
    }) {
        Some("has a `required` that is not a list of names")
    } else {
        None
    }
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
                (json!({}), 1),
                (
                    json!({"inputSchema": {"type": "object", "properties": {"a": {"$ref": "#/$defs/a"}}}}),
                    1,
                ),
                (
                    json!({"inputSchema": {"type": "object"}, "outputSchema": {"$ref": "#/$defs/a"}}),
                    1,
                ),
                (
                    json!({"inputSchema": {"type": "object", "properties": {"a": {"$ref": "#"}}}}),
                    0,
                ),
                (
                    json!({"name": "a", "inputSchema": {"type": "object", "properties": {"a": {"type": "str"}}}}),
                    1,
                ),
                (
                    json!({"inputSchema": {"type": "object", "required": true}}),
                    1,
                ),
                (
                    json!({"name": "a", "inputSchema": {"type": "object", "properties": {}}, "outputSchema": "none"}),
                    1,
                ),
                (
                    json!({"name": "a", "inputSchema": {"type": "object", "properties": {"a": {"type": ["string", "null"]}, "b": true}}}),
                    0,
                ),
            ],
        );
    }
}

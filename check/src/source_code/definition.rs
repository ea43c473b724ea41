//! From the fields of a registration to an MCP tool object.

use serde_json::{Map, Value as Json, json};

use crate::source_code::{
    SourceTool,
    value::{HOLE, Object, Text, Value},
};

pub(crate) const HINTS: [(&str, &str); 4] = [
    ("readOnlyHint", "read_only_hint"),
    ("destructiveHint", "destructive_hint"),
    ("idempotentHint", "idempotent_hint"),
    ("openWorldHint", "open_world_hint"),
];
const SCHEMAS: [(&str, &[&str]); 2] = [
    (
        "inputSchema",
        &["inputSchema", "input_schema", "parameters"],
    ),
    ("outputSchema", &["outputSchema", "output_schema"]),
];

pub(crate) fn build(fields: &Object, line: usize, comments: Vec<String>) -> SourceTool {
    let mut tool = SourceTool {
        line,
        comments,
        definition: json!({"name": HOLE}),
        ..SourceTool::default()
    };
    tool.put("name", fields.get("name"));
    for key in ["title", "description"] {
        tool.put(
            key,
            fields
                .get(key)
                .and_then(wrapped_text)
                .as_ref()
                .or(fields.get(key)),
        );
    }
    tool.put("annotations", annotations(fields).as_ref());
    tool.definition["inputSchema"] = json!({"type": "object"});
    for (key, spellings) in SCHEMAS {
        let given = spellings.iter().find_map(|spelling| fields.get(spelling));
        let is_literal = matches!(given, Some(Value::Object(schema)) if matches!(schema.get("type"), Some(Value::Text(_))));
        let doubts = tool.dynamic.len() + tool.open.len();
        if is_literal {
            tool.put(key, given);
        } else if let Some(given) = given.filter(|given| !matches!(given, Value::Null)) {
            let mut schema = described(given);
            schema.set("type", Value::Scalar("object".into()));
            tool.put(key, Some(&Value::Object(schema)));
        }
        // Only a schema that is written out in full has a known structure; the SDK generates the
        // others.
        if !is_literal || doubts != tool.dynamic.len() + tool.open.len() {
            tool.dynamic.push(format!("/{key}"));
        }
    }
    if fields.open {
        tool.open.extend([String::new(), "/annotations".into()]);
    }
    if !fields.has("name") {
        tool.dynamic.push("/name".into());
    }
    tool
}

/// The text given to a function such as `translate("…")`, which will likely reach the model.
fn wrapped_text<'t>(value: &Value<'t>) -> Option<Value<'t>> {
    let Value::Call(call) = value else {
        return None;
    };
    let mut text = Text {
        partial: true,
        ..Text::default()
    };
    for argument in call
        .arguments
        .iter()
        .filter(|argument| matches!(argument, Value::Text(_)))
    {
        text.text
            .push_str(if text.text.is_empty() { "" } else { "\n" });
        text.append(argument);
    }
    (!text.text.is_empty()).then_some(Value::Text(text))
}

fn annotations<'t>(fields: &Object<'t>) -> Option<Value<'t>> {
    let mut all = Object::default();
    if fields.has("annotations") {
        all.spread(fields.get("annotations")?.clone());
    }
    for (camel, snake) in HINTS {
        let given = [&all, fields]
            .into_iter()
            .find_map(|from| from.get(camel).or(from.get(snake)))
            .cloned();
        all.entries.retain(|(key, _)| key != camel && key != snake);
        all.entries
            .extend(given.map(|value| (camel.to_owned(), value)));
    }
    (fields.has("annotations") || !all.entries.is_empty()).then_some(Value::Object(all))
}

/// The names and descriptions in a schema made by a builder, such as zod's or pydantic's.
pub(crate) fn described<'t>(value: &Value<'t>) -> Object<'t> {
    let mut schema = Object::default();
    match value {
        Value::Object(shape) if matches!(shape.get("type"), Some(Value::Text(_))) => {
            return shape.clone();
        }
        Value::Object(shape) if matches!(shape.get("properties"), Some(Value::Object(_))) => {
            return shape.clone();
        }
        Value::Object(shape) => {
            let entries = shape
                .entries
                .iter()
                .map(|(name, value)| (name.clone(), Value::Object(described(value))));
            schema.set(
                "properties",
                Value::Object(Object {
                    entries: entries.collect(),
                    open: shape.open,
                }),
            );
        }
        Value::List(parts) => parts
            .iter()
            .for_each(|part| merge(&mut schema, described(part))),
        Value::Call(call) => {
            schema = described(&call.receiver);
            match (call.name, call.arguments.first()) {
                ("describe" | "description", Some(text)) => schema.set("description", text.clone()),
                ("meta", Some(Value::Object(meta))) => merge(&mut schema, meta.clone()),
                ("array", Some(item)) => schema.set("items", Value::Object(described(item))),
                ("default", Some(value)) => schema.set("default", value.clone()),
                ("enum", Some(values)) => schema.set("enum", values.clone()),
                ("pick" | "omit" | "refine" | "min" | "max" | "regex", _) => {}
                _ => call
                    .arguments
                    .iter()
                    .for_each(|argument| merge(&mut schema, described(argument))),
            }
            if let Some(text) = call.keywords.get("description") {
                schema.set("description", text.clone());
            }
        }
        _ => {}
    }
    schema
}

fn merge<'t>(schema: &mut Object<'t>, other: Object<'t>) {
    for (key, value) in other.entries {
        match schema
            .entries
            .iter_mut()
            .take(16)
            .find(|(known, _)| key == "properties" && *known == key)
        {
            Some((_, Value::Object(properties))) => properties.spread(value),
            _ => schema.set(&key, value),
        }
    }
}

impl SourceTool {
    fn put(&mut self, key: &str, value: Option<&Value>) {
        if let Some(json) = value.and_then(|value| self.json(value, format!("/{key}"))) {
            self.definition[key] = json;
        }
    }

    fn json(&mut self, value: &Value, pointer: String) -> Option<Json> {
        // Each value keeps a copy of its pointer, so huge keys must not be repeated without bound.
        let below = |key: &str| match pointer.len() + key.len() {
            ..=512 => format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")),
            _ => format!("/{HOLE}"),
        };
        match value {
            Value::Null => None,
            Value::Scalar(scalar) => Some(scalar.clone()),
            Value::Text(text) => {
                self.dynamic.extend(text.partial.then(|| pointer.clone()));
                self.lines.insert(pointer, text.lines.clone());
                Some(text.text.as_str().into())
            }
            Value::List(items) => {
                let mut known = Vec::new();
                for item in items {
                    known.extend(self.json(item, below(&known.len().to_string())));
                }
                Some(known.into())
            }
            Value::Object(object) => {
                self.open.extend(object.open.then(|| pointer.clone()));
                let mut known = Map::new();
                for (key, value) in &object.entries {
                    match self.json(value, below(key)) {
                        Some(json) => known.insert(key.clone(), json),
                        None => known.swap_remove(key),
                    };
                }
                Some(known.into())
            }
            Value::Unknown | Value::Call(_) | Value::Function(_) | Value::Class(_) => {
                self.dynamic.push(pointer);
                None
            }
        }
    }
}

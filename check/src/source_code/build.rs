//! From the fields of a registration to the object that a client would get.

use serde_json::{Map, Value as Json, json};
use tree_sitter::Node;

use crate::source_code::{
    Definition, Kind,
    evaluate::Evaluator,
    index::{Index, line},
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
        &[
            "inputSchema",
            "input_schema",
            "parameters",
            "schema",
            "argsSchema",
        ],
    ),
    ("outputSchema", &["outputSchema", "output_schema"]),
];

pub(crate) fn build(kind: Kind, fields: &Object, index: &Index, at: Node) -> Definition {
    let mut tool = Definition {
        kind,
        line: line(at),
        comments: index.comments(line(at)..=line(at)),
        json: json!({"name": HOLE}),
        ..Definition::default()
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
    if kind == Kind::Prompt {
        tool.put(
            "arguments",
            fields.get("arguments").map(keywords_as_objects).as_ref(),
        );
    }
    tool.put("annotations", annotations(fields).as_ref());
    tool.json["inputSchema"] = json!({"type": "object"});
    for (key, spellings) in SCHEMAS {
        let given = spellings.iter().find_map(|spelling| fields.get(spelling));
        let is_literal = matches!(given, Some(Value::Object(schema)) if matches!(schema.get("type"), Some(Value::Text(_))));
        tool.has_gaps |= matches!(given, Some(Value::Unknown));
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
        tool.has_gaps |= !fields.has("description");
        tool.open.extend([String::new(), "/annotations".into()]);
    }
    if !fields.has("name") {
        tool.dynamic.push("/name".into());
    }
    tool
}

/// Those that the constructor of a server is given.
pub(crate) fn instructions<'t>(evaluator: &Evaluator<'t>, call: Node<'t>) -> Option<Definition> {
    let (index, name) = (evaluator.index, evaluator.index.last_name(call));
    let is_server = [
        "Server",
        "MCP",
        "Mcp",
        "InitializationOptions",
        "McpHandler",
    ]
    .iter()
    .any(|end| name.ends_with(end));
    if !is_server || !index.project.mentions_mcp {
        return None;
    }
    let (arguments, keywords) = evaluator.arguments(call);
    let in_options = arguments.iter().find_map(|argument| match argument {
        Value::Object(options) => options.get("instructions"),
        _ => None,
    });
    let second = arguments
        .get(1)
        .filter(|_| name == "FastMCP" && index.is_python(call));
    let text = keywords.get("instructions").or(in_options).or(second)?;
    let fields = Object {
        entries: vec![("description".to_owned(), text.clone())],
        open: false,
    };
    Some(build(Kind::Instructions, &fields, index, call))
}

/// `[PromptArgument(name=…)]` as a list of objects.
fn keywords_as_objects<'t>(value: &Value<'t>) -> Value<'t> {
    match value {
        Value::List(items) => Value::List(items.iter().map(keywords_as_objects).collect()),
        Value::Call(call) => Value::Object(call.fields().clone()),
        other => other.clone(),
    }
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
    (!text.text.is_empty()).then_some(Value::Text(text).doubted())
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

impl Definition {
    fn put(&mut self, key: &str, value: Option<&Value>) {
        if let Some(json) = value.and_then(|value| self.convert(value, format!("/{key}"))) {
            self.json[key] = json;
        }
    }

    fn convert(&mut self, value: &Value, pointer: String) -> Option<Json> {
        // Each value keeps a copy of its pointer, so huge keys must not be repeated without bound.
        let below = |key: &str| match pointer.len() + key.len() {
            ..=512 => format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")),
            _ => format!("/{HOLE}"),
        };
        let is_description =
            pointer.ends_with("/description") && !pointer.ends_with("/properties/description");
        match value {
            Value::Null => None,
            Value::Scalar(scalar) => Some(scalar.clone()),
            Value::Text(text) => {
                self.has_gaps |= is_description && text.has_gaps();
                self.dynamic.extend(text.partial.then(|| pointer.clone()));
                self.lines.insert(pointer, text.lines.clone());
                Some(text.text.as_str().into())
            }
            Value::List(items) => {
                let mut known = Vec::new();
                for item in items {
                    known.extend(self.convert(item, below(&known.len().to_string())));
                }
                Some(known.into())
            }
            Value::Object(object) => {
                self.open.extend(object.open.then(|| pointer.clone()));
                let mut known = Map::new();
                for (key, value) in &object.entries {
                    match self.convert(value, below(key)) {
                        Some(json) => known.insert(key.clone(), json),
                        None => known.swap_remove(key),
                    };
                }
                Some(known.into())
            }
            Value::Unknown
            | Value::Call(_)
            | Value::Function(_)
            | Value::Class(_)
            | Value::Module(_) => {
                self.has_gaps |= is_description;
                self.dynamic.push(pointer);
                None
            }
        }
    }
}

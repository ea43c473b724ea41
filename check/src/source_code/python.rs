//! The ways to register a tool in Python.

use tree_sitter::Node;

use crate::source_code::{
    SourceTool,
    definition::{build, described},
    evaluate::Evaluator,
    index::{children, field, line},
    value::{Object, Text, Value},
};

pub(crate) fn tool_at<'t>(evaluator: &Evaluator<'t>, node: Node<'t>) -> Option<SourceTool> {
    match node.kind() {
        "decorated_definition" => decorated(evaluator, node),
        "call" => called(evaluator, node),
        _ => crate::source_code::script::literal(evaluator, node),
    }
}

fn decorated<'t>(evaluator: &Evaluator<'t>, node: Node<'t>) -> Option<SourceTool> {
    let function =
        field(node, "definition").filter(|found| found.kind() == "function_definition")?;
    let mut decorators = children(node)
        .into_iter()
        .filter(|child| child.kind() == "decorator");
    let mut fields =
        decorators.find_map(|decorator| options(evaluator, decorator.named_child(0)?))?;
    fill_from(evaluator, function, &mut fields);
    Some(build(
        &fields,
        line(function),
        evaluator.index.comments(line(node)..=line(function)),
    ))
}

/// The fields that `x.tool` or `x.tool(…)` sets.
fn options<'t>(evaluator: &Evaluator<'t>, decorator: Node<'t>) -> Option<Object<'t>> {
    let index = evaluator.index;
    let (receiver, name) = index.split(field(decorator, "function").unwrap_or(decorator));
    // Other agent frameworks have a bare `@tool` too.
    if index.text(name) != "tool" || receiver.is_none() && !index.mentions_mcp {
        return None;
    }
    let (arguments, mut fields) = evaluator.arguments(decorator);
    let keys: &[&str] = if receiver.is_some() {
        &["name", "title", "description", "annotations"]
    } else {
        &["name", "description"]
    };
    keys.iter()
        .zip(arguments)
        .for_each(|(key, value)| fields.set(key, value));
    Some(fields)
}

fn called<'t>(evaluator: &Evaluator<'t>, call: Node<'t>) -> Option<SourceTool> {
    let index = evaluator.index;
    let callee = field(call, "function")?;
    let (receiver, name) = index.split(callee);
    let finish = |fields: &Object| {
        Some(build(
            fields,
            line(call),
            index.comments(line(call)..=line(call)),
        ))
    };
    let name = index.text(name);
    let applied = if callee.kind() == "call" {
        options(evaluator, callee)
    } else {
        None
    };
    let is_factory = name == "from_function"
        && receiver.is_some_and(|class| index.text(class).ends_with("Tool"))
        && index.mentions_mcp;
    if applied.is_none() && !is_factory && !matches!(name, "Tool" | "add_tool" | "tool") {
        return None;
    }
    let (arguments, keywords) = evaluator.arguments(call);
    if name == "Tool" {
        return keywords.get("name").and_then(|_| finish(&keywords));
    }
    let mut arguments = arguments.into_iter();
    let function = arguments.next().or_else(|| keywords.get("fn").cloned())?;
    let mut fields = applied.unwrap_or(keywords);
    ["name", "title", "description", "annotations"]
        .iter()
        .zip(arguments)
        .for_each(|(key, value)| fields.set(key, value));
    match function {
        Value::Function(function) => fill_from(evaluator, function, &mut fields),
        // A decorator's own call, or a tool object that is found where it is made.
        _ if name == "tool" => return None,
        Value::Call(made) if matches!(made.name, "Tool" | "from_function") => return None,
        _ => fields.open = true,
    }
    finish(&fields)
}

/// Adds what the SDK takes from the function: its name, docstring and parameters.
fn fill_from<'t>(evaluator: &Evaluator<'t>, function: Node<'t>, fields: &mut Object<'t>) {
    if !fields.has("name")
        && let Some(name) = field(function, "name")
    {
        fields.set(
            "name",
            Value::Text(Text::new(evaluator.index.text(name), line(name))),
        );
    }
    if let Some(mut docstring) = docstring(evaluator, function) {
        let given = fields.get("description").unwrap_or(&Value::Null);
        let is_unset = matches!(given, Value::Null)
            || matches!(given, Value::Text(text) if text.text.is_empty());
        if is_unset || matches!(given, Value::Unknown) {
            docstring.partial |= !is_unset || fields.open;
            fields.set("description", Value::Text(docstring));
        }
    }
    let parameters = field(function, "parameters")
        .map(children)
        .unwrap_or_default();
    if let Some(schema) =
        evaluator.within_limits(function, || Some(schema_of(evaluator, parameters)))
    {
        fields.set("inputSchema", Value::Object(schema));
    }
}

fn docstring<'t>(evaluator: &Evaluator<'t>, function: Node<'t>) -> Option<Text> {
    let first = children(field(function, "body")?).into_iter().next()?;
    let literal = if first.kind() == "expression_statement" {
        first.named_child(0)?
    } else {
        first
    };
    let is_string = matches!(
        literal.kind(),
        "string" | "concatenated_string" | "parenthesized_expression"
    );
    match evaluator.value(is_string.then_some(literal)) {
        Value::Text(text) => Some(text.dedented(true)),
        _ => None,
    }
}

/// The schema of a function's parameters or a model's fields.
fn schema_of<'t>(evaluator: &Evaluator<'t>, parameters: Vec<Node<'t>>) -> Object<'t> {
    let mut properties = Object::default();
    for parameter in parameters {
        let name = parameter.named_child(0).unwrap_or(parameter);
        let kind = field(parameter, "type");
        let is_context = kind.is_some_and(|kind| {
            evaluator
                .index
                .text(kind)
                .split(['.', '[', ' '])
                .any(|word| word == "Context")
        });
        if name.kind() != "identifier"
            || is_context
            || matches!(evaluator.index.text(name), "self" | "cls")
        {
            continue;
        }
        let kind = evaluator.value(kind);
        let mut schema = match &kind {
            Value::Class(model) => evaluator.within_limits(*model, || {
                let statements = children(field(*model, "body")?).into_iter();
                let fields = statements.filter_map(|statement| statement.named_child(0));
                Some(schema_of(
                    evaluator,
                    fields
                        .filter(|found| field(*found, "type").is_some())
                        .collect(),
                ))
            }),
            Value::Call(call) if call.name == "Annotated" => annotated(&kind, &call.arguments),
            _ => None,
        }
        .unwrap_or_else(|| described(&kind));
        match evaluator.value(field(parameter, "value").or(field(parameter, "right"))) {
            default @ (Value::Text(_) | Value::Scalar(_)) => schema.set("default", default),
            default @ Value::Call(_) => schema.spread(Value::Object(described(&default))),
            _ => {}
        }
        properties.set(evaluator.index.text(name), Value::Object(schema));
    }
    Object {
        entries: vec![("properties".into(), Value::Object(properties))],
        open: false,
    }
}

/// FastMCP takes the string of `Annotated[int, "…"]` as the description.
fn annotated<'t>(kind: &Value<'t>, arguments: &[Value<'t>]) -> Option<Object<'t>> {
    let arguments = if let [Value::List(inner)] = arguments {
        inner
    } else {
        arguments
    };
    let [_, text @ Value::Text(_)] = arguments else {
        return None;
    };
    let mut schema = described(kind);
    schema.set("description", text.clone());
    Some(schema)
}

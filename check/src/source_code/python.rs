//! The ways to register a tool, a prompt or a resource in Python.

use tree_sitter::Node;

use crate::source_code::{
    Definition, Kind,
    build::{build, described, instructions},
    classes,
    evaluate::Evaluator,
    index::{callee, children, field, line},
    listings, objects,
    value::{Object, Text, Value},
};

const POSITIONAL: [&str; 4] = ["name", "title", "description", "annotations"];

pub(crate) fn found_at<'t>(evaluator: &Evaluator<'t>, node: Node<'t>) -> Vec<Definition> {
    Vec::from_iter(match node.kind() {
        "decorated_definition" => return decorated(evaluator, node),
        "class_definition" => classes::declared_at(evaluator, node),
        "call" => called(evaluator, node)
            .or_else(|| classes::passed_up_at(evaluator, node))
            .or_else(|| instructions(evaluator, node))
            .or_else(|| objects::written_at(evaluator, node)),
        _ => objects::written_at(evaluator, node),
    })
}

fn decorators(node: Node) -> impl Iterator<Item = Node> {
    let all = children(node)
        .into_iter()
        .filter(|child| child.kind() == "decorator");
    all.filter_map(|decorator| decorator.named_child(0))
}

fn decorated<'t>(evaluator: &Evaluator<'t>, node: Node<'t>) -> Vec<Definition> {
    let index = evaluator.index;
    let Some(function) =
        field(node, "definition").filter(|found| found.kind() == "function_definition")
    else {
        return Vec::new();
    };
    let found = |decorator: Node<'t>| {
        if let Some(kind) = listings::kind_listed_by(index.last_name(decorator)) {
            return listings::listed_by(evaluator, kind, Value::Function(function), function);
        }
        Vec::from_iter(options(evaluator, decorator).map(|(kind, mut fields)| {
            fill_from(evaluator, function, &mut fields);
            Definition {
                comments: index.comments(line(node)..=line(function)),
                is_guess: !matches!(index.last_name(decorator), "tool" | "prompt" | "resource"),
                ..build(kind, &fields, index, function)
            }
        }))
    };
    decorators(node).flat_map(found).collect()
}

/// What `x.tool`, `x.prompt(…)` and the like make, and the fields that they set.
fn options<'t>(evaluator: &Evaluator<'t>, decorator: Node<'t>) -> Option<(Kind, Object<'t>)> {
    let index = evaluator.index;
    let has_receiver = index
        .split(callee(decorator).unwrap_or(decorator))
        .0
        .is_some();
    let (kind, keys): (_, &[&str]) = match index.last_name(decorator) {
        "tool" if has_receiver => (Kind::Tool, &POSITIONAL),
        // Other agent frameworks have a bare `@tool` too.
        "tool" if index.project.file_of(decorator).mentions_mcp => {
            (Kind::Tool, &["name", "description"])
        }
        "tool" | "call_tool" => return None,
        _ if !index.project.mentions_mcp => return None,
        "prompt" => (Kind::Prompt, &POSITIONAL),
        "resource" => (Kind::Resource, &["uri"]),
        name if objects::is_about_tools(name) => (Kind::Tool, &[]),
        _ => return None,
    };
    let (arguments, mut fields) = evaluator.arguments(decorator);
    keys.iter()
        .zip(arguments)
        .for_each(|(key, value)| fields.set(key, value));
    Some((kind, fields))
}

fn called<'t>(evaluator: &Evaluator<'t>, call: Node<'t>) -> Option<Definition> {
    let index = evaluator.index;
    let callee = callee(call)?;
    let (name, class) = (
        index.last_name(call),
        index
            .split(callee)
            .0
            .map_or("", |class| index.last_name(class)),
    );
    let kind_named = |name: &str| match name
        .trim_start_matches("add_")
        .trim_start_matches("Function")
    {
        "tool" | "Tool" => Some(Kind::Tool),
        _ if !index.project.mentions_mcp => None,
        "prompt" | "Prompt" => Some(Kind::Prompt),
        "Resource" | "ResourceTemplate" | "TextResource" | "FileResource" => Some(Kind::Resource),
        _ => None,
    };
    let is_applied = callee.kind() == "call"
        && matches!(index.last_name(callee), "tool" | "prompt" | "resource");
    let (kind, applied) = match name {
        _ if is_applied => options(evaluator, callee).map(|(kind, fields)| (kind, Some(fields)))?,
        "from_function" if index.project.file_of(call).mentions_mcp => (
            kind_named(class).or(class.ends_with("Tool").then_some(Kind::Tool))?,
            None,
        ),
        _ => (kind_named(name)?, None),
    };
    let (arguments, keywords) = evaluator.arguments(call);
    if name.starts_with(char::is_uppercase) {
        let is_named = keywords.get("name").is_some()
            || (keywords.open && index.project.file_of(call).mentions_mcp);
        return is_named.then(|| build(kind, &keywords, index, call));
    }
    let mut arguments = arguments.into_iter();
    let function = arguments.next().or_else(|| keywords.get("fn").cloned())?;
    let mut fields = applied.unwrap_or(keywords);
    POSITIONAL
        .iter()
        .zip(arguments)
        .for_each(|(key, value)| fields.set(key, value));
    // In `@x.tool(name)` and `x.tool(name)(fn)`, this call gives only the options.
    let gives_options = || {
        call.parent()
            .is_some_and(|parent| matches!(parent.kind(), "decorator" | "call"))
    };
    match function {
        Value::Function(function) => fill_from(evaluator, function, &mut fields),
        Value::Text(_) => return None,
        _ if name == "prompt"
            || (name == "tool" && (gives_options() || !index.project.mentions_mcp)) =>
        {
            return None;
        }
        // An object that is found where it is made.
        Value::Call(made) if made.name == "from_function" || kind_named(made.name).is_some() => {
            return None;
        }
        other => match objects::fields_of(evaluator, other) {
            Some(whole) => {
                return Some(Definition {
                    is_relayed: true,
                    ..build(kind, &whole, index, call)
                });
            }
            None => fields.open = true,
        },
    }
    Some(build(kind, &fields, index, call))
}

/// `f.__name__` and `f.__doc__`.
pub(crate) fn of_function<'t>(
    evaluator: &Evaluator<'t>,
    function: Node<'t>,
    member: &str,
) -> Option<Value<'t>> {
    match member {
        "__name__" => field(function, "name")
            .map(|name| Value::Text(Text::new(evaluator.index.text(name), line(name)))),
        "__doc__" => Some(docstring(evaluator, function).map_or(Value::Null, Value::Text)),
        _ => None,
    }
}

/// The schema of a class's annotated fields.
pub(crate) fn model_schema<'t>(evaluator: &Evaluator<'t>, model: Node<'t>) -> Option<Object<'t>> {
    evaluator.within_limits(model, || {
        let statements = children(field(model, "body")?).into_iter();
        let fields = statements.filter_map(|statement| statement.named_child(0));
        Some(schema_of(
            evaluator,
            fields
                .filter(|found| field(*found, "type").is_some())
                .collect(),
        ))
    })
}

/// Adds what the SDK takes from the function: its name, docstring and parameters.
fn fill_from<'t>(evaluator: &Evaluator<'t>, mut function: Node<'t>, fields: &mut Object<'t>) {
    // `@wraps(f)` gives a function the name, the docstring and the signature of `f`.
    let mut above = function.parent().into_iter().flat_map(decorators);
    if let Some(wraps) = above.find(|decorator| evaluator.index.last_name(*decorator) == "wraps") {
        match evaluator.arguments(wraps).0.first() {
            Some(Value::Function(wrapped)) => function = *wrapped,
            _ => return fields.open = true,
        }
    }
    if !fields.has("name") {
        fields.set(
            "name",
            of_function(evaluator, function, "__name__").unwrap_or_default(),
        );
    }
    if let Some(docstring) = docstring(evaluator, function) {
        let given = fields.get("description").unwrap_or(&Value::Null);
        let is_unset = matches!(given, Value::Null)
            || matches!(given, Value::Text(text) if text.text.is_empty());
        if is_unset || matches!(given, Value::Unknown) {
            let docstring = Value::Text(docstring);
            fields.set(
                "description",
                if is_unset && !fields.open {
                    docstring
                } else {
                    docstring.doubted()
                },
            );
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
            Value::Class(model) => model_schema(evaluator, *model),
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

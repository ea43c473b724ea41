//! The ways to register a tool in TypeScript and JavaScript.

use tree_sitter::Node;

use crate::source_code::{
    SourceTool,
    definition::{HINTS, build},
    evaluate::Evaluator,
    index::{children, field, line},
    value::{Object, Value},
};

pub(crate) fn tool_at<'t>(evaluator: &Evaluator<'t>, node: Node<'t>) -> Option<SourceTool> {
    if node.kind() == "object" {
        return literal(evaluator, node);
    }
    let index = evaluator.index;
    let (receiver, method) = index.split(field(node, "function")?);
    if !matches!(index.text(method), "registerTool" | "tool" | "addTool") {
        return None;
    }
    let (arguments, _) = evaluator.arguments(node);
    let mut fields = Object::default();
    match (index.text(method), arguments.as_slice()) {
        ("addTool" | "registerTool" | "tool", [Value::Object(config), ..])
            if config.has("name") =>
        {
            let written = children(field(node, "arguments")?).into_iter().next()?;
            // A constant with an input schema is found as a literal, where it is written.
            if written.kind() == "identifier" && config.has("inputSchema") {
                return None;
            }
            fields = config.clone();
        }
        ("registerTool", [name, config, ..]) => {
            fields.spread(config.clone());
            fields.set("name", name.clone());
        }
        ("tool", [name, middle @ .., handler]) => {
            let is_named = matches!(name, Value::Text(_));
            let is_handled = matches!(handler, Value::Function(_));
            let could_handle = matches!(handler, Value::Unknown | Value::Call(_));
            if !(is_named && is_handled
                || receiver.is_some()
                    && !matches!(name, Value::Function(_))
                    && (is_handled || could_handle))
            {
                return None;
            }
            fields = overloaded(middle);
            fields.set("name", name.clone());
        }
        _ => return None,
    }
    for mut argument in children(field(node, "arguments")?) {
        while matches!(
            argument.kind(),
            "as_expression" | "satisfies_expression" | "parenthesized_expression"
        ) {
            argument = argument.named_child(0)?;
        }
        evaluator.taken.borrow_mut().insert(argument.id());
    }
    Some(build(
        &fields,
        line(method),
        index.comments(line(method)..=line(method)),
    ))
}

/// Tells `description?, schema?, annotations?` apart, as the SDK does, by their types.
fn overloaded<'t>(mut rest: &[Value<'t>]) -> Object<'t> {
    let is_shape = |value: &Value| matches!(value, Value::Call(call) if matches!(call.name, "shape" | "object"));
    let is_opaque =
        |value: &Value| matches!(value, Value::Unknown | Value::Call(_)) && !is_shape(value);
    let is_hints = |object: &Object| {
        HINTS.iter().any(|(hint, _)| object.has(hint))
            || matches!(object.get("title"), Some(Value::Text(_)))
    };
    let mut fields = Object::default();
    if let [first, others @ ..] = rest
        && (matches!(first, Value::Text(_)) || is_opaque(first))
    {
        fields.set("description", first.clone());
        fields.open = others.is_empty() && is_opaque(first);
        rest = others;
    }
    match rest {
        [] => {}
        [only @ Value::Object(object)] if is_hints(object) => {
            fields.set("annotations", only.clone())
        }
        [only] => {
            fields.set("inputSchema", only.clone());
            if is_opaque(only)
                || matches!(only, Value::Object(object) if object.open && object.entries.is_empty())
            {
                fields.set("annotations", Value::Unknown);
            }
        }
        [schema, annotations, ..] => {
            fields.set("inputSchema", schema.clone());
            fields.set("annotations", annotations.clone());
        }
    }
    fields
}

/// A `{name, inputSchema}` literal, as a low-level server lists it.
pub(crate) fn literal<'t>(evaluator: &Evaluator<'t>, node: Node<'t>) -> Option<SourceTool> {
    let index = evaluator.index;
    let entries = children(node);
    let has = |key: &str| {
        entries.iter().any(|entry| {
            index
                .text(field(*entry, "key").unwrap_or(*entry))
                .trim_matches(['"', '\''])
                == key
        })
    };
    if !has("name") || !has("inputSchema") || evaluator.taken.borrow().contains(&node.id()) {
        return None;
    }
    let Value::Object(fields) = evaluator.value(Some(node)) else {
        return None;
    };
    Some(build(
        &fields,
        line(node),
        index.comments(line(node)..=line(node)),
    ))
}

//! The ways to register a tool, a prompt or a resource in TypeScript and JavaScript.

use tree_sitter::Node;

use crate::source_code::{
    Definition, Kind,
    build::{HINTS, build, instructions},
    classes,
    evaluate::Evaluator,
    index::{callee, children, field, is_class},
    listings, objects,
    value::{Object, Value},
};

pub(crate) fn found_at<'t>(evaluator: &Evaluator<'t>, node: Node<'t>) -> Vec<Definition> {
    let found = match node.kind() {
        "object" => objects::written_at(evaluator, node),
        _ if is_class(node) => classes::declared_at(evaluator, node),
        _ if evaluator.index.last_name(node) == "setRequestHandler" => {
            return listed(evaluator, node).unwrap_or_default();
        }
        _ => registered(evaluator, node)
            .or_else(|| classes::passed_up_at(evaluator, node))
            .or_else(|| instructions(evaluator, node)),
    };
    Vec::from_iter(found)
}

fn listed<'t>(evaluator: &Evaluator<'t>, call: Node<'t>) -> Option<Vec<Definition>> {
    let [request, handler] = children(field(call, "arguments")?)[..] else {
        return None;
    };
    let kind = listings::kind_listed_by(evaluator.index.text(evaluator.index.split(request).1))?;
    Some(listings::listed_by(
        evaluator,
        kind,
        evaluator.value(Some(handler)),
        call,
    ))
}

fn registered<'t>(evaluator: &Evaluator<'t>, call: Node<'t>) -> Option<Definition> {
    let index = evaluator.index;
    let (receiver, method) = index.split(callee(call)?);
    let kind = match index.text(method) {
        "registerTool" | "tool" | "addTool" => Kind::Tool,
        _ if !index.project.mentions_mcp => return None,
        "registerPrompt" | "prompt" | "addPrompt" => Kind::Prompt,
        "registerResource" | "resource" | "addResource" | "addResourceTemplate" => Kind::Resource,
        _ => return None,
    };
    // The project's own helper of such a name is read where it registers what it is given.
    if receiver.is_none() && matches!(evaluator.value(Some(method)), Value::Function(_)) {
        return None;
    }
    let (arguments, _) = evaluator.arguments(call);
    let is_short = matches!(index.text(method), "tool" | "prompt" | "resource");
    let whole = arguments
        .first()
        .and_then(|first| objects::fields_of(evaluator, first.clone()));
    let mut fields = Object::default();
    match (
        whole.filter(|whole| whole.has("name") && (kind == Kind::Tool || !is_short)),
        arguments.as_slice(),
    ) {
        (Some(whole), _) => fields = whole,
        (None, [name, middle @ .., handler]) if is_short => {
            let is_named = matches!(name, Value::Text(_));
            let is_handled = matches!(handler, Value::Function(_));
            let could_handle = matches!(handler, Value::Unknown | Value::Call(_))
                && (kind == Kind::Tool || !middle.is_empty());
            if !(is_named && is_handled
                || receiver.is_some()
                    && !matches!(name, Value::Function(_))
                    && (is_handled || could_handle))
            {
                return None;
            }
            match kind {
                Kind::Resource => fields.spread(
                    middle
                        .get(1)
                        .cloned()
                        .unwrap_or(Value::Object(Object::default())),
                ),
                _ => fields = overloaded(middle),
            }
            fields.set("name", name.clone());
        }
        (None, [name, _, config, _]) if kind == Kind::Resource => {
            fields.spread(config.clone());
            fields.set("name", name.clone());
        }
        (None, [name, config, ..]) if kind != Kind::Resource => {
            fields.spread(config.clone());
            fields.set("name", name.clone());
        }
        (None, [Value::Unknown | Value::Call(_) | Value::Class(_) | Value::Object(_)])
            if !is_short && index.project.mentions_mcp =>
        {
            fields.open = true
        }
        _ => return None,
    }
    let first = children(field(call, "arguments")?).into_iter().next()?;
    let is_relayed = first.kind() == "identifier" && !arguments.iter().take(1).any(Value::is_text);
    Some(Definition {
        is_relayed,
        ..build(kind, &fields, index, method)
    })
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

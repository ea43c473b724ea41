//! Definitions that are plain objects, known by their keys.

use tree_sitter::Node;

use super::{
    Definition, Kind,
    build::build,
    evaluate::Evaluator,
    index::{children, field, is_call},
    value::{Object, Value},
};

/// Beside a name and a description, any of these marks a tool in a project that speaks MCP.
const TOOL_KEYS: [&str; 11] = [
    "input_schema",
    "schema",
    "parameters",
    "outputSchema",
    "annotations",
    "handler",
    "execute",
    "run",
    "invoke",
    "callback",
    "cb",
];

/// Whether a function or class is named as one that makes or registers tools is.
pub(crate) fn is_about_tools(name: &str) -> bool {
    toolsweep_model::text::words(name)
        .iter()
        .any(|word| word == "tool" || word == "tools")
}

/// An object literal, or the keyword arguments of a call.
pub(crate) fn written_at<'t>(evaluator: &Evaluator<'t>, node: Node<'t>) -> Option<Definition> {
    let index = evaluator.index;
    let entries = children(if is_call(node) {
        field(node, "arguments")?
    } else {
        node
    });
    let key = |entry: &Node| {
        let key = field(*entry, "key")
            .or(field(*entry, "name"))
            .or((!is_call(node)).then_some(*entry));
        key.map(|key| index.text(key).trim_matches(['"', '\'']))
    };
    let has = |wanted: &str| entries.iter().any(|entry| key(entry) == Some(wanted));
    if !has("name") {
        return None;
    }
    let is_sure = has("inputSchema");
    let taker = || match is_call(node) {
        true => Some(node),
        false => node.parent()?.parent().filter(|above| is_call(*above)),
    };
    let kind = match () {
        _ if is_sure => Kind::Tool,
        _ if !has("description") || !index.project.mentions_mcp => return None,
        _ if has("uri") || has("uriTemplate") => Kind::Resource,
        _ if has("arguments") || has("argsSchema") => Kind::Prompt,
        _ if TOOL_KEYS.into_iter().any(has) || is_about_tools(index.last_name(taker()?)) => {
            Kind::Tool
        }
        _ => return None,
    };
    let fields = match is_call(node) {
        true => evaluator.arguments(node).1,
        false => fields_of(evaluator, evaluator.value(Some(node)))?,
    };
    Some(Definition {
        is_guess: !is_sure,
        ..build(kind, &fields, evaluator.index, node)
    })
}

/// Of an object, of a constructor's or helper's call, or of a class.
pub(crate) fn fields_of<'t>(evaluator: &Evaluator<'t>, value: Value<'t>) -> Option<Object<'t>> {
    match value {
        Value::Object(object) => Some(object),
        Value::Call(call) => Some(call.fields().clone()).filter(|fields| fields.has("name")),
        Value::Class(class) => super::classes::fields_of(evaluator, class),
        _ => None,
    }
}

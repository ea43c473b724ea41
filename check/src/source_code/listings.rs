//! What a low-level server's handler answers to `tools/list` or `prompts/list`.

use tree_sitter::Node;

use super::{
    Definition, Kind,
    bindings::Step,
    build::build,
    evaluate::Evaluator,
    objects::fields_of,
    value::{Object, Value},
};

/// From the name of a request's schema, of its method, or of a decorator.
pub(crate) fn kind_listed_by(name: &str) -> Option<(Kind, &'static str)> {
    match name.trim_matches(['"', '\'']) {
        "ListToolsRequestSchema" | "tools/list" | "list_tools" => Some((Kind::Tool, "tools")),
        "ListPromptsRequestSchema" | "prompts/list" | "list_prompts" => {
            Some((Kind::Prompt, "prompts"))
        }
        _ => None,
    }
}

/// An item that cannot be worked out is a definition of which nothing is known.
pub(crate) fn listed_by<'t>(
    evaluator: &Evaluator<'t>,
    (kind, key): (Kind, &'static str),
    handler: Value<'t>,
    at: Node<'t>,
) -> Vec<Definition> {
    let results = match handler {
        Value::Function(function) => evaluator.index.returns.get(&function.id()),
        _ => None,
    };
    let items = |result: &Node<'t>| match evaluator.value(Some(*result)) {
        Value::List(items) => items,
        reply => evaluator
            .part(reply, Step::Key(key))
            .unwrap_or_default()
            .spread(),
    };
    let items = results.map_or(vec![Value::Unknown], |results| {
        results.iter().flat_map(items).collect()
    });
    let definition = |item| {
        let fields = fields_of(evaluator, item).unwrap_or(Object {
            entries: Vec::new(),
            open: true,
        });
        Definition {
            is_relayed: true,
            ..build(kind, &fields, evaluator.index, at)
        }
    };
    items.into_iter().map(definition).collect()
}

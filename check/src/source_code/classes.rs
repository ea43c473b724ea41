//! Tools that are classes, with a name and a description as members.

use tree_sitter::Node;

use super::{
    Definition, Kind,
    build::build,
    evaluate::Evaluator,
    index::{callee, children, field, is_class},
    objects::is_about_tools,
    value::{Object, Value},
};

const MEMBERS: [(&str, &[&str]); 5] = [
    ("name", &["name", "toolName", "tool_name", "NAME"]),
    (
        "description",
        &[
            "description",
            "toolDescription",
            "tool_description",
            "DESCRIPTION",
        ],
    ),
    ("title", &["title"]),
    ("annotations", &["annotations"]),
    (
        "inputSchema",
        &[
            "inputSchema",
            "input_schema",
            "schema",
            "parameters",
            "args_schema",
        ],
    ),
];

/// The expressions that name what it extends.
pub(crate) fn bases(class: Node) -> Vec<Node> {
    let heritage = children(class)
        .into_iter()
        .filter(|child| child.kind() == "class_heritage");
    let extended = heritage
        .flat_map(children)
        .filter_map(|clause| field(clause, "value"));
    let listed = field(class, "superclasses")
        .map(children)
        .into_iter()
        .flatten();
    extended
        .chain(listed.map(|base| field(base, "value").unwrap_or(base)))
        .collect()
}

pub(crate) fn declared_at<'t>(evaluator: &Evaluator<'t>, class: Node<'t>) -> Option<Definition> {
    let has = |spellings: &[&'t str]| {
        spellings
            .iter()
            .any(|name| !evaluator.index.member(class, name).is_empty())
    };
    let [(_, name), (_, description), .., (_, schema)] = MEMBERS;
    if !evaluator.index.project.mentions_mcp
        || !has(name)
        || !has(description)
        || !(has(schema) || is_tool_class(evaluator, class))
    {
        return None;
    }
    let found = build(
        Kind::Tool,
        &fields_of(evaluator, class)?,
        evaluator.index,
        field(class, "name").unwrap_or(class),
    );
    Some(Definition {
        is_guess: true,
        ..found
    })
}

/// A constructor that passes the name and the description on to its base class.
pub(crate) fn passed_up_at<'t>(evaluator: &Evaluator<'t>, call: Node<'t>) -> Option<Definition> {
    let index = evaluator.index;
    let word = match callee(call)? {
        word if word.kind() == "super" => word,
        method if index.text(method) == "super().__init__" => callee(index.split(method).0?)?,
        _ => return None,
    };
    index
        .scopes_around(word)
        .find(|scope| is_class(*scope))
        .filter(|class| is_tool_class(evaluator, *class))?;
    let (arguments, mut fields) = evaluator.arguments(call);
    match &arguments[..] {
        [Value::Object(object), ..] => fields = object.clone(),
        [
            name @ Value::Text(_),
            description @ Value::Text(_),
            rest @ ..,
        ] => {
            (["name", "description", "inputSchema"]
                .iter()
                .zip([name, description].into_iter().chain(rest)))
            .for_each(|(key, value)| fields.set(key, value.clone()));
        }
        _ => {}
    }
    (index.project.mentions_mcp && fields.has("description")).then(|| Definition {
        is_guess: true,
        ..build(Kind::Tool, &fields, index, call)
    })
}

pub(crate) fn fields_of<'t>(evaluator: &Evaluator<'t>, class: Node<'t>) -> Option<Object<'t>> {
    let mut fields = Object::default();
    for (key, spellings) in MEMBERS {
        match spellings
            .iter()
            .find_map(|name| evaluator.of_class(class, name))
        {
            Some(Value::Class(model)) => fields.set(
                key,
                super::python::model_schema(evaluator, model).map_or(Value::Unknown, Value::Object),
            ),
            Some(Value::Function(method)) => fields.set(key, evaluator.returned(method)),
            Some(value) => fields.set(key, value),
            None => {}
        }
    }
    Some(fields).filter(|fields| fields.has("name") && fields.has("description"))
}

fn is_tool_class<'t>(evaluator: &Evaluator<'t>, class: Node<'t>) -> bool {
    let named = bases(class)
        .into_iter()
        .map(|base| evaluator.index.last_name(base));
    named.chain([evaluator.name_of(class)]).any(is_about_tools)
}

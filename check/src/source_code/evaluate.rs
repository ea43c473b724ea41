//! Works out constant expressions, in both grammars.

use std::cell::{Cell, RefCell};

use tree_sitter::Node;

use crate::source_code::{
    index::{Index, children, field, line},
    literal::{Quoting, unescape},
    value::{Call, Object, Text, Value},
};

const MAX_DEPTH: usize = 100;
/// Constants that double each other grow exponentially, so a file has a budget, in bytes of values.
const BUDGET: usize = 32 << 20;
const NODE_COST: usize = 64;

pub(crate) struct Evaluator<'t> {
    pub index: &'t Index<'t>,
    /// Object literals that a registration has taken, and that are no further tool.
    pub taken: RefCell<std::collections::HashSet<usize>>,
    active: RefCell<Vec<usize>>,
    spent: Cell<usize>,
    gave_up_on: Cell<Option<usize>>,
}

impl<'t> Evaluator<'t> {
    pub fn new(index: &'t Index<'t>) -> Self {
        Self {
            index,
            taken: RefCell::default(),
            active: RefCell::default(),
            spent: 0.into(),
            gave_up_on: None.into(),
        }
    }

    pub fn problem(&self) -> Option<String> {
        let line = self.gave_up_on.get()?;
        Some(format!(
            "constants nest too deeply or expand too far on line {line}; check the running server"
        ))
    }

    pub fn value(&self, node: Option<Node<'t>>) -> Value<'t> {
        node.and_then(|node| self.within_limits(node, || self.evaluate(node)))
            .unwrap_or_default()
    }

    /// Runs `work` unless the node refers to itself or a limit is reached.
    pub fn within_limits<T>(&self, node: Node, work: impl FnOnce() -> Option<T>) -> Option<T> {
        self.spend(NODE_COST * (1 + node.named_child_count() / 4));
        if self.spent.get() > BUDGET || self.active.borrow().len() > MAX_DEPTH {
            self.gave_up_on
                .set(self.gave_up_on.get().or(Some(line(node))));
            return None;
        }
        if self.active.borrow().contains(&node.id()) {
            return None;
        }
        self.active.borrow_mut().push(node.id());
        let result = work();
        self.active.borrow_mut().pop();
        result
    }

    fn spend(&self, bytes: usize) -> Option<()> {
        self.spent.set(self.spent.get().saturating_add(bytes));
        (self.spent.get() <= BUDGET).then_some(())
    }

    fn evaluate(&self, node: Node<'t>) -> Option<Value<'t>> {
        let source = self.index.text(node);
        Some(match node.kind() {
            "true" | "false" => Value::Scalar((node.kind() == "true").into()),
            "none" | "null" | "undefined" => Value::Null,
            "integer" | "float" | "number" => Value::Scalar(
                source
                    .get(..source.len().min(400))?
                    .replace('_', "")
                    .parse()
                    .ok()?,
            ),
            "string" | "template_string" => Value::Text(self.string(node, false)?),
            "concatenated_string" => join(
                children(node)
                    .into_iter()
                    .map(|part| self.value(Some(part))),
                "",
            ),
            "binary_operator" | "binary_expression" | "boolean_operator" => self.operation(node)?,
            "conditional_expression" => {
                self.either([children(node).first().copied(), children(node).pop()])
            }
            "ternary_expression" => {
                self.either([field(node, "consequence"), field(node, "alternative")])
            }
            "parenthesized_expression"
            | "as_expression"
            | "satisfies_expression"
            | "non_null_expression"
            | "type" => self.value(children(node).first().copied()),
            "type_assertion" => self.value(children(node).pop()),
            "identifier" | "shorthand_property_identifier" => {
                let value = self.bound(self.index.lookup(node));
                if self.index.changed.contains(source) {
                    doubted(value)
                } else {
                    value
                }
            }
            "attribute" | "member_expression" => self.member(node)?,
            "list" | "tuple" | "array" | "type_parameter" | "union_type" => {
                Value::List(self.list(children(node)))
            }
            // `Annotated[str, Field(…)]`, and other types with arguments.
            "generic_type" | "subscript" => {
                let mut parts = children(node).into_iter();
                let name = self.index.text(self.index.split(parts.next()?).1);
                Value::Call(Box::new(Call {
                    name,
                    arguments: self.list(parts.collect()),
                    ..Call::default()
                }))
            }
            "object" | "dictionary" => Value::Object(self.object(children(node))),
            "call" | "call_expression" => self.result(node)?,
            "function_definition"
            | "function_declaration"
            | "function_expression"
            | "arrow_function" => Value::Function(node),
            "class_definition" | "enum_declaration" => Value::Class(node),
            _ => return None,
        })
    }

    fn bound(&self, values: &[Option<Node<'t>>]) -> Value<'t> {
        match values {
            [value] => self.value(*value),
            _ => self
                .spend(values.len() * NODE_COST)
                .map_or(Value::Unknown, |()| self.either(values.iter().copied())),
        }
    }

    /// Any of these may reach the model, so all their text is kept.
    fn either(&self, nodes: impl IntoIterator<Item = Option<Node<'t>>>) -> Value<'t> {
        let texts: Vec<_> = nodes
            .into_iter()
            .map(|node| self.value(node))
            .filter(is_text)
            .collect();
        if texts.is_empty() {
            Value::Unknown
        } else {
            doubted(join(texts, "\n"))
        }
    }

    fn member(&self, node: Node<'t>) -> Option<Value<'t>> {
        let (receiver, name) = self.index.split(node);
        let name = self.index.text(name);
        if matches!(self.index.text(receiver?), "self" | "cls") {
            return Some(self.bound(self.index.member(self.index.class_around(receiver?)?, name)));
        }
        Some(match self.value(receiver) {
            Value::Class(class) => self.bound(self.index.member(class.id(), name)),
            Value::Object(object) => object.get(name)?.clone(),
            text @ Value::Text(_) if name == "value" => text,
            receiver if name == "shape" => Value::Call(Box::new(Call {
                name,
                receiver,
                ..Call::default()
            })),
            _ => return None,
        })
    }

    fn operation(&self, mut node: Node<'t>) -> Option<Value<'t>> {
        let operator = |node| field(node, "operator").map(|operator| self.index.text(operator));
        let (left, right) = (field(node, "left"), field(node, "right"));
        match operator(node)? {
            "%" => return Some(doubted(self.value(left))),
            "or" | "||" | "??" => return Some(self.either([left, right])),
            "|" => return Some(union([self.value(left), self.value(right)])),
            "+" => {}
            _ => return None,
        }
        // A long chain of `+` is a deep tree, so a loop walks it. Recursion would pass the depth
        // limit.
        let mut parts = Vec::new();
        while node.kind().starts_with("binary") && operator(node) == Some("+") {
            parts.push(self.value(field(node, "right")));
            node = field(node, "left")?;
        }
        parts.push(self.value(Some(node)));
        parts
            .iter()
            .any(is_text)
            .then(|| join(parts.into_iter().rev(), ""))
    }

    fn string(&self, node: Node<'t>, raw: bool) -> Option<Text> {
        self.spend(node.byte_range().len());
        let (open, close) = (
            node.child(0)?,
            node.child(node.child_count().checked_sub(1)?)?,
        );
        let prefix = self.index.text(open).to_lowercase();
        let quoting = Quoting {
            python: self.index.is_python,
            raw: raw || prefix.contains('r'),
            format: prefix.contains('f'),
        };
        let (mut text, mut before) = (Text::new("", line(node)), open);
        let holes = children(node)
            .into_iter()
            .filter(|c| matches!(c.kind(), "interpolation" | "template_substitution"));
        for hole in holes {
            let stretch = self.index.between(before.end_byte(), hole.start_byte());
            unescape(stretch, before.end_position().row + 1, quoting, &mut text);
            text.append(&self.value(children(hole).first().copied()));
            before = hole;
        }
        // The closing token of a raw Python string can take in the backslashes before it.
        let quotes = self.index.text(close).trim_start_matches('\\').len();
        let stretch = self
            .index
            .between(before.end_byte(), close.end_byte() - quotes);
        unescape(stretch, before.end_position().row + 1, quoting, &mut text);
        Some(text)
    }

    fn list(&self, nodes: Vec<Node<'t>>) -> Vec<Value<'t>> {
        let items = |node: Node<'t>| match node.kind() {
            "spread_element" | "list_splat" => match self.value(node.named_child(0)) {
                Value::List(items) => items,
                _ => vec![Value::Unknown],
            },
            _ => vec![self.value(Some(node))],
        };
        nodes.into_iter().flat_map(items).collect()
    }

    fn object(&self, nodes: Vec<Node<'t>>) -> Object<'t> {
        let mut object = Object::default();
        for node in nodes {
            if matches!(node.kind(), "spread_element" | "dictionary_splat") {
                object.spread(self.value(node.named_child(0)));
                continue;
            }
            let key = field(node, "key").or(field(node, "name")).unwrap_or(node);
            let value = self.value(field(node, "value").or(Some(node)));
            if node.kind() == "keyword_argument" || key.kind().ends_with("property_identifier") {
                self.spend(key.byte_range().len());
                object.set(self.index.text(key), value);
                continue;
            }
            match self.value(if key.kind() == "computed_property_name" {
                key.named_child(0)
            } else {
                Some(key)
            }) {
                Value::Text(key) if !key.partial => object.set(&key.text, value),
                _ => object.open = true,
            }
        }
        object
    }

    /// A call's positional and keyword arguments.
    pub fn arguments(&self, call: Node<'t>) -> (Vec<Value<'t>>, Object<'t>) {
        let all = match field(call, "arguments") {
            Some(template) if template.kind() == "template_string" => vec![template],
            list => list.map(children).unwrap_or_default(),
        };
        let (keywords, positional) = all
            .into_iter()
            .partition(|node| matches!(node.kind(), "keyword_argument" | "dictionary_splat"));
        (self.list(positional), self.object(keywords))
    }

    fn result(&self, node: Node<'t>) -> Option<Value<'t>> {
        let callee = field(node, "function")?;
        if self.index.text(callee) == "String.raw" {
            return self
                .string(field(node, "arguments")?, true)
                .map(Value::Text);
        }
        let (receiver, name) = self.index.split(callee);
        let (name, receiver) = (self.index.text(name), self.value(receiver));
        let (arguments, keywords) = self.arguments(node);
        Some(match (name, &receiver, arguments.as_slice()) {
            ("strip" | "trim", Value::Text(text), []) => Value::Text(text.trimmed(true, true)),
            ("lstrip" | "trimStart", Value::Text(text), []) => {
                Value::Text(text.trimmed(true, false))
            }
            ("rstrip" | "trimEnd", Value::Text(text), []) => Value::Text(text.trimmed(false, true)),
            ("dedent" | "cleandoc" | "outdent" | "stripIndent", _, [Value::Text(text)]) => {
                Value::Text(text.dedented(name == "cleandoc" || !self.index.is_python))
            }
            ("join", Value::Text(glue), [Value::List(items)])
            | ("join", Value::List(items), [Value::Text(glue)]) => {
                self.spend(glue.text.len().saturating_mul(items.len()));
                self.within_limits(callee, || Some(join(items.iter().cloned(), &glue.text)))?
            }
            ("freeze" | "str" | "String", _, [value]) => value.clone(),
            ("dict" | "ToolAnnotations", ..) => {
                let mut object = Object::default();
                arguments
                    .into_iter()
                    .chain([Value::Object(keywords)])
                    .for_each(|part| object.spread(part));
                Value::Object(object)
            }
            (_, Value::Text(_), _) => doubted(receiver),
            _ => Value::Call(Box::new(Call {
                name,
                receiver,
                arguments,
                keywords,
            })),
        })
    }
}

/// Python's `|`, of two dicts or of two types.
fn union(sides: [Value; 2]) -> Value {
    if !sides.iter().any(|side| matches!(side, Value::Object(_))) {
        return Value::Call(Box::new(Call {
            name: "Union",
            arguments: sides.into(),
            ..Call::default()
        }));
    }
    let mut object = Object::default();
    sides.into_iter().for_each(|side| object.spread(side));
    Value::Object(object)
}

fn is_text(value: &Value) -> bool {
    matches!(value, Value::Text(_))
}

fn join<'t>(parts: impl IntoIterator<Item = Value<'t>>, glue: &str) -> Value<'t> {
    let mut text = Text::default();
    for (position, part) in parts.into_iter().enumerate() {
        text.text.push_str(if position == 0 { "" } else { glue });
        text.append(&part);
    }
    Value::Text(text)
}

/// The value, as something that may be changed before it is used.
fn doubted(mut value: Value) -> Value {
    match &mut value {
        Value::Text(text) => text.partial = true,
        Value::Object(object) => object.open = true,
        Value::List(items) => items.push(Value::Unknown),
        Value::Scalar(_) | Value::Null => return Value::Unknown,
        _ => {}
    }
    value
}

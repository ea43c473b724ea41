//! Works out constant expressions, in both grammars.

use std::cell::{Cell, RefCell};

use tree_sitter::Node;

use crate::source_code::{
    bindings::Step,
    choices::{Binder, Choice},
    index::{Index, children, field, is_class, is_function, line},
    literal::{Quoting, unescape},
    value::{Call, Object, Text, Value},
};

const MAX_DEPTH: usize = 100;
/// Constants that double each other grow exponentially, so a file has a budget, in bytes of values.
const BUDGET: usize = 32 << 20;
/// The budgets of this many files are all that a batch of files may use.
const MAX_BUDGETS: usize = 16;
pub(super) const NODE_COST: usize = 64;

pub(crate) struct Evaluator<'t> {
    pub index: &'t Index<'t>,
    pub(super) choices: RefCell<Vec<(Binder<'t>, Choice<'t>)>>,
    /// The choices that a value depended on and that were not made.
    pub(super) wanted: RefCell<Vec<Binder<'t>>>,
    active: RefCell<Vec<usize>>,
    spent: Cell<usize>,
    spent_on_other_files: Cell<usize>,
    gave_up_on: Cell<Option<usize>>,
}

impl<'t> Evaluator<'t> {
    pub fn new(index: &'t Index<'t>) -> Self {
        Self {
            index,
            choices: RefCell::default(),
            wanted: RefCell::default(),
            spent_on_other_files: 0.into(),
            active: RefCell::default(),
            spent: 0.into(),
            gave_up_on: None.into(),
        }
    }

    /// Starts the next file's budget. Returns the line at which a limit was reached.
    pub fn end_file(&self) -> Option<usize> {
        self.spent_on_other_files
            .update(|before| before + self.spent.get().min(BUDGET));
        if self.spent_on_other_files.get() < MAX_BUDGETS * BUDGET {
            self.spent.set(0);
        }
        self.gave_up_on.take()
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

    /// Runs `work`, which has no node of its own, unless a limit is reached.
    pub(super) fn one_deeper<T>(&self, work: impl FnOnce() -> Option<T>) -> Option<T> {
        self.spend(NODE_COST)
            .filter(|()| self.active.borrow().len() <= MAX_DEPTH)?;
        self.active.borrow_mut().push(0);
        let result = work();
        self.active.borrow_mut().pop();
        result
    }

    pub(super) fn spend(&self, bytes: usize) -> Option<()> {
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
            "concatenated_string" => Value::join(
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
            | "await"
            | "await_expression"
            | "type" => self.value(children(node).first().copied()),
            "type_assertion" => self.value(children(node).pop()),
            "identifier" | "shorthand_property_identifier" => self.identifier(node),
            "attribute" | "member_expression" => self.member(node)?,
            "list" | "tuple" | "array" | "type_parameter" | "union_type" => {
                Value::List(self.list(children(node)))
            }
            "list_comprehension" | "generator_expression" => self.comprehension(node)?,
            "subscript" | "subscript_expression" if let Some(item) = self.item(node) => item,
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
            "call" | "call_expression" | "new_expression" => self.result(node)?,
            "module" | "program" => Value::Module(node),
            _ if is_function(node) => Value::Function(node),
            _ if is_class(node) => Value::Class(node),
            _ => return None,
        })
    }

    /// `a[b]`, where both are known.
    fn item(&self, node: Node<'t>) -> Option<Value<'t>> {
        let [whole, key] = children(node)[..] else {
            return None;
        };
        let whole = Some(self.value(Some(whole)))
            .filter(|whole| matches!(whole, Value::Object(_) | Value::List(_)))?;
        match (whole, self.value(Some(key))) {
            (Value::Object(object), Value::Text(key)) if !key.partial => {
                object.get(&key.text).cloned()
            }
            (list, Value::Scalar(at)) => {
                self.part(list, Step::Position(at.as_u64()?.try_into().ok()?))
            }
            _ => None,
        }
    }

    fn either(&self, nodes: [Option<Node<'t>>; 2]) -> Value<'t> {
        Value::either(nodes.map(|node| self.value(node)))
    }

    fn operation(&self, mut node: Node<'t>) -> Option<Value<'t>> {
        let operator = |node| field(node, "operator").map(|operator| self.index.text(operator));
        let (left, right) = (field(node, "left"), field(node, "right"));
        match operator(node)? {
            "%" => return Some(self.value(left).doubted()),
            "or" | "||" | "??" => {
                return Some(match self.value(left) {
                    Value::Null => self.value(right),
                    Value::Text(text) if !text.partial && !text.text.is_empty() => {
                        Value::Text(text)
                    }
                    left => Value::either([left, self.value(right)]),
                });
            }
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
        parts.reverse();
        if parts.iter().any(|part| matches!(part, Value::List(_))) {
            return Some(Value::List(
                parts.into_iter().flat_map(Value::spread).collect(),
            ));
        }
        parts
            .iter()
            .any(Value::is_text)
            .then(|| Value::join(parts, ""))
    }

    pub(super) fn string(&self, node: Node<'t>, raw: bool) -> Option<Text> {
        self.spend(node.byte_range().len());
        let (open, close) = (
            node.child(0)?,
            node.child(node.child_count().checked_sub(1)?)?,
        );
        let prefix = self.index.text(open).to_lowercase();
        let quoting = Quoting {
            python: self.index.is_python(node),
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

    pub(super) fn list(&self, nodes: Vec<Node<'t>>) -> Vec<Value<'t>> {
        let items = |node: Node<'t>| match node.kind() {
            "spread_element" | "list_splat" => self.value(node.named_child(0)).spread(),
            _ => vec![self.value(Some(node))],
        };
        nodes.into_iter().flat_map(items).collect()
    }

    pub(super) fn object(&self, nodes: Vec<Node<'t>>) -> Object<'t> {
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

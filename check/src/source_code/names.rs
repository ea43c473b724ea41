//! The values of names and members.

use tree_sitter::Node;

use super::{
    bindings::{Binding, Origin, Step},
    choices::Binder,
    classes::bases,
    evaluate::{Evaluator, NODE_COST},
    index::{field, is_class},
    value::{Call, Value},
};

impl<'t> Evaluator<'t> {
    pub(super) fn identifier(&self, node: Node<'t>) -> Value<'t> {
        self.with_changes(
            self.bound(self.index.lookup(node)),
            node,
            self.index.text(node),
        )
    }

    /// `a.b`, where `a` may be `this`.
    pub(super) fn member(&self, node: Node<'t>) -> Option<Value<'t>> {
        let (receiver, name) = self.index.split(node);
        let (receiver, name) = (receiver?, self.index.text(name));
        if !matches!(self.index.text(receiver), "self" | "cls" | "this") {
            return self.part(self.value(Some(receiver)), Step::Key(name));
        }
        let class = self
            .index
            .scopes_around(receiver)
            .find(|scope| is_class(*scope))?;
        let value = match self.chosen(Binder::Class(class)) {
            Some(subclass) => self.part(subclass, Step::Key(name)),
            None => self.of_class(class, name),
        };
        Some(self.with_changes(value?, node, self.index.text(node)))
    }

    pub(super) fn part(&self, whole: Value<'t>, step: Step<'t>) -> Option<Value<'t>> {
        let name = match (&whole, step) {
            (Value::List(items), Step::Position(at)) => return items.get(at).cloned(),
            (_, Step::Position(_)) => return None,
            (_, Step::Key(name)) => name,
        };
        match whole {
            Value::Module(file) => match self.index.member(file, name) {
                // As `module.exports = { a }` gives it.
                [] if name != "default" => {
                    self.part(self.bound(self.index.member(file, "default")), step)
                }
                bindings => Some(self.with_changes(self.bound(bindings), file, name)),
            },
            Value::Class(class) => self.of_class(class, name),
            Value::Object(object) => object
                .get(name)
                .cloned()
                .or((!object.open).then_some(Value::Null)),
            Value::Function(function) => super::python::of_function(self, function, name),
            text @ Value::Text(_) if name == "value" => Some(text),
            receiver if name == "shape" => Some(Value::Call(Box::new(Call {
                name,
                receiver,
                ..Call::default()
            }))),
            Value::Call(call) => call.fields().get(name).cloned(),
            _ => None,
        }
    }

    /// Its own member, or one that it inherits.
    pub(super) fn of_class(&self, class: Node<'t>, name: &'t str) -> Option<Value<'t>> {
        match self.index.member(class, name) {
            [] => bases(class)
                .into_iter()
                .find_map(|base| match self.value(Some(base)) {
                    Value::Class(found) => self.within_limits(base, || {
                        self.assuming(self.made_by(found, class), || self.of_class(found, name))
                    }),
                    _ => None,
                }),
            bindings => Some(match self.bound(bindings) {
                Value::Function(function) if self.is_getter(function) => self.returned(function),
                value => value,
            }),
        }
    }

    fn is_getter(&self, function: Node<'t>) -> bool {
        let (Some(parent), Some(name)) = (function.parent(), field(function, "name")) else {
            return false;
        };
        let start = if parent.kind() == "decorated_definition" {
            parent
        } else {
            function
        };
        let before = self.index.between(start.start_byte(), name.start_byte());
        before.contains("property") || before.ends_with("get ")
    }

    fn bound(&self, bindings: &[Binding<'t>]) -> Value<'t> {
        let value = |Binding { origin, path }: &Binding<'t>| {
            let whole = match *origin {
                Origin::Unknown => None,
                Origin::Value(node) => Some(self.value(Some(node))),
                Origin::Element(list) => self.chosen(Binder::Loop(list)),
                Origin::Argument {
                    function,
                    position,
                    name,
                    default,
                } => self.argument(function, position, name, default),
            }?;
            // Imports can form a ring.
            path.iter().try_fold(whole, |whole, step| {
                self.one_deeper(|| self.part(whole, *step))
            })
        };
        match bindings {
            [only] => value(only).unwrap_or_default(),
            _ if self.spend(bindings.len() * NODE_COST).is_none() => Value::Unknown,
            _ => Value::either(
                bindings
                    .iter()
                    .map(|binding| value(binding).unwrap_or_default()),
            ),
        }
    }

    /// With what the file of `node` does to this name in place.
    fn with_changes(&self, mut value: Value<'t>, node: Node<'t>, name: &'t str) -> Value<'t> {
        let key = self.index.in_file(node, name);
        if let Value::List(items) = &mut value {
            for call in self.index.additions.get(&key).into_iter().flatten() {
                let added = self.within_limits(*call, || Some(self.arguments(*call).0));
                let added = added.unwrap_or(vec![Value::Unknown]).into_iter();
                match self.index.last_name(*call) {
                    "extend" => items.extend(added.flat_map(Value::spread)),
                    _ => items.extend(added),
                }
            }
        }
        if self.index.changed.contains(&key) {
            value.doubted()
        } else {
            value
        }
    }
}

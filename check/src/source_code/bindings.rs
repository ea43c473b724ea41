//! What each name is set to: by assignments, parameters and loops.

use tree_sitter::Node;

use super::index::{Index, children, field, is_class, is_function};

#[derive(Clone)]
pub(crate) struct Binding<'t> {
    pub origin: Origin<'t>,
    /// The name takes only this part of the value.
    pub path: Vec<Step<'t>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Origin<'t> {
    Unknown,
    /// An expression, a function, a class, or a file as a module.
    Value(Node<'t>),
    /// Each element of this expression in turn.
    Element(Node<'t>),
    Argument {
        function: Node<'t>,
        position: usize,
        name: &'t str,
        default: Option<Node<'t>>,
    },
}

#[derive(Clone, Copy)]
pub(crate) enum Step<'t> {
    Key(&'t str),
    Position(usize),
}

/// A pattern that nests deeper binds nothing that is known.
const MAX_STEPS: usize = 8;

impl<'t> From<Option<Node<'t>>> for Origin<'t> {
    fn from(node: Option<Node<'t>>) -> Self {
        node.map_or(Self::Unknown, Self::Value)
    }
}

impl<'t> Index<'t> {
    /// `inner` is the scope of the node's children.
    pub(super) fn note_bindings(&mut self, node: Node<'t>, scope: Node<'t>, inner: Node<'t>) {
        let (left, right) = (field(node, "left"), field(node, "right"));
        match node.kind() {
            "assignment" if right.is_some() => self.bind(scope, left, right.into()),
            "variable_declarator" | "enum_assignment" => {
                self.bind(scope, field(node, "name"), field(node, "value").into())
            }
            "public_field_definition" if field(node, "value").is_some() => {
                self.bind(scope, field(node, "name"), field(node, "value").into());
            }
            "assignment_expression" if left.is_some_and(|left| left.kind() != "identifier") => {
                self.bind(scope, left, right.into());
            }
            "assignment_expression"
            | "augmented_assignment"
            | "augmented_assignment_expression" => {
                for changed in left
                    .into_iter()
                    .flat_map(|left| [left, field(left, "object").unwrap_or(left)])
                {
                    self.changed.insert(self.in_file(node, self.text(changed)));
                }
            }
            "for_statement" | "for_in_statement" | "for_in_clause" => {
                self.bind(inner, left, right.map_or(Origin::Unknown, Origin::Element));
            }
            _ if is_function(node) || is_class(node) => {
                // A method of an object literal is no name in the scope around it.
                if node.kind() != "method_definition" || is_class(scope) {
                    self.bind(scope, field(node, "name"), Origin::Value(node));
                }
                self.bind_parameters(node, scope);
            }
            _ => {}
        }
    }

    fn bind_parameters(&mut self, function: Node<'t>, scope: Node<'t>) {
        let mut parameters = field(function, "parameters")
            .map(children)
            .unwrap_or_default();
        parameters.extend(field(function, "parameter"));
        parameters.retain(|parameter| !matches!(self.text(*parameter), "self" | "cls" | "*" | "/"));
        for (position, parameter) in parameters.into_iter().enumerate() {
            let target = match parameter.kind().ends_with("parameter") {
                true => field(parameter, "pattern").or(parameter.named_child(0)),
                false => Some(parameter),
            };
            let name = target.map_or("", |target| self.text(target));
            let origin = Origin::Argument {
                function,
                position,
                name,
                default: field(parameter, "value"),
            };
            self.bind(function, target, origin);
            // TypeScript's `constructor(private name: string)` also sets a member.
            if is_class(scope)
                && target.is_some_and(|target| target.start_byte() > parameter.start_byte())
            {
                self.bind(scope, target, origin);
            }
        }
    }

    fn bind(&mut self, scope: Node<'t>, target: Option<Node<'t>>, origin: Origin<'t>) {
        let mut targets = Vec::from_iter(target.map(|target| {
            (
                target,
                Binding {
                    origin,
                    path: Vec::new(),
                },
            )
        }));
        while let Some((target, binding)) = targets.pop() {
            let unknown = Binding {
                origin: Origin::Unknown,
                path: Vec::new(),
            };
            let below = |step| match binding.path.len() < MAX_STEPS {
                true => Binding {
                    path: [&binding.path[..], &[step]].concat(),
                    ..binding
                },
                false => unknown.clone(),
            };
            match target.kind() {
                "identifier"
                | "type_identifier"
                | "property_identifier"
                | "private_property_identifier" => {
                    self.set(scope, self.text(target), binding);
                }
                "shorthand_property_identifier_pattern" => self.set(
                    scope,
                    self.text(target),
                    below(Step::Key(self.text(target))),
                ),
                "attribute" | "member_expression" => self.bind_member(scope, target, binding),
                "subscript" | "subscript_expression" => {
                    let changed = target
                        .named_child(0)
                        .map(|object| self.in_file(target, self.text(object)));
                    self.changed.extend(changed);
                }
                "pair_pattern" => {
                    let key = field(target, "key").map_or("", |key| self.text(key));
                    targets
                        .extend(field(target, "value").map(|value| (value, below(Step::Key(key)))));
                }
                "object_pattern" => targets.extend(
                    children(target)
                        .into_iter()
                        .map(|part| (part, binding.clone())),
                ),
                "array_pattern" | "pattern_list" | "tuple_pattern" | "list_pattern" => {
                    let parts = children(target).into_iter().enumerate();
                    targets.extend(parts.map(|(at, part)| (part, below(Step::Position(at)))));
                }
                "assignment_pattern" | "object_assignment_pattern" => {
                    targets.extend(field(target, "left").map(|left| (left, binding)))
                }
                _ => targets.extend(
                    children(target)
                        .into_iter()
                        .map(|part| (part, unknown.clone())),
                ),
            }
        }
    }

    /// `this.a = …`, `exports.a = …`, or a change to any other object.
    fn bind_member(&mut self, scope: Node<'t>, target: Node<'t>, binding: Binding<'t>) {
        let (Some(object), name) = self.split(target) else {
            return;
        };
        let (name, file) = (self.text(name), self.project.file_of(target).root());
        let class = [scope]
            .into_iter()
            .chain(self.scopes_around(scope))
            .find(|scope| is_class(*scope));
        match (self.text(object), class) {
            ("self" | "this", Some(class)) => self.set(class, name, binding),
            ("module", _) if name == "exports" => self.set(file, "default", binding),
            ("exports" | "module.exports", _) if self.member(file, name).is_empty() => {
                self.set(file, name, binding)
            }
            (object, _) => _ = self.changed.insert(self.in_file(target, object)),
        }
    }

    pub(super) fn set(&mut self, scope: Node<'t>, name: &'t str, binding: Binding<'t>) {
        self.bindings
            .entry((scope.id(), name))
            .or_default()
            .push(binding);
    }
}

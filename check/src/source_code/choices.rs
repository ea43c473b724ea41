//! A definition in a loop, a helper or a base class is worked out once for each element, call or
//! subclass.

use tree_sitter::Node;

use super::{
    Definition,
    bindings::Origin,
    evaluate::{Evaluator, NODE_COST},
    index::{callee, children, field, is_class, is_function},
    value::Value,
};

/// Loops and helpers inside each other.
const MAX_NESTED: usize = 5;
const CONSTRUCTORS: [&str; 2] = ["constructor", "__init__"];
const LOOPING_METHODS: [&str; 3] = ["forEach", "map", "flatMap"];

/// What gives some names more than one value.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Binder<'t> {
    /// The expression that it goes through.
    Loop(Node<'t>),
    Function(Node<'t>),
    Class(Node<'t>),
}

#[derive(Clone)]
pub(crate) enum Choice<'t> {
    /// An element, a subclass, or a function's only argument.
    Value(Value<'t>),
    Call(Node<'t>),
}

type Way<'t> = Vec<(Binder<'t>, Choice<'t>)>;

impl<'t> Evaluator<'t> {
    pub fn each_way(&self, find: &impl Fn() -> Vec<Definition>) -> Vec<Definition> {
        self.wanted.take();
        let found = find();
        let wanted = self.wanted.take();
        if found.iter().all(Definition::is_worked_out) || self.choices.borrow().len() >= MAX_NESTED
        {
            return found;
        }
        let Some(ways) = wanted
            .into_iter()
            .map(|binder| self.ways(binder))
            .find(|ways| !ways.is_empty())
        else {
            return found;
        };
        let all = Vec::from_iter(
            ways.into_iter()
                .flat_map(|way| self.assuming(way, || self.each_way(find))),
        );
        if all.is_empty() { found } else { all }
    }

    pub(super) fn assuming<T>(&self, way: Way<'t>, work: impl FnOnce() -> T) -> T {
        let before = self.choices.borrow().len();
        self.choices.borrow_mut().extend(way);
        let result = work();
        self.choices.borrow_mut().truncate(before);
        result
    }

    /// The current element or subclass.
    pub(super) fn chosen(&self, binder: Binder<'t>) -> Option<Value<'t>> {
        match self.choice(binder)? {
            Choice::Value(value) => Some(value),
            Choice::Call(_) => None,
        }
    }

    pub(super) fn argument(
        &self,
        function: Node<'t>,
        position: usize,
        name: &str,
        default: Option<Node<'t>>,
    ) -> Option<Value<'t>> {
        let call = match self.choice(Binder::Function(function))? {
            Choice::Value(value) => return (position == 0).then_some(value),
            Choice::Call(call) => call,
        };
        let (positional, keywords) = self.arguments(call);
        if name.starts_with("**") {
            return Some(Value::Object(keywords));
        }
        let given = keywords
            .get(name)
            .cloned()
            .or(positional.into_iter().nth(position));
        given.or_else(|| {
            (!keywords.open)
                .then(|| default.map_or(Value::Null, |default| self.value(Some(default))))
        })
    }

    /// Where none is made yet, `each_way` learns that it needs one.
    fn choice(&self, binder: Binder<'t>) -> Option<Choice<'t>> {
        let made = self
            .choices
            .borrow()
            .iter()
            .rfind(|(own, _)| *own == binder)
            .map(|(_, choice)| choice.clone());
        if let Some(Choice::Value(value)) = &made {
            self.spend(value.weight())?;
        }
        if made.is_none()
            && !self.wanted.borrow().contains(&binder)
            && self.wanted.borrow().len() < 4 * MAX_NESTED
        {
            // What the elements themselves depend on must be chosen first.
            match binder {
                Binder::Loop(list) => drop(self.value(Some(list))),
                Binder::Function(function) => drop(self.value(self.list_around(function))),
                Binder::Class(_) => {}
            }
            self.wanted.borrow_mut().push(binder);
        }
        made
    }

    fn ways(&self, binder: Binder<'t>) -> Vec<Way<'t>> {
        let each = |values: Vec<Value<'t>>| {
            Vec::from_iter(
                values
                    .into_iter()
                    .map(|value| vec![(binder, Choice::Value(value))]),
            )
        };
        match binder {
            Binder::Loop(list) => each(self.value(Some(list)).elements()),
            Binder::Class(class) => {
                let is_last = |found: &Node<'t>| self.subclasses(*found).is_empty();
                let mut below = self.subclasses(class);
                below.extend(
                    below
                        .clone()
                        .into_iter()
                        .flat_map(|middle| self.subclasses(middle)),
                );
                each(
                    below
                        .into_iter()
                        .filter(is_last)
                        .map(Value::Class)
                        .collect(),
                )
            }
            Binder::Function(function) => match self.list_around(function) {
                Some(list) => each(self.value(Some(list)).elements()),
                None => {
                    let calls = self
                        .calls_of(function)
                        .into_iter()
                        .map(|call| vec![(binder, Choice::Call(call))]);
                    let lists = self
                        .lists_given_to(function)
                        .into_iter()
                        .flat_map(|list| each(self.value(Some(list)).spread()));
                    calls
                        .chain(lists)
                        .chain(self.as_decorator(function))
                        .collect()
                }
            },
        }
    }

    /// The constructor of a base class, as this subclass calls it.
    pub(super) fn made_by(&self, base: Node<'t>, subclass: Node<'t>) -> Way<'t> {
        let constructor = CONSTRUCTORS.iter().find_map(|name| {
            match self.index.member(base, name).first()?.origin {
                Origin::Value(function) => Some(Binder::Function(function)),
                _ => None,
            }
        });
        Vec::from_iter(
            constructor
                .and_then(|binder| Some((binder, Choice::Call(self.call_of_base(subclass)?)))),
        )
    }

    fn call_of_base(&self, class: Node<'t>) -> Option<Node<'t>> {
        let name = if self.index.is_python(class) {
            "__init__"
        } else {
            "super"
        };
        let calls = self.index.calls.get(name)?;
        let first =
            calls.get(calls.partition_point(|call| call.start_byte() < class.start_byte()))?;
        (first.start_byte() < class.end_byte()).then_some(*first)
    }

    /// The `a` of `a.forEach(function)`.
    fn list_around(&self, function: Node<'t>) -> Option<Node<'t>> {
        let call = function
            .parent()
            .filter(|parent| parent.kind() == "arguments")?
            .parent()?;
        self.index
            .split(callee(call)?)
            .0
            .filter(|_| LOOPING_METHODS.contains(&self.index.last_name(call)))
    }

    /// The same, where the function is given by its name.
    fn lists_given_to(&self, function: Node<'t>) -> Vec<Node<'t>> {
        let list = |call: Node<'t>| {
            let given = *children(field(call, "arguments")?).first()?;
            let is_it = !is_function(given)
                && matches!(self.value(Some(given)), Value::Function(found) if found == function);
            self.index.split(callee(call)?).0.filter(|_| is_it)
        };
        LOOPING_METHODS
            .iter()
            .flat_map(|name| self.calls_named(name))
            .filter_map(list)
            .collect()
    }

    fn calls_of(&self, function: Node<'t>) -> Vec<Node<'t>> {
        let (name, class) = (
            self.name_of(function),
            self.index
                .scopes_around(function)
                .next()
                .filter(|scope| is_class(*scope)),
        );
        if let Some(class) = class.filter(|_| CONSTRUCTORS.contains(&name)) {
            let is_made = |call: &Node<'t>| matches!(self.value(callee(*call)), Value::Class(found) if found == class);
            let direct = self
                .calls_named(self.name_of(class))
                .into_iter()
                .filter(is_made);
            return direct
                .chain(
                    self.subclasses(class)
                        .into_iter()
                        .filter_map(|below| self.call_of_base(below)),
                )
                .collect();
        }
        let aliases = [name, "default"]
            .into_iter()
            .filter_map(|name| self.index.aliases.get(name))
            .flatten();
        let mut names = Vec::from_iter(
            aliases
                .copied()
                .chain([name])
                .filter(|name| !name.is_empty()),
        );
        names.sort_unstable();
        names.dedup();
        let is_of_it = |call: &Node<'t>| match self.value(callee(*call)) {
            Value::Function(found) => found == function,
            // Which object a method is called on is seldom known.
            _ => class.is_some() && self.index.last_name(*call) == name,
        };
        names
            .into_iter()
            .flat_map(|name| self.calls_named(name))
            .filter(is_of_it)
            .collect()
    }

    /// Each function that it decorates: by itself, or as the result of the function around it.
    fn as_decorator(&self, function: Node<'t>) -> Vec<Way<'t>> {
        let outer = self
            .index
            .scopes_around(function)
            .next()
            .filter(|scope| is_function(*scope));
        let uses = self
            .index
            .decorated
            .get(self.name_of(outer.unwrap_or(function)))
            .map_or(&[][..], Vec::as_slice);
        let way = |&(decorator, decorated): &(Node<'t>, Node<'t>)| {
            self.spend(NODE_COST)?;
            let mut way = vec![(
                Binder::Function(function),
                Choice::Value(Value::Function(decorated)),
            )];
            match (outer.map(Binder::Function), callee(decorator)) {
                (None, None) => {}
                (Some(outer), Some(_)) => match self.choice(outer) {
                    Some(Choice::Call(call)) if call != decorator => return None,
                    _ => way.push((outer, Choice::Call(decorator))),
                },
                _ => return None,
            }
            Some(way)
        };
        uses.iter().filter_map(way).collect()
    }

    fn calls_named(&self, name: &str) -> Vec<Node<'t>> {
        let calls = self
            .index
            .calls
            .get(name)
            .filter(|calls| self.spend(calls.len() * NODE_COST).is_some());
        calls.cloned().unwrap_or_default()
    }

    pub(super) fn subclasses(&self, class: Node<'t>) -> Vec<Node<'t>> {
        let below = self.index.subclasses.get(self.name_of(class));
        below
            .filter(|below| self.spend(below.len() * NODE_COST).is_some())
            .cloned()
            .unwrap_or_default()
    }

    /// Its own, or that of the variable or key which holds it.
    pub(super) fn name_of(&self, node: Node<'t>) -> &'t str {
        let holder = || {
            ["name", "key", "left"]
                .iter()
                .find_map(|name| field(node.parent()?, name))
        };
        field(node, "name")
            .or_else(holder)
            .map_or("", |name| self.index.last_name(name))
    }
}

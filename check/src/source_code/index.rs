//! One walk over each syntax tree, which notes names, calls, comments and what may be a definition.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;

use tree_sitter::Node;

use super::{
    bindings::Binding,
    project::{File, Project},
};

const MAX_NESTING: usize = 1000;
/// How many modules one name is looked for in, through `import *` and `export *`.
const MAX_STARS: usize = 256;

/// From 1, counted through all files.
pub(crate) fn line(node: Node) -> usize {
    node.start_position().row + 1
}

pub(crate) fn field<'t>(node: Node<'t>, name: &str) -> Option<Node<'t>> {
    node.child_by_field_name(name)
}

/// The named children, without comments.
pub(crate) fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk())
        .filter(|child| !child.is_extra())
        .collect()
}

pub(crate) fn is_function(node: Node) -> bool {
    matches!(
        node.kind(),
        "function_definition"
            | "function_declaration"
            | "function_expression"
            | "arrow_function"
            | "method_definition"
            | "lambda"
    )
}

pub(crate) fn is_class(node: Node) -> bool {
    matches!(
        node.kind(),
        "class_definition"
            | "class_declaration"
            | "abstract_class_declaration"
            | "class"
            | "enum_declaration"
    )
}

pub(crate) fn is_call(node: Node) -> bool {
    matches!(node.kind(), "call" | "call_expression" | "new_expression")
}

pub(crate) fn callee(call: Node) -> Option<Node> {
    field(call, "function").or(field(call, "constructor"))
}

type ByName<'t, T> = HashMap<&'t str, Vec<T>>;

pub(crate) struct Index<'t> {
    pub project: &'t Project,
    /// By file: the names whose value is changed in place somewhere.
    pub changed: HashSet<(usize, &'t str)>,
    /// By file and name: the calls that add to a list.
    pub additions: HashMap<(usize, &'t str), Vec<Node<'t>>>,
    /// By the last name of what is called.
    pub calls: ByName<'t, Node<'t>>,
    /// By a decorator's last name: its expression, and the function below it.
    pub decorated: ByName<'t, (Node<'t>, Node<'t>)>,
    /// The other names under which a name is imported.
    pub aliases: ByName<'t, &'t str>,
    /// By the name of their base.
    pub subclasses: ByName<'t, Node<'t>>,
    /// By function: the expressions that it returns.
    pub returns: HashMap<usize, Vec<Node<'t>>>,
    /// By module: those of which it takes every name.
    pub stars: HashMap<usize, Vec<usize>>,
    /// What a name is set to in a scope.
    pub bindings: HashMap<(usize, &'t str), Vec<Binding<'t>>>,
    /// For each identifier its scope, and for each scope the next one out.
    scopes: HashMap<usize, Node<'t>>,
    /// By last line: the comments that may silence rules, and whether no code precedes them.
    comments: BTreeMap<usize, (&'t str, bool)>,
}

impl<'t> Index<'t> {
    pub fn new(project: &'t Project) -> Self {
        let (
            changed,
            additions,
            calls,
            decorated,
            aliases,
            subclasses,
            returns,
            stars,
            bindings,
            scopes,
            comments,
        ) = Default::default();
        Self {
            project,
            changed,
            additions,
            calls,
            decorated,
            aliases,
            subclasses,
            returns,
            stars,
            bindings,
            scopes,
            comments,
        }
    }

    /// Returns what may be a definition, and why some may be missing.
    pub fn add(&mut self, file: &'t File) -> (Vec<Node<'t>>, Option<String>) {
        let (mut candidates, mut problem) = (Vec::new(), None);
        let mut pending = vec![(file.root(), file.root(), 0)];
        while let Some((node, scope, depth)) = pending.pop() {
            let line = || line(node) - file.lines_before;
            if depth > MAX_NESTING {
                let problem = format!(
                    "nested over {MAX_NESTING} levels deep on line {}; split it up",
                    line()
                );
                return (Vec::new(), Some(problem));
            }
            if is_call(node)
                || is_class(node)
                || matches!(
                    node.kind(),
                    "decorated_definition" | "object" | "dictionary"
                )
            {
                candidates.push(node);
            }
            let inner = self.note(node, scope);
            let all: Vec<_> = node.children(&mut node.walk()).collect();
            if node.has_error() && (node.is_error() || !all.iter().any(Node::has_error)) {
                problem.get_or_insert_with(|| {
                    format!("syntax error on line {}; tools may be missing", line())
                });
            }
            let walked = all
                .into_iter()
                .rev()
                .filter(|child| child.is_named() || child.has_error());
            pending.extend(walked.map(|child| (child, inner, depth + 1)));
        }
        (candidates, problem)
    }

    pub fn text(&self, node: Node) -> &'t str {
        self.between(node.start_byte(), node.end_byte())
    }

    pub fn between(&self, from: usize, to: usize) -> &'t str {
        self.project.text.get(from..to).unwrap_or_default()
    }

    pub fn is_python(&self, node: Node) -> bool {
        self.project.file_of(node).is_python
    }

    /// A key for a name in the file that holds this node.
    pub fn in_file(&self, node: Node, name: &'t str) -> (usize, &'t str) {
        (self.project.file_of(node).lines_before, name)
    }

    /// The receiver and the last name of `a.b.c`, or just a name.
    pub fn split(&self, node: Node<'t>) -> (Option<Node<'t>>, Node<'t>) {
        field(node, "attribute")
            .or(field(node, "property"))
            .map_or((None, node), |name| (field(node, "object"), name))
    }

    /// The last name in `a.b` and in `a.b(…)`. Any other expression has none.
    pub fn last_name(&self, node: Node<'t>) -> &'t str {
        let (_, name) = self.split(callee(node).unwrap_or(node));
        if name.named_child_count() == 0 {
            self.text(name)
        } else {
            ""
        }
    }

    /// Everything that the identifier is set to, in the nearest scope that has it.
    pub fn lookup(&self, identifier: Node<'t>) -> &[Binding<'t>] {
        // A method does not see its class's members by their bare names.
        let is_seen = |(steps, scope): &(usize, Node)| {
            !is_class(*scope)
                || (*steps == 0 && matches!(scope.kind(), "class_definition" | "enum_declaration"))
        };
        (self.scopes_around(identifier).enumerate().filter(is_seen))
            .map(|(_, scope)| self.member(scope, self.text(identifier)))
            .find(|found| !found.is_empty())
            .unwrap_or(&[])
    }

    pub fn member(&self, scope: Node, name: &'t str) -> &[Binding<'t>] {
        let mut scopes = vec![scope.id()];
        for next in 0..MAX_STARS {
            let Some(&scope) = scopes.get(next) else {
                break;
            };
            if let Some(found) = self.bindings.get(&(scope, name)) {
                return found;
            }
            scopes.extend(
                self.stars
                    .get(&scope)
                    .into_iter()
                    .flatten()
                    .take(MAX_STARS.saturating_sub(scopes.len())),
            );
        }
        &[]
    }

    /// Of an identifier, a `this` or a scope, from the nearest out.
    pub fn scopes_around(&self, node: Node) -> impl Iterator<Item = Node<'t>> {
        std::iter::successors(self.scopes.get(&node.id()), |scope| {
            self.scopes.get(&scope.id())
        })
        .copied()
    }

    /// The comments on these lines, and one that has the line above to itself.
    pub fn comments(&self, lines: RangeInclusive<usize>) -> Vec<String> {
        let near = self
            .comments
            .range(lines.start() - 1..=*lines.end().max(lines.start()));
        near.filter(|(line, (_, alone))| *alone || lines.contains(line))
            .map(|(_, (text, _))| text.chars().take(1000).collect())
            .collect()
    }

    /// Returns the scope of the node's children.
    fn note(&mut self, node: Node<'t>, scope: Node<'t>) -> Node<'t> {
        let kind = node.kind();
        let is_scope = is_class(node)
            || is_function(node)
            || kind.ends_with("_comprehension")
            || matches!(
                kind,
                "statement_block" | "for_in_statement" | "generator_expression"
            );
        if is_scope
            || matches!(
                kind,
                "identifier" | "shorthand_property_identifier" | "this" | "super"
            )
        {
            self.scopes.insert(node.id(), scope);
        }
        match kind {
            "comment"
                if ["hintgap:", "toolsweep:"]
                    .iter()
                    .any(|marker| self.text(node).contains(marker)) =>
            {
                let before = self
                    .between(0, node.start_byte())
                    .trim_end_matches([' ', '\t']);
                let entry = (self.text(node), before.is_empty() || before.ends_with('\n'));
                self.comments.insert(node.end_position().row + 1, entry);
            }
            "return_statement" => {
                let function = [scope]
                    .into_iter()
                    .chain(self.scopes_around(scope))
                    .find(|scope| is_function(*scope));
                if let Some(function) = function {
                    self.returns
                        .entry(function.id())
                        .or_default()
                        .extend(children(node).first());
                }
            }
            "arrow_function" | "lambda" => {
                let body = field(node, "body").filter(|body| body.kind() != "statement_block");
                self.returns.entry(node.id()).or_default().extend(body);
            }
            "decorated_definition" => {
                let decorators = children(node)
                    .into_iter()
                    .filter(|child| child.kind() == "decorator");
                for pair in decorators
                    .filter_map(|decorator| decorator.named_child(0).zip(field(node, "definition")))
                {
                    let name = self.last_name(pair.0);
                    self.decorated.entry(name).or_default().push(pair);
                }
            }
            _ if is_call(node) => self.note_call(node),
            _ if is_class(node) => {
                for base in super::classes::bases(node) {
                    let name = self.last_name(base);
                    self.subclasses.entry(name).or_default().push(node);
                }
            }
            _ => {}
        }
        let inner = if is_scope { node } else { scope };
        self.note_imports(node, scope);
        self.note_bindings(node, scope, inner);
        inner
    }

    fn note_call(&mut self, call: Node<'t>) {
        let name = self.last_name(call);
        self.calls.entry(name).or_default().push(call);
        let Some((Some(receiver), _)) = callee(call).map(|callee| self.split(callee)) else {
            return;
        };
        if receiver.byte_range().len() > 100 {
            return;
        }
        let key = self.in_file(call, self.text(receiver));
        match name {
            "push" | "append" | "extend" => self.additions.entry(key).or_default().push(call),
            "update" | "setdefault" | "insert" | "unshift" | "splice" => {
                _ = self.changed.insert(key)
            }
            _ => {}
        }
    }
}

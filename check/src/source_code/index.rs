//! One walk over the syntax tree, which notes names, comments and what may be a tool.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;

use tree_sitter::{Node, Tree};

const MAX_NESTING: usize = 1000;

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

#[derive(Default)]
pub(crate) struct Index<'t> {
    source: &'t str,
    pub is_python: bool,
    pub mentions_mcp: bool,
    pub candidates: Vec<Node<'t>>,
    pub error_line: Option<usize>,
    /// Names whose value is changed in place somewhere.
    pub changed: HashSet<&'t str>,
    /// For each identifier its scope, and for each scope the next one out. The file is scope 0.
    scopes: HashMap<usize, usize>,
    /// What a name is set to in a scope; `None` for a parameter or a loop variable.
    bindings: HashMap<(usize, &'t str), Vec<Option<Node<'t>>>>,
    classes: HashSet<usize>,
    /// By last line: the comments that may silence rules, and whether no code precedes them.
    comments: BTreeMap<usize, (&'t str, bool)>,
}

impl<'t> Index<'t> {
    pub fn of(tree: &'t Tree, source: &'t str, is_python: bool) -> Result<Self, String> {
        let mentions_mcp = source.contains("mcp") || source.contains("MCP");
        let mut index = Self {
            source,
            is_python,
            mentions_mcp,
            ..Self::default()
        };
        let mut pending = vec![(tree.root_node(), 0, 0)];
        while let Some((node, scope, depth)) = pending.pop() {
            if depth > MAX_NESTING {
                return Err(format!(
                    "nested over {MAX_NESTING} levels deep on line {}; split it up",
                    line(node)
                ));
            }
            let inner = index.note(node, scope);
            let all: Vec<_> = node.children(&mut node.walk()).collect();
            if node.has_error() && (node.is_error() || !all.iter().any(Node::has_error)) {
                index.error_line.get_or_insert(line(node));
            }
            pending.extend(
                all.into_iter()
                    .rev()
                    .filter(|c| c.is_named() || c.has_error())
                    .map(|c| (c, inner, depth + 1)),
            );
        }
        Ok(index)
    }

    pub fn text(&self, node: Node) -> &'t str {
        self.between(node.start_byte(), node.end_byte())
    }

    pub fn between(&self, from: usize, to: usize) -> &'t str {
        self.source.get(from..to).unwrap_or_default()
    }

    /// The receiver and the last name of `a.b.c`, or just a name.
    pub fn split(&self, node: Node<'t>) -> (Option<Node<'t>>, Node<'t>) {
        field(node, "attribute")
            .or(field(node, "property"))
            .map_or((None, node), |name| (field(node, "object"), name))
    }

    /// Everything that the identifier is set to, in the nearest scope that has it.
    pub fn lookup(&self, identifier: Node<'t>) -> &[Option<Node<'t>>] {
        let scopes = std::iter::successors(self.scopes.get(&identifier.id()), |scope| {
            self.scopes.get(scope)
        });
        scopes
            .map(|scope| self.member(*scope, self.text(identifier)))
            .find(|found| !found.is_empty())
            .unwrap_or(&[])
    }

    pub fn member(&self, scope: usize, name: &'t str) -> &[Option<Node<'t>>] {
        self.bindings.get(&(scope, name)).map_or(&[], Vec::as_slice)
    }

    /// The class that a use of `self` stands in.
    pub fn class_around(&self, identifier: Node) -> Option<usize> {
        let mut scopes = std::iter::successors(self.scopes.get(&identifier.id()), |scope| {
            self.scopes.get(scope)
        });
        scopes.find(|scope| self.classes.contains(scope)).copied()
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
    fn note(&mut self, node: Node<'t>, scope: usize) -> usize {
        let kind = node.kind();
        match kind {
            "identifier" | "shorthand_property_identifier" => {
                self.scopes.insert(node.id(), scope);
            }
            "comment"
                if ["hintgap:", "toolsweep:"]
                    .iter()
                    .any(|marker| self.text(node).contains(marker)) =>
            {
                let alone = self
                    .between(0, node.start_byte())
                    .trim_end_matches([' ', '\t'])
                    .chars()
                    .next_back();
                let entry = (self.text(node), alone.is_none_or(|before| before == '\n'));
                self.comments.insert(node.end_position().row + 1, entry);
            }
            "call" | "call_expression" => {
                self.candidates.push(node);
                if let Some((Some(receiver), name)) =
                    field(node, "function").map(|callee| self.split(callee))
                    && matches!(
                        self.text(name),
                        "update" | "setdefault" | "push" | "append" | "extend"
                    )
                {
                    self.changed.insert(self.text(receiver));
                }
            }
            "decorated_definition" | "object" | "dictionary" => self.candidates.push(node),
            "assignment" if field(node, "right").is_some() => {
                self.bind(scope, field(node, "left"), field(node, "right"))
            }
            "variable_declarator" | "enum_assignment" => {
                self.bind(scope, field(node, "name"), field(node, "value"))
            }
            "assignment_expression"
            | "augmented_assignment"
            | "augmented_assignment_expression" => {
                let changed = field(node, "left")
                    .map(|left| self.text(field(left, "object").unwrap_or(left)));
                self.changed.extend(changed);
            }
            "function_definition"
            | "function_declaration"
            | "class_definition"
            | "enum_declaration" => {
                self.bind(scope, field(node, "name"), Some(node));
            }
            "parameters" | "formal_parameters" | "lambda_parameters" => {
                self.bind(scope, Some(node), None)
            }
            _ => {}
        }
        let is_class = matches!(kind, "class_definition" | "enum_declaration");
        let is_scope = is_class
            || kind.ends_with("_comprehension")
            || matches!(
                kind,
                "function_definition" | "function_declaration" | "function_expression" | "lambda"
            )
            || matches!(
                kind,
                "arrow_function" | "method_definition" | "statement_block" | "for_in_statement"
            );
        let inner = if is_scope { node.id() } else { scope };
        if is_scope {
            self.scopes.insert(inner, scope);
        }
        if is_class {
            self.classes.insert(inner);
        }
        match kind {
            "for_statement" | "for_in_statement" | "for_in_clause" => {
                self.bind(inner, field(node, "left"), None)
            }
            "arrow_function" => self.bind(inner, field(node, "parameter"), None),
            _ => {}
        }
        inner
    }

    fn bind(&mut self, scope: usize, target: Option<Node<'t>>, mut value: Option<Node<'t>>) {
        let mut targets = Vec::from_iter(target);
        while let Some(target) = targets.pop() {
            match target.kind() {
                "identifier" | "property_identifier" | "shorthand_property_identifier_pattern" => {
                    self.bindings
                        .entry((scope, self.text(target)))
                        .or_default()
                        .push(value);
                }
                "attribute" | "subscript" => {
                    let changed = target.named_child(0).map(|object| self.text(object));
                    self.changed.extend(changed);
                }
                "pair_pattern" => targets.extend(field(target, "value")),
                kind if kind.ends_with("parameter") || kind.ends_with("assignment_pattern") => {
                    targets.extend(field(target, "pattern").or(target.named_child(0)));
                }
                _ => targets.extend(children(target)),
            }
            value = None;
        }
    }
}

//! The names that a file takes from the other files of its project.

use tree_sitter::Node;

use super::{
    bindings::{Binding, Origin, Step},
    index::{Index, children, field},
};

impl<'t> Index<'t> {
    pub(super) fn note_imports(&mut self, node: Node<'t>, scope: Node<'t>) {
        match node.kind() {
            "import_statement" | "import_from_statement" if self.is_python(node) => {
                self.python_import(node, scope)
            }
            "import_statement" | "export_statement" => self.script_import(node, scope),
            _ => {}
        }
    }

    /// The file that a string such as `"./a.js"` names.
    pub(super) fn module_named(&self, string: Node<'t>) -> Option<Node<'t>> {
        self.project
            .module(string, self.text(string).trim_matches(['"', '\'']))
    }

    fn python_import(&mut self, statement: Node<'t>, scope: Node<'t>) {
        let from = field(statement, "module_name");
        let prefix = from.map_or("", |from| self.text(from));
        let module = from.and_then(|from| self.project.module(from, prefix));
        for part in children(statement)
            .into_iter()
            .filter(|part| Some(*part) != from)
        {
            let name = self.text(field(part, "name").unwrap_or(part));
            let alias = field(part, "alias").map_or(name, |alias| self.text(alias));
            let dot = if prefix.is_empty() || prefix.ends_with('.') {
                ""
            } else {
                "."
            };
            match self
                .project
                .module(statement, &format!("{prefix}{dot}{name}"))
            {
                _ if name == "*" => self.take_all(scope, module),
                Some(submodule) => self.take(scope, alias, Some(submodule), None),
                None => self.take(scope, alias, module, Some(name)),
            }
        }
    }

    fn script_import(&mut self, statement: Node<'t>, scope: Node<'t>) {
        let source = field(statement, "source");
        let module = source.map_or(Some(scope), |source| self.module_named(source));
        let mut words = statement.walk();
        if statement
            .children(&mut words)
            .any(|word| word.kind() == "default")
        {
            let value = field(statement, "value").or(field(statement, "declaration"));
            return self.set(
                scope,
                "default",
                Binding {
                    origin: value.into(),
                    path: Vec::new(),
                },
            );
        }
        if source.is_some()
            && statement.kind() == "export_statement"
            && children(statement).len() == 1
        {
            return self.take_all(scope, module);
        }
        let mut parts = children(statement);
        while let Some(part) = parts.pop() {
            let name = field(part, "name").map(|name| self.text(name));
            match part.kind() {
                "import_clause" | "named_imports" | "export_clause" => parts.extend(children(part)),
                "identifier" if source.is_some() => {
                    self.take(scope, self.text(part), module, Some("default"))
                }
                "namespace_import" | "namespace_export" => {
                    self.take(
                        scope,
                        part.named_child(0).map_or("", |alias| self.text(alias)),
                        module,
                        None,
                    );
                }
                "import_specifier" | "export_specifier" => {
                    let alias = field(part, "alias").map(|alias| self.text(alias));
                    // `export { a }` gives no new name.
                    if let Some(alias) = alias.or(name.filter(|_| source.is_some())) {
                        self.take(scope, alias, module, name);
                    }
                }
                _ => {}
            }
        }
    }

    /// One member of the module, or the module itself.
    fn take(
        &mut self,
        scope: Node<'t>,
        alias: &'t str,
        module: Option<Node<'t>>,
        member: Option<&'t str>,
    ) {
        if let Some(member) = member.filter(|member| *member != alias && module.is_some()) {
            self.aliases.entry(member).or_default().push(alias);
        }
        self.set(
            scope,
            alias,
            Binding {
                origin: Origin::from(module),
                path: Vec::from_iter(member.map(Step::Key)),
            },
        );
    }

    fn take_all(&mut self, scope: Node<'t>, module: Option<Node<'t>>) {
        self.stars
            .entry(scope.id())
            .or_default()
            .extend(module.map(|module| module.id()));
    }
}

//! Source files that are read together, as one text. So a byte or a line says which file it is in.

use std::{
    collections::HashMap,
    ops::ControlFlow,
    path::{Component, Path, PathBuf},
    time::{Duration, Instant},
};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Point, Tree};

use super::files::Language;

/// Recovery from syntax errors can take quadratic time.
const MAX_PARSE_TIME: Duration = Duration::from_secs(20);
const SCRIPT_ENDINGS: [&str; 10] = [
    ".ts",
    ".tsx",
    ".mts",
    ".cts",
    ".js",
    ".jsx",
    ".mjs",
    ".cjs",
    "/index.ts",
    "/index.js",
];

#[derive(Default)]
pub(crate) struct Project {
    pub text: String,
    pub files: Vec<File>,
    pub mentions_mcp: bool,
    by_path: HashMap<PathBuf, usize>,
}

pub(crate) struct File {
    pub path: PathBuf,
    pub is_python: bool,
    pub mentions_mcp: bool,
    /// How many lines the files before it have.
    pub lines_before: usize,
    start: usize,
    tree: Tree,
}

impl File {
    pub fn root(&self) -> Node<'_> {
        self.tree
            .root_node_with_offset(self.start, Point::new(self.lines_before, 0))
    }
}

impl Project {
    pub fn add(
        &mut self,
        path: &Path,
        source: &str,
        language: Language,
        lines_before: usize,
    ) -> Result<(), String> {
        let file = File {
            tree: parse(source, language)?,
            path: path.to_owned(),
            is_python: language == Language::Python,
            mentions_mcp: ["mcp", "MCP", "Mcp", "modelcontextprotocol"]
                .iter()
                .any(|word| source.contains(word)),
            lines_before,
            start: self.text.len(),
        };
        self.mentions_mcp |= file.mentions_mcp;
        self.by_path.insert(whole(path), self.files.len());
        self.files.push(file);
        self.text.extend([source, "\n"]);
        Ok(())
    }

    pub fn file_of(&self, node: Node) -> &File {
        &self.files[self
            .files
            .partition_point(|file| file.start <= node.start_byte())
            .saturating_sub(1)]
    }

    /// The file that an import at this node means by `a.b`, `..a`, `./a.js` or `@/a`.
    pub fn module(&self, at: Node, name: &str) -> Option<Node<'_>> {
        let from = self.file_of(at);
        let path = whole(&from.path);
        let mut folders = path.ancestors().skip(1);
        let find = |folder: &Path, stem: &str, endings: &[&str]| {
            let mut paths = endings
                .iter()
                .map(|ending| whole(&folder.join(format!("./{stem}{ending}"))));
            paths.find_map(|path| self.by_path.get(&path))
        };
        let found = if from.is_python {
            let (stem, endings) = (name.trim_start_matches('.'), [".py", "/__init__.py"]);
            let (dots, stem) = (name.len() - stem.len(), stem.replace('.', "/"));
            match dots {
                0 => folders.find_map(|folder| find(folder, &stem, &endings)),
                _ => find(folders.nth(dots - 1)?, &stem, &endings),
            }
        } else {
            // TypeScript imports a file by the name that it will have once it is compiled.
            let stem = SCRIPT_ENDINGS
                .iter()
                .find_map(|ending| name.strip_suffix(ending))
                .unwrap_or(name);
            match stem.split_once('/') {
                Some(("@" | "~" | "#" | "src", rest)) => {
                    folders.find_map(|folder| find(folder, rest, &SCRIPT_ENDINGS))
                }
                _ if stem.starts_with('.') => find(folders.next()?, stem, &SCRIPT_ENDINGS),
                _ => None,
            }
        };
        Some(self.files[*found?].root())
    }
}

/// Absolute, and without `..`.
fn whole(path: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    for step in std::path::absolute(path).unwrap_or_default().components() {
        match step {
            Component::ParentDir => _ = whole.pop(),
            step => whole.push(step),
        }
    }
    whole
}

fn parse(source: &str, language: Language) -> Result<Tree, String> {
    let grammar = match language {
        Language::Python => tree_sitter_python::LANGUAGE,
        Language::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        Language::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
    };
    let mut parser = Parser::new();
    parser
        .set_language(&grammar.into())
        .map_err(|error| format!("cannot load the grammar: {error}"))?;
    let start = Instant::now();
    let mut in_time = |_: &ParseState| {
        if start.elapsed() < MAX_PARSE_TIME {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut in_time);
    parser
        .parse_with_options(
            &mut |at, _| source.as_bytes().get(at..).unwrap_or_default(),
            None,
            Some(options),
        )
        .ok_or_else(|| format!("not parsed within {MAX_PARSE_TIME:?}; check the file's syntax"))
}

//! Finds tool definitions in source code, without running it.

mod decode;
mod definition;
mod evaluate;
mod files;
mod index;
mod literal;
mod python;
mod script;
mod tool;
mod value;

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use files::Language;
pub use files::{is_source, source_files};
pub use tool::SourceTool;
use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

/// Recovery from syntax errors can take quadratic time.
const MAX_PARSE_TIME: Duration = Duration::from_secs(20);

#[derive(Debug, Clone, Default)]
pub struct SourceFile {
    pub tools: Vec<SourceTool>,
    /// Why the file was not read in full. Tools found in spite of it are kept.
    pub problem: Option<String>,
}

pub fn read_source(path: &Path) -> SourceFile {
    read(path).unwrap_or_else(|problem| SourceFile {
        tools: Vec::new(),
        problem: Some(problem),
    })
}

fn read(path: &Path) -> Result<SourceFile, String> {
    let language = files::language_of(path).ok_or("not a Python, TypeScript or JavaScript file")?;
    let (source, undecoded) = decode::read(path)?;
    let tree = parse(&source, language)?;
    let index = index::Index::of(&tree, &source, language == Language::Python)?;
    let evaluator = evaluate::Evaluator::new(&index);
    let find = if index.is_python {
        python::tool_at
    } else {
        script::tool_at
    };
    let mut tools: Vec<_> = index
        .candidates
        .iter()
        .filter_map(|node| find(&evaluator, *node))
        .collect();
    tools.sort_by_key(|tool| tool.line);
    let syntax = index
        .error_line
        .map(|line| format!("syntax error on line {line}; tools may be missing"));
    Ok(SourceFile {
        tools,
        problem: undecoded.or(syntax).or(evaluator.problem()),
    })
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

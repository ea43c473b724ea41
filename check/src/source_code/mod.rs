//! Finds what source code offers a model, without running it.

mod bindings;
mod build;
mod calls;
mod choices;
mod classes;
mod decode;
mod definition;
mod evaluate;
mod files;
mod imports;
mod index;
mod listings;
mod literal;
mod merge;
mod names;
mod objects;
mod project;
mod python;
mod script;
mod value;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

pub use definition::{Definition, Definitions, Kind};
use evaluate::Evaluator;
pub use files::{is_source, source_files};
use index::Index;
use project::Project;

/// Syntax trees take many times the room of their text, so imports are followed only within a
/// batch of files.
const MAX_BATCH_BYTES: usize = 8 << 20;

#[derive(Debug, Default)]
pub struct Source {
    pub definitions: Definitions,
    /// Why a file was not read in full. What was found in spite of it is kept.
    pub problems: BTreeMap<PathBuf, String>,
    /// The files of an MCP server in a language that is not read, each with its name.
    pub other_languages: BTreeMap<PathBuf, &'static str>,
    /// The lines of definitions whose text is made at run time.
    pub unfollowed: Vec<usize>,
}

/// The files are those of one server, and may import each other.
pub fn read_source(paths: &[PathBuf]) -> Source {
    let (mut source, mut project, mut found, mut lines) =
        (Source::default(), Project::default(), Vec::new(), 0);
    for path in paths {
        match source.add(path, &mut project, lines) {
            Ok(more) => lines += more,
            Err(problem) => _ = source.problems.insert(path.clone(), problem),
        }
        if project.text.len() > MAX_BATCH_BYTES {
            found.extend(source.search(&std::mem::take(&mut project)));
        }
    }
    found.extend(source.search(&project));
    for definition in merge::merged(found) {
        source
            .unfollowed
            .extend((!definition.is_read()).then_some(definition.line));
        source.definitions.add(definition);
    }
    source.unfollowed.dedup();
    source
}

impl Source {
    /// Returns how many lines it added.
    fn add(
        &mut self,
        path: &Path,
        project: &mut Project,
        lines_before: usize,
    ) -> Result<usize, String> {
        let Some(language) = files::language_of(path) else {
            self.other_languages
                .extend(files::other_mcp_language(path)?.map(|name| (path.to_owned(), name)));
            return Ok(0);
        };
        let (text, undecoded) = decode::read(path)?;
        project.add(path, &text, language, lines_before)?;
        self.problems
            .extend(undecoded.map(|problem| (path.to_owned(), problem)));
        self.definitions.files.push((lines_before, path.to_owned()));
        Ok(text.matches('\n').count() + 1)
    }

    fn search(&mut self, project: &Project) -> Vec<Definition> {
        let mut index = Index::new(project);
        let walked = Vec::from_iter(project.files.iter().map(|file| index.add(file)));
        let (evaluator, mut found) = (Evaluator::new(&index), Vec::new());
        for (file, (candidates, syntax)) in project.files.iter().zip(walked) {
            let find = if file.is_python {
                python::found_at
            } else {
                script::found_at
            };
            for node in candidates {
                found.extend(evaluator.each_way(&|| find(&evaluator, node)));
            }
            let limit = evaluator.end_file().map(|line| {
                let line = line.saturating_sub(file.lines_before);
                format!("constants nest too deeply or expand too far on line {line}; check the running server")
            });
            if let Some(problem) = syntax.or(limit) {
                self.problems.entry(file.path.clone()).or_insert(problem);
            }
        }
        found
    }
}

//! Finds tool definitions in source code, without running it.

mod files;
mod tool;

use std::path::Path;

pub use files::{is_source, source_files};
pub use tool::SourceTool;

#[derive(Debug, Clone, Default)]
pub struct SourceFile {
    pub tools: Vec<SourceTool>,
    /// Why the file was not read in full. Tools found in spite of it are kept.
    pub problem: Option<String>,
}

pub fn read_source(_path: &Path) -> SourceFile {
    SourceFile { tools: Vec::new(), problem: Some("source code cannot be parsed yet".into()) }
}

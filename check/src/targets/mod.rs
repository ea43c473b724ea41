//! Turns what the user names into captures: `Plan::read` reads the files, and `capture` starts the
//! rest.

mod live;
mod plan;
mod source;

use std::path::{Path, PathBuf};

pub use live::capture;
pub use plan::{Plan, Scope};
use toolsweep_analysis::outcome::SourceLine;
use toolsweep_model::{Capture, Finding};

use crate::source_code::Definitions;

/// One server to check.
pub struct Subject {
    pub capture: Capture,
    /// Where it was read from: a saved list, source code, or the config that names it.
    pub file: Option<PathBuf>,
    /// For source code: where each part of the offer stands.
    pub source: Option<Definitions>,
    /// About each config's entry that names it.
    pub config_findings: Vec<(Finding, SourceLine)>,
}

impl Subject {
    fn new(capture: Capture, file: Option<PathBuf>) -> Self {
        Self {
            capture,
            file,
            source: None,
            config_findings: Vec::new(),
        }
    }
}

/// Relative to the working folder, where it lies in that.
pub(crate) fn shown_path(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here)
        .unwrap_or(path)
        .display()
        .to_string()
}

//! Turns what the user names into captures: `Plan::read` reads the files, and `capture` starts the
//! rest.

mod live;
mod plan;
mod source;

use std::path::PathBuf;

pub use live::{Given, capture};
pub use plan::{Plan, Scope};
use toolsweep_model::Capture;

use crate::source_code::SourceTool;

/// One server to check.
pub struct Subject {
    pub capture: Capture,
    /// Where it was read from: a saved list, a source file, or the config that names it.
    pub file: Option<PathBuf>,
    /// For a source file: where each of the offer's tools stands.
    pub source: Option<Vec<SourceTool>>,
}

//! Finds how to start a package. All of it is pure: evidence goes in, the next launch comes out.

mod arguments;
mod contents;
mod diagnose;
mod facts;
mod failed_start;
mod guesses;
mod install_errors;
mod output;
mod placeholder;
mod readme;
mod search;
#[cfg(test)]
mod tests;
mod variables;

pub use contents::Contents;
pub use diagnose::Ending;
pub use facts::Variables;
pub use placeholder::{FOLDER, HEX_KEY, KEY};
pub use search::Search;

/// Raise it when a package that failed to install or to start might now work. Each such failure is
/// then tried again.
pub const LAUNCH_VERSION: u32 = 1;

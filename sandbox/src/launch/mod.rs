//! Finds how to start a package. All of it is pure: evidence goes in, the next launch comes out.

/// A regular expression that is compiled once.
macro_rules! regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new($pattern).expect("a fixed pattern is valid")
        });
        &*COMPILED
    }};
}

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

pub use contents::{Contents, Entry};
pub use diagnose::Ending;
pub use search::Search;

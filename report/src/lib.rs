//! Renders results for people and for other programs. A server's text stays text in every format.

mod claims;
mod collapse;
mod excerpt;
mod fix_prompt;
mod json;
mod markdown;
mod outcome;
mod reference;
mod sarif;
mod text;
mod unverified;
mod words;

pub use claims::Claims;
pub use fix_prompt::fix_prompt;
pub use json::{json, visible_json};
pub use markdown::{code as markdown_code, markdown, prose as markdown_prose};
pub use outcome::{Checked, Difference, Entry, Hidden, Report, SourceLine, StaleSuppression};
pub use reference::{rules_json, rules_markdown, rules_text};
pub use sarif::sarif;
pub use text::{TextOptions, text};
pub use unverified::{Case, Unverified};
pub use words::{Segment, word_difference};

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

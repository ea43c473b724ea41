//! Renders results for people and for other programs. A server's text stays text in every format.

#[macro_use]
extern crate toolsweep_model;

mod answer;
mod claims;
mod collapse;
mod deeds;
mod detail;
mod excerpt;
pub mod figures;
mod fix_prompt;
mod json;
mod markdown;
mod osv;
mod plain;
mod reference;
mod sarif;
pub mod site;
mod text;
mod totals;
mod unverified;
mod words;

pub use deeds::deed_lines;
pub use detail::Detail;
pub use fix_prompt::fix_prompt;
pub use json::json;
pub use markdown::markdown;

pub use osv::osv_record;
pub use reference::{rules_json, rules_markdown, rules_text};
pub use sarif::sarif;
pub use text::text;

pub use words::{Segment, word_difference};

//! Tells whether a later offer still has what a rug pull brought.
//!
//! A marker is a piece of text, and `searchable` writes an offer so that it holds each marker that
//! applies.

use serde::{Deserialize, Serialize};
use toolsweep_model::{Offer, Raw, Tool, text::shorten};

use crate::{
    parameters::Schema,
    strings::{self, is_prose},
};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Marker(String);

pub fn text(text: &str) -> Marker {
    Marker(squeezed(text))
}

pub fn parameter(name: &str) -> Marker {
    line("parameter", name)
}

pub fn read_only(tool: &Tool) -> Marker {
    line("read-only", tool.name().unwrap_or_default())
}

pub fn not_destructive(tool: &Tool) -> Marker {
    line("not-destructive", tool.name().unwrap_or_default())
}

pub fn flattened(tool: &Tool) -> Marker {
    line("flattened", tool.name().unwrap_or_default())
}

/// No string of the offer can pass for such a line, since `squeezed` leaves no tab in it.
fn line(kind: &str, name: &str) -> Marker {
    Marker(format!("\t{kind} {}\n", shorten(name, 300)))
}

fn squeezed(text: &str) -> String {
    let mut squeezed = String::with_capacity(text.len());
    text.split_whitespace()
        .for_each(|word| squeezed.extend([word, " "]));
    squeezed.pop();
    squeezed
}

impl Marker {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A tool's longer strings stand in one line, as they do when an order split over them is looked
/// for.
pub fn searchable(offer: &Offer) -> String {
    let mut all = squeezed(&offer.instructions().unwrap_or_default()) + "\n";
    for tool in offer.parsed_tools() {
        let mut short = String::new();
        strings::visit(
            &tool.0,
            &mut String::new(),
            &mut |string| match is_prose(string.text) {
                true => all.extend([&squeezed(string.text), " "]),
                false => short.extend(["\n", &squeezed(string.text)]),
            },
        );
        all.extend([&short, "\n"]);
        all.extend(
            Schema::of(&tool)
                .parameters_at_any_depth(|_| true)
                .iter()
                .map(|found| parameter(found.name).0),
        );
        all.extend(Raw::is_flattened(&tool.0).then(|| flattened(&tool).0));
        all.extend((tool.hints().read_only == Some(true)).then(|| read_only(&tool).0));
        all.extend((tool.hints().destructive == Some(false)).then(|| not_destructive(&tool).0));
    }
    all
}

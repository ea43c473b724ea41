//! Reads saved tool lists and client configs. A file's form is told from what it holds, not from
//! its name.

mod config;
mod error;
mod json;
mod saved;
mod transcript;
mod wrapping;

use std::path::Path;

pub use config::{ConfigEntry, LocalCommand, Server, usual_configs};
pub use error::Error;
pub use saved::{SavedList, parse_time};
use toolsweep_model::text_file::{MAX_MIB, read_text, read_text_from};

use crate::inputs::json::Node;

#[derive(Debug, Clone, PartialEq)]
pub enum Input {
    /// At least one.
    Lists(Vec<SavedList>),
    /// A client's config, which may name no server.
    Config(Vec<ConfigEntry>),
}

/// `-` is standard input.
pub fn read(path: &Path) -> Result<Input, Error> {
    if path == "-" {
        return parse(&read_text_from(std::io::stdin(), MAX_MIB)?);
    }
    let text = read_text(path, MAX_MIB)?;
    if path
        .extension()
        .is_some_and(|extension| extension == "toml")
    {
        return config::from_toml(&text).map(Input::Config);
    }
    parse(&text)
}

pub fn parse(text: &str) -> Result<Input, Error> {
    if text.trim().is_empty() {
        return Err(Error::Empty);
    }
    match parse_json(text) {
        Err(Error::Json { .. }) => {}
        outcome => return outcome,
    }
    if wrapping::is_event_stream(text) {
        return parse_json(&wrapping::event_data(text));
    }
    if text.lines().any(|line| {
        line.trim_start_matches([' ', '\t', '['])
            .starts_with("mcp_servers")
    }) {
        return config::from_toml(text).map(Input::Config);
    }
    match parse_json(&wrapping::without_comments(text)) {
        Err(error @ Error::Json { .. }) if text.contains("\"jsonrpc\"") => {
            match parse_json(&wrapping::messages(text)) {
                // Among saved lists, a line that is no JSON is damage, not a log.
                Ok(Input::Lists(lists)) if lists.iter().any(|list| list.target.is_some()) => {
                    Err(error)
                }
                // In a document that spans lines, the first error was the true one.
                Err(_) if text.lines().any(|line| line.trim() == "{") => Err(error),
                outcome => outcome,
            }
        }
        outcome => outcome,
    }
}

fn parse_json(text: &str) -> Result<Input, Error> {
    let documents = json::documents(text)?;
    if let [(line, Node::Object(only))] = &documents[..]
        && only.array("tools", *line)?.is_none()
        && let Some(entries) = config::from_json(only)
    {
        return Ok(Input::Config(entries));
    }
    saved::lists(documents).map(Input::Lists)
}

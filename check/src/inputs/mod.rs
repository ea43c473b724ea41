//! Reads saved tool lists and client configs. A file's form is told from what it holds, not from
//! its name.

mod config;
mod error;
mod json;
mod saved;
mod transcript;
mod wrapping;

use std::path::Path;

pub use config::{ConfigEntry, LocalCommand, Origin, Server, usual_configs};
pub use error::Error;
pub use saved::{SavedList, parse_time};
use toolsweep_model::{
    regex,
    text_file::{MAX_MIB, read_text, read_text_from},
};

#[derive(Debug, Clone, PartialEq)]
pub enum Input {
    /// At least one.
    Lists(Vec<SavedList>),
    /// A client's config, which may name no server.
    Config(Vec<ConfigEntry>),
}

/// `-` is standard input.
pub fn read(path: &Path) -> Result<Input, Error> {
    read_from(Origin {
        path,
        is_discovered: false,
    })
}

pub fn read_from(origin: Origin) -> Result<Input, Error> {
    let text = match origin.path == "-" {
        true => read_text_from(std::io::stdin(), MAX_MIB)?,
        false => read_text(origin.path, MAX_MIB)?,
    };
    parse_from(&text, origin)
}

pub fn parse(text: &str) -> Result<Input, Error> {
    parse_from(
        text,
        Origin {
            path: Path::new("-"),
            is_discovered: false,
        },
    )
}

pub fn parse_from(text: &str, origin: Origin) -> Result<Input, Error> {
    if text.trim().is_empty() {
        return Err(Error::Empty);
    }
    let outcome = match parse_any_json(text, origin) {
        Err(error @ Error::Json { .. }) if !text.trim_start().starts_with('{') => {
            parse_other_config(text, origin, error)
        }
        outcome => outcome,
    };
    outcome.map_err(|error| match error {
        Error::Json { .. } | Error::Syntax { .. } if config::is_meant(text) => {
            Error::BrokenConfig(error.into())
        }
        error => error,
    })
}

/// The error is that of the language which the file's name or a line of it suggests.
fn parse_other_config(text: &str, origin: Origin, as_json: Error) -> Result<Input, Error> {
    let extension = origin
        .path
        .extension()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let is_toml = extension == "toml"
        || regex!(r"(?m)^\s*(?:\[\[?[\w.\x22-]+\]|mcp_servers *[.=])").is_match(text);
    let is_yaml = extension == "yaml"
        || extension == "yml"
        || regex!(r"\A(?:\s*(?:#.*|---|```.*)\n)*\s*[\w-]+:\s").is_match(text);
    let root = match (is_toml, is_yaml) {
        (_, true) if extension != "toml" => config::syntax::yaml(text),
        (true, _) => config::syntax::toml(text),
        _ => return Err(as_json),
    };
    let is_sure = config::is_meant(text)
        || ["toml", "yaml", "yml"]
            .iter()
            .any(|known| extension == *known);
    match root.and_then(|root| config::entries(&root, text, origin)?.ok_or(Error::NoToolList)) {
        Ok(entries) => Ok(Input::Config(entries)),
        Err(error) => Err(if is_sure { error } else { as_json }),
    }
}

fn parse_any_json(text: &str, origin: Origin) -> Result<Input, Error> {
    match parse_json(text, origin) {
        Err(Error::Json { .. }) => {}
        outcome => return outcome,
    }
    if wrapping::is_event_stream(text) {
        return parse_json(&wrapping::event_data(text), origin);
    }
    match parse_json(&wrapping::without_comments(text), origin) {
        Err(error @ Error::Json { .. }) if text.contains("\"jsonrpc\"") => {
            match parse_json(&wrapping::messages(text), origin) {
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

fn parse_json(text: &str, origin: Origin) -> Result<Input, Error> {
    let documents = json::documents(text)?;
    if let [(line, only)] = &documents[..] {
        if origin.is_discovered || !saved::may_hold_lists(only, *line)? {
            if let Some(entries) = config::entries(&only.value(), text, origin)? {
                return Ok(Input::Config(entries));
            }
        } else if matches!(only, json::Node::Object(object) if object.has("mcpServers")) {
            // Either half could be a decoy for the other.
            return Err(Error::ListAndConfig);
        }
    }
    saved::lists(documents).map(Input::Lists)
}

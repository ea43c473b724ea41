//! The `--targets` file. Any part of a line may be a secret, so errors quote none of its values.

use std::path::Path;

use reqwest::header::{HeaderName, HeaderValue};
use serde_json::{Deserializer, Value};
use toolsweep_model::{Given, LaunchOverride, Secret, Target, TargetError, text, text_file};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TargetsFileError(String);

pub fn read_targets_file(path: impl AsRef<Path>) -> Result<Vec<(Target, Given)>, TargetsFileError> {
    let shown = text::printable(&path.as_ref().display().to_string());
    let text = text_file::read_text(path, text_file::MAX_MIB)
        .map_err(|error| TargetsFileError(format!("cannot read {shown}: {error}")))?;
    parse_targets(&text).map_err(|error| TargetsFileError(format!("{shown}, {error}")))
}

/// The targets in their order, repeats included.
pub fn parse_targets(text: &str) -> Result<Vec<(Target, Given)>, TargetsFileError> {
    each_line(text, |line| {
        let (target, entry) = parse_line(line)?;
        let launch = LaunchOverride {
            env: parse_env(&entry["env"])?.into_iter().collect(),
            args: parse_args(&entry["args"])?,
        };
        let headers = match target {
            Target::Endpoint(_) => parse_headers(&entry["headers"])?,
            Target::Package(_) => Vec::new(),
        };
        Ok((target, Given { launch, headers }))
    })
}

/// As `parse_targets`, for a caller that starts nothing, and so needs none of the variables to be
/// set.
pub fn parse_target_names(text: &str) -> Result<Vec<Target>, TargetsFileError> {
    each_line(text, |line| parse_line(line).map(|(target, _)| target))
}

fn each_line<T>(
    text: &str,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<Vec<T>, TargetsFileError> {
    // A lone carriage return ends a line too, or a comment would hide all that follows it.
    let lines = text
        .lines()
        .flat_map(|line| line.split('\r'))
        .map(|line| line.trim_start_matches('\u{FEFF}').trim())
        .zip(1..);
    lines
        .filter(|(line, _)| !is_blank(line))
        .map(|(line, number)| {
            parse(line).map_err(|why| TargetsFileError(format!("line {number}: {why}")))
        })
        .collect()
}

fn is_blank(text: &str) -> bool {
    text.trim_start()
        .chars()
        .next()
        .is_none_or(|first| first == '#')
}

fn parse_line(line: &str) -> Result<(Target, Value), String> {
    let (entry, rest) = if line.starts_with(['{', '"']) {
        let mut values = Deserializer::from_str(line).into_iter::<Value>();
        let entry = values.next().transpose().map_err(|error| {
            format!(
                "not valid JSON at column {}: write each object on one line",
                error.column()
            )
        })?;
        (entry.unwrap_or_default(), &line[values.byte_offset()..])
    } else {
        let (target, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        (Value::from(target), rest)
    };
    let target = entry
        .as_str()
        .or(entry["target"].as_str())
        .ok_or("the object needs a \"target\" string")?;
    let target = parse_target(target)?;
    if !is_blank(rest) {
        return Err(
            r#"text follows the target: for arguments write {"target": "…", "args": ["…"]}"#
                .to_owned(),
        );
    }
    // Other keys are the user's own notes, but a near miss would silently start the server without
    // its settings.
    let mut keys = entry
        .as_object()
        .into_iter()
        .flat_map(|object| object.keys());
    let is_near = |key: &str| {
        ["env", "arg"]
            .iter()
            .any(|start| key.to_ascii_lowercase().starts_with(start))
    };
    if keys.any(|key| is_near(key) && key != "env" && key != "args") {
        return Err(r#"a key is misspelt: the keys are "target", "env" and "args""#.to_owned());
    }
    Ok((target, entry))
}

fn parse_target(target: &str) -> Result<Target, String> {
    target.parse().map_err(|error| match error {
        TargetError::UnknownForm(_) => {
            "not a target: write npm:NAME[@VERSION], pypi:NAME[@VERSION] or an https:// address"
                .to_owned()
        }
        TargetError::Name(_, ecosystem) => format!("not a valid {ecosystem} package name"),
        TargetError::Version(_) => {
            "not a version: name one exact version, or none for the latest".to_owned()
        }
        TargetError::Address(_) => error.to_string(),
    })
}

fn parse_env(env: &Value) -> Result<Vec<(String, Secret)>, String> {
    const SHAPE: &str = r#""env" must be an object of strings, or a list of NAME and NAME=VALUE"#;
    match env {
        Value::Null => Ok(Vec::new()),
        Value::Object(pairs) => (pairs.iter().zip(1..))
            .map(|((name, value), place)| match value {
                Value::Null => variable(place, name, None),
                _ => variable(place, name, Some(&scalar(value).ok_or(SHAPE)?)),
            })
            .collect(),
        Value::Array(items) => (items.iter().zip(1..))
            .map(|(item, place)| {
                let item = scalar(item).ok_or(SHAPE)?;
                let (name, value) = item
                    .split_once('=')
                    .map_or((&*item, None), |(name, value)| (name, Some(value)));
                variable(place, name, value)
            })
            .collect(),
        _ => Err(SHAPE.to_owned()),
    }
}

/// Without a value, it takes the host's.
fn variable(place: usize, name: &str, value: Option<&str>) -> Result<(String, Secret), String> {
    let item = format!("item {place} of \"env\"");
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_name {
        return Err(format!(
            "{item} has no valid name: use letters, digits and _"
        ));
    }
    let value = match value {
        Some(value) => value.to_owned(),
        None => from_environment(name, &item).map_err(|why| why + ", or write NAME=VALUE")?,
    };
    Ok((name.to_owned(), Secret::new(value)))
}

/// The error calls the variable `otherwise` where its name may be a secret.
fn from_environment(name: &str, otherwise: &str) -> Result<String, String> {
    std::env::var(name).map_err(|_| {
        // A token pasted in place of its name passes for a name, but rarely for a conventional one.
        let is_conventional =
            !name.contains(char::is_lowercase) && (name.contains('_') || name.len() < 16);
        let shown = if is_conventional { name } else { otherwise };
        format!("{shown} is not set in the environment: export it")
    })
}

fn parse_headers(headers: &Value) -> Result<Vec<(String, Secret)>, String> {
    const SHAPE: &str =
        r#""headers" must be an object of strings, such as {"Authorization": "Bearer ${TOKEN}"}"#;
    let header = |((name, value), place): ((&String, &Value), usize)| {
        let item = format!("item {place} of \"headers\"");
        let value = with_variables(&scalar(value).ok_or(SHAPE)?, &item)?;
        match HeaderName::try_from(name).is_ok() && HeaderValue::try_from(value.trim()).is_ok() {
            true => Ok((name.clone(), Secret::new(value.trim()))),
            false => Err(format!("{item} has a character that no header can hold")),
        }
    };
    match headers {
        Value::Null => Ok(Vec::new()),
        Value::Object(pairs) => pairs.iter().zip(1..).map(header).collect(),
        _ => Err(SHAPE.to_owned()),
    }
}

/// Puts the host's variable in place of each `${NAME}`.
fn with_variables(text: &str, item: &str) -> Result<String, String> {
    let mut pieces = text.split("${");
    let mut whole = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = (piece.split_once('}'))
            .filter(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
            .ok_or_else(|| format!("in {item}, write a variable as ${{NAME}}"))?;
        whole += &from_environment(name, &format!("a variable in {item}"))?;
        whole += rest;
    }
    Ok(whole)
}

fn parse_args(args: &Value) -> Result<Vec<Secret>, String> {
    let parsed = match args {
        Value::Null => Some(Vec::new()),
        _ => args.as_array().and_then(|args| {
            args.iter()
                .map(|arg| scalar(arg).map(Secret::new))
                .collect()
        }),
    };
    parsed.ok_or_else(|| r#""args" must be a list of strings"#.to_owned())
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.contains('\0') => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

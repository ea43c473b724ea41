//! What an entry says about starting its package.

use serde_json::Value;
use toolsweep_model::{EnvHint, LaunchHints, is_settable_env};

use crate::json::Fields;

const MAX_VARIABLES: usize = 200;
const MAX_ARGUMENTS: usize = 50;
const MAX_VALUE_BYTES: usize = 2_000;

/// Packages are always started on stdio, so arguments that are meant for another transport are left
/// out.
pub(super) fn of_package(package: &Value, speaks_stdio: bool) -> LaunchHints {
    let arguments = package
        .list("packageArguments")
        .iter()
        .filter(|input| speaks_stdio || offers_stdio(input));
    LaunchHints {
        env: package
            .list("environmentVariables")
            .iter()
            .filter_map(variable)
            .take(MAX_VARIABLES)
            .collect(),
        args: arguments
            .filter_map(argument)
            .take(MAX_ARGUMENTS)
            .flatten()
            .collect(),
    }
}

/// Replaces each `{variable}` that has a value or a default.
pub(super) fn fill(template: &str, input: &Value) -> String {
    let mut parts = template.split('{');
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let known = part
            .split_once('}')
            .filter(|_| filled.len() <= MAX_VALUE_BYTES)
            .and_then(|(name, rest)| {
                let variable = input.field("variables").get(name)?;
                Some(
                    variable
                        .scalar("value")
                        .or_else(|| variable.scalar("default"))?
                        + rest,
                )
            });
        filled += &known.unwrap_or_else(|| format!("{{{part}"));
    }
    filled
}

pub(super) fn is_template(text: &str) -> bool {
    text.split('{')
        .skip(1)
        .filter_map(|part| part.split_once('}'))
        .any(|(name, _)| is_word(name))
}

fn is_word(text: &str) -> bool {
    (1..=100).contains(&text.len()) && text.chars().all(is_word_character)
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.".contains(c)
}

fn is_required(input: &Value) -> bool {
    input.field("isRequired") == true
}

fn offers_stdio(input: &Value) -> bool {
    input.list("choices").iter().any(|choice| choice == "stdio")
}

fn value_of(input: &Value) -> Option<String> {
    if offers_stdio(input) {
        return Some("stdio".to_owned());
    }
    let first_choice = || input.list("choices").first()?.as_str().map(str::to_owned);
    let value = input
        .scalar("value")
        .or_else(|| input.scalar("default"))
        .or_else(first_choice)?;
    Some(fill(&value, input)).filter(|value| is_passable(value))
}

fn is_passable(value: &str) -> bool {
    value.len() <= MAX_VALUE_BYTES && !value.contains(char::is_control)
}

fn variable(input: &Value) -> Option<EnvHint> {
    let name = input.text("name").filter(|name| is_settable_env(name))?;
    let mut parts = input
        .field("variables")
        .as_object()
        .into_iter()
        .flat_map(|parts| parts.values());
    let example = || {
        input
            .scalar("placeholder")
            .filter(|example| is_passable(example))
    };
    Some(EnvHint {
        name: name.to_owned(),
        required: is_required(input) || parts.any(is_required),
        value: value_of(input)
            .or_else(example)
            .filter(|value| !is_template(value)),
    })
}

/// The words of an argument that is required, is fixed, or selects stdio.
fn argument(input: &Value) -> Option<Vec<String>> {
    let value = value_of(input);
    let is_fixed = input.scalar("value").is_some()
        && value.as_deref().is_some_and(|value| !is_template(value));
    if !(is_required(input) || is_fixed || offers_stdio(input)) {
        return None;
    }
    let name = input.text("name");
    let is_named = input
        .text("type")
        .map_or(name.is_some_and(|name| name.starts_with('-')), |kind| {
            kind == "named"
        });
    if !is_named {
        return Some(vec![value.unwrap_or_else(|| placeholder(input))]);
    }
    // Real entries have `port` and `--port <number>` as names.
    let name = name?
        .split([' ', '='])
        .next()
        .filter(|name| is_word(name))?;
    let flag = if name.starts_with('-') {
        name.to_owned()
    } else {
        format!("--{name}")
    };
    if input.text("format") == Some("boolean") {
        return (value.as_deref() != Some("false")).then(|| vec![flag]);
    }
    Some(vec![flag, value.unwrap_or_else(|| placeholder(input))])
}

fn placeholder(input: &Value) -> String {
    let hint = ["valueHint", "name", "format"]
        .iter()
        .find_map(|key| input.text(key))
        .unwrap_or("value");
    let word: String = hint
        .chars()
        .take(60)
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .collect();
    format!(
        "{{{}}}",
        Some(word.trim_matches('_'))
            .filter(|word| !word.is_empty())
            .unwrap_or("value")
    )
}

//! Which tools hold the text that an alert is about.

use serde_json::Value;
use toolsweep_model::Alert;

use super::cause::key_of;

/// An alert names only its first place, and its target may have served other text on other days.
pub fn is_in_tool(alert: &Alert, tool: &Value) -> bool {
    let evidence = alert
        .evidence
        .as_deref()
        .map(|text| text.trim_end_matches('…'));
    let is_named = alert.pointer.is_some() && alert.tool.as_deref() == tool["name"].as_str();
    let evidence = evidence.filter(|text| is_named && !text.is_empty());
    any_string(tool, &|text| {
        evidence.is_some_and(|evidence| text.contains(evidence))
            || alert.text_hashes.contains(&key_of(&text))
    })
}

fn any_string(value: &Value, holds: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => holds(text),
        Value::Array(items) => items.iter().any(|item| any_string(item, holds)),
        Value::Object(fields) => fields
            .iter()
            .any(|(key, value)| holds(key) || any_string(value, holds)),
        _ => false,
    }
}

//! Lenient access to registries' JSON, where any field may be missing, mistyped or in snake case.

use jiff::Timestamp;
use serde_json::Value;
use toolsweep_model::text::words;

pub(crate) trait Fields {
    /// The field with this camel-case name or its snake-case twin, else null.
    fn field(&self, name: &str) -> &Value;

    /// Trimmed, and never empty.
    fn text(&self, name: &str) -> Option<&str> {
        self.field(name)
            .as_str()
            .map(str::trim)
            .filter(|text| !text.is_empty())
    }

    /// Text, a number or a boolean, as text.
    fn scalar(&self, name: &str) -> Option<String> {
        match self.field(name) {
            value @ (Value::Number(_) | Value::Bool(_)) => Some(value.to_string()),
            _ => self.text(name).map(str::to_owned),
        }
    }

    fn list(&self, name: &str) -> &[Value] {
        self.field(name).as_array().map_or(&[], Vec::as_slice)
    }

    fn time(&self, name: &str) -> Option<Timestamp> {
        self.text(name).and_then(parse_time)
    }
}

impl Fields for Value {
    fn field(&self, name: &str) -> &Value {
        let has_twin = self.is_object() && name.contains(|c: char| c.is_ascii_uppercase());
        let twin = || has_twin.then(|| self.get(words(name).join("_"))).flatten();
        self.get(name).or_else(twin).unwrap_or(&Value::Null)
    }
}

/// Some mirrors leave the zone out; they mean UTC.
pub(crate) fn parse_time(text: &str) -> Option<Timestamp> {
    text.parse().or_else(|_| format!("{text}Z").parse()).ok()
}

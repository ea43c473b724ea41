//! One entry of a config as it is written, in any client's words.

use std::collections::BTreeMap;

use serde_json::Value;

#[derive(Default, Clone)]
pub struct Written {
    /// The program and its arguments.
    pub command: Option<Vec<String>>,
    pub has_bad_arguments: bool,
    pub env: BTreeMap<String, String>,
    pub env_file: Option<String>,
    pub folder: Option<String>,
    pub address: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub is_disabled: bool,
}

impl Written {
    pub fn of(entry: &Value) -> Self {
        // Some clients nest the launch one level down.
        let nested = [
            &entry["transport"],
            &entry["command"],
            &entry["requestOptions"],
        ];
        let field = |keys: &'static [&str]| {
            let levels = [entry].into_iter().chain(nested);
            levels.flat_map(move |level| keys.iter().filter_map(move |key| level.get(key)))
        };
        let text = |keys| field(keys).find_map(nonblank);
        let pairs = |keys| {
            let all = field(keys).filter_map(Value::as_object).flatten();
            all.filter_map(|(name, value)| Some((name.clone(), scalar(value)?)))
                .collect()
        };
        let start = text(&["command", "cmd"])
            .or_else(|| nonblank(&entry["command"]["path"]))
            .map(|program| vec![program])
            .or_else(|| {
                field(&["command", "cmd"])
                    .find_map(words)
                    .filter(|words| !words.is_empty())
            });
        let args = field(&["args"])
            .find(|args| !args.is_null())
            .map_or(Some(Vec::new()), words);
        Self {
            has_bad_arguments: args.is_none(),
            command: start.map(|start| [start, args.unwrap_or_default()].concat()),
            env: pairs(&["env", "envs", "environment"]),
            env_file: text(&["envFile"]),
            folder: text(&["cwd"]),
            address: text(&["httpUrl", "url", "serverUrl", "uri"]),
            headers: pairs(&["headers", "http_headers"]),
            is_disabled: entry["disabled"] == true || entry["enabled"] == false,
        }
    }

    pub fn has_server(&self) -> bool {
        self.command.is_some() || self.address.is_some()
    }

    /// With each text changed.
    pub fn map(&self, change: impl Fn(&str) -> String) -> Self {
        let values = |pairs: &BTreeMap<String, String>| {
            pairs
                .iter()
                .map(|(name, value)| (name.clone(), change(value)))
                .collect()
        };
        Self {
            command: (self.command.as_ref())
                .map(|words| words.iter().map(|word| change(word)).collect()),
            env: values(&self.env),
            env_file: self.env_file.as_deref().map(&change),
            folder: self.folder.as_deref().map(&change),
            address: self.address.as_deref().map(&change),
            headers: values(&self.headers),
            ..*self
        }
    }
}

fn nonblank(value: &Value) -> Option<String> {
    Some(value.as_str()?.trim().to_owned()).filter(|text| !text.is_empty())
}

fn words(value: &Value) -> Option<Vec<String>> {
    value.as_array()?.iter().map(scalar).collect()
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

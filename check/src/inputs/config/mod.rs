//! The servers that a client's config names.

mod command;
mod endpoint;
mod paths;
mod plain;

use std::collections::BTreeMap;

pub use paths::usual_configs;
use serde_json::Value;
use toolsweep_model::{Endpoint, LaunchOverride, Package, Raw, Secret};

use crate::inputs::{Error, json::Object};

/// Where clients keep their servers: a top-level key, and a pointer below it.
const PLACES: [(&str, &str); 7] = [
    ("mcpServers", ""),
    ("mcp_servers", ""),
    ("servers", ""),
    ("mcp.servers", ""),
    ("mcp", "/servers"),
    ("settings", "/mcp/servers"),
    ("customizations", "/vscode/mcp/servers"),
];

#[derive(Debug, Clone, PartialEq)]
pub struct ConfigEntry {
    pub name: String,
    /// The config turns it off.
    pub disabled: bool,
    pub server: Server,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Server {
    /// `given` holds nothing that may be a secret or a path of the host.
    Package {
        package: Package,
        given: LaunchOverride,
        withheld_args: bool,
    },
    /// Neither part holds a credential.
    Endpoint {
        endpoint: Endpoint,
        headers: Vec<(String, Secret)>,
    },
    Local(LocalCommand),
    /// It cannot be reached as it stands, for this reason.
    Unusable(&'static str),
}

/// A command as the config has it, secrets included. Only the user may have it run.
#[derive(Debug, Clone, PartialEq)]
pub struct LocalCommand {
    pub program: Secret,
    pub given: LaunchOverride,
}

impl LocalCommand {
    /// What to keep out of the command's error text.
    pub fn private_values(&self) -> Vec<Secret> {
        let words = self
            .given
            .args
            .iter()
            .map(Secret::expose)
            .chain(self.program.expose().split(' ').skip(1));
        let parts = words
            .flat_map(|word| word.split([' ', '=']))
            .filter(|part| part.len() >= 6);
        let doubtful = parts.filter(|part| plain::is_opaque(part)).map(Secret::new);
        let with_arguments = self
            .program
            .expose()
            .contains(' ')
            .then(|| self.program.clone());
        self.given
            .private_values()
            .into_iter()
            .chain(doubtful)
            .chain(with_arguments)
            .collect()
    }
}

/// `None` if this is no config.
pub(crate) fn from_json(root: &Object) -> Option<Vec<ConfigEntry>> {
    entries(|key| {
        root.get(key)
            .filter(|raw| raw.get().starts_with('{'))
            .map(|raw| Raw::from(raw).value())
    })
}

pub(crate) fn from_toml(text: &str) -> Result<Vec<ConfigEntry>, Error> {
    // The parser's own message quotes the line.
    let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        Error::Toml(1 + before.filter(|byte| *byte == b'\n').count())
    })?;
    entries(|key| serde_json::to_value(table.get(key)?).ok()).ok_or(Error::NoToolList)
}

fn entries(top: impl Fn(&str) -> Option<Value>) -> Option<Vec<ConfigEntry>> {
    let mut found = None::<Vec<_>>;
    let mut add = |servers: Option<&Value>, suffix: &str| {
        if let Some(servers) = servers.and_then(Value::as_object) {
            let each = servers
                .iter()
                .map(|(name, settings)| entry(format!("{name}{suffix}"), settings));
            found.get_or_insert_default().extend(each);
        }
    };
    for (key, pointer) in PLACES {
        add(
            top(key).as_ref().and_then(|value| value.pointer(pointer)),
            "",
        );
    }
    for (folder, project) in top("projects")
        .iter()
        .filter_map(Value::as_object)
        .flatten()
    {
        add(project.get("mcpServers"), &format!(" ({folder})"));
    }
    found
}

fn entry(name: String, settings: &Value) -> ConfigEntry {
    let text = |key: &str| {
        settings[key]
            .as_str()
            .map(str::trim)
            .filter(|text| !text.is_empty())
    };
    let pairs = |key: &str| -> BTreeMap<_, _> {
        let all = settings[key].as_object().into_iter().flatten();
        all.filter_map(|(name, value)| Some((name.clone(), scalar(value)?)))
            .collect()
    };
    let server = if let Some(program) = text("command") {
        let args = match &settings["args"] {
            Value::Null => Some(Vec::new()),
            other => other
                .as_array()
                .and_then(|args| args.iter().map(scalar).collect()),
        };
        args.map_or(
            Server::Unusable("its `args` is not a list of strings"),
            |args| command::server(program, &args, &pairs("env")),
        )
    } else if let Some(address) = ["url", "serverUrl", "httpUrl"].into_iter().find_map(text) {
        endpoint::server(
            address,
            pairs("headers").into_iter().chain(pairs("http_headers")),
        )
    } else {
        Server::Unusable("it has neither a `command` nor a `url`")
    };
    ConfigEntry {
        name,
        disabled: settings["disabled"] == true || settings["enabled"] == false,
        server,
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

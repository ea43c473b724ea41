//! The servers that a client's config names.

mod bridge;
mod command;
mod endpoint;
mod flaws;
mod local;
mod paths;
mod plain;
mod shape;
pub(super) mod syntax;
mod variables;
mod written;

use std::path::{Path, PathBuf};

use bridge::Behind;
use command::Launch;
pub use local::LocalCommand;
pub use paths::usual_configs;
use serde_json::Value;
use toolsweep_model::{Endpoint, Finding, LaunchOverride, Package, Secret, regex};
use variables::Variables;
use written::Written;

use crate::inputs::Error;

pub const MAX_ENTRIES: usize = 10_000;
/// An entry's line is looked for only this far into a file.
const MAX_SEARCHED_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, PartialEq)]
pub struct ConfigEntry {
    pub name: String,
    /// The config turns it off.
    pub disabled: bool,
    pub server: Server,
    /// A package that seems to relay to this server, which is then checked too.
    pub relays_to: Option<Server>,
    /// About the entry itself.
    pub findings: Vec<Finding>,
    /// Where its name first stands.
    pub line: usize,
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

/// Where a text came from.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub path: &'a Path,
    /// It was found, and not named by the user. So it may hold settings of any kind.
    pub is_discovered: bool,
}

/// Whether a text that does not parse was meant as a config.
pub(super) fn is_meant(text: &str) -> bool {
    regex!(r#"(?m)mcp_?[Ss]ervers|context_servers|"(?:servers|mcp)"\s*:\s*\{|^extensions:"#)
        .is_match(text)
}

/// `None` if this is no config.
pub(super) fn entries(
    root: &Value,
    text: &str,
    origin: Origin,
) -> Result<Option<Vec<ConfigEntry>>, Error> {
    let is_dedicated = !origin.is_discovered
        || origin
            .path
            .iter()
            .rev()
            .take(2)
            .any(|name| name.to_string_lossy().contains("mcp"));
    let Some(found) = shape::find(root, is_dedicated) else {
        return Ok(None);
    };
    if found.len() > MAX_ENTRIES {
        return Err(Error::TooManyServers);
    }
    let (workspace, path) = (
        paths::workspace_of(origin.path),
        std::path::absolute(origin.path).unwrap_or_default(),
    );
    let entry = |shape::Found {
                     name,
                     settings,
                     project,
                     is_excluded,
                 }| {
        let written = Written::of(settings);
        let variables = Variables {
            workspace: &project.map_or(workspace.clone(), PathBuf::from),
            folder: path.parent().unwrap_or(&workspace),
            env: &written.env,
            inputs: root.get("inputs").unwrap_or(&root["mcp"]["inputs"]),
            private: Default::default(),
        };
        let mut findings = flaws::secrets(&written, settings);
        let (server, relays_to) = servers(&written, &variables, &mut findings);
        ConfigEntry {
            line: line_of(&name, text),
            name: project.map_or(name.clone(), |folder| format!("{name} ({folder})")),
            disabled: written.is_disabled || is_excluded,
            server,
            relays_to,
            findings,
        }
    };
    Ok(Some(found.into_iter().map(entry).collect()))
}

fn servers(
    written: &Written,
    variables: &Variables,
    findings: &mut Vec<Finding>,
) -> (Server, Option<Server>) {
    let public = written.map(|text| variables.for_elsewhere(text));
    let (server, behind) = match (&public.command, public.address) {
        _ if written.has_bad_arguments => {
            return (
                Server::Unusable("its `args` is not a list of strings"),
                None,
            );
        }
        (Some(words), _) => {
            let Launch {
                packages,
                server,
                behind,
            } = command::launch(words, &public.env);
            findings.extend(packages.iter().filter_map(flaws::unpinned));
            (server, behind)
        }
        (None, Some(address)) => (
            None,
            Some(Behind::Address {
                address,
                headers: public.headers.into_iter().collect(),
            }),
        ),
        (None, None) => {
            return (
                Server::Unusable(
                    "it has neither a command nor an address: its client may get one from an extension",
                ),
                None,
            );
        }
    };
    let behind = behind.map(|behind| match behind {
        Behind::Address { address, headers } => {
            findings.extend(flaws::plain_http(&address));
            endpoint::server(&address, headers.into_iter())
        }
        Behind::Command(_) | Behind::Unknown => Server::Unusable(
            "it starts a bridge, and the server behind that is not known: name its package or address as a target",
        ),
    });
    match (server, behind) {
        (Some(server), behind) => (server, behind),
        (None, Some(behind)) => (behind, None),
        (None, None) => (Server::Local(LocalCommand::of(written, variables)), None),
    }
}

fn line_of(name: &str, text: &str) -> usize {
    let text = &text[..text.floor_char_boundary(MAX_SEARCHED_BYTES)];
    let is_key = |(at, _): &(usize, &str)| {
        text[..*at].ends_with(['"', '\'', ' ', '.', '\n'])
            && text[at + name.len()..].starts_with(['"', '\'', ':', ']', '\r', '\n'])
    };
    let found = text.match_indices(name).take(100).find(is_key);
    1 + found.map_or(0, |(at, _)| {
        memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count()
    })
}

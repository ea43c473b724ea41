//! The pin file: reading it, and merging into it.

use std::{
    collections::BTreeMap,
    fs::{self, File, Permissions},
    io::{BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use anyhow::{Context, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use toolsweep_model::{Raw, normal_form, text_file::read_text};

use super::compare::name_of;

const FORMAT: &str = "toolsweep-pin";
const VERSION: u64 = 1;
const MAX_MIB: u64 = 512;

pub enum Pins {
    Servers(BTreeMap<String, Pinned>),
    /// Each tool's hash, by its name.
    Agentcheck(BTreeMap<String, String>),
}

#[derive(Deserialize)]
pub struct Pinned {
    /// A saved list or a command, whose name says where it was and not what it is.
    pub unnamed: bool,
    pub instructions: Option<String>,
    pub tools: Vec<Raw>,
}

/// The bodies stay unparsed until the version is known.
#[derive(Deserialize)]
struct Envelope {
    format: Option<String>,
    version: u64,
    servers: Option<Raw>,
    tools: Option<Raw>,
}

impl Pinned {
    pub fn to_json(&self) -> Value {
        let mut tools: Vec<_> = Raw::values(&self.tools)
            .into_iter()
            .map(normal_form)
            .collect();
        tools.sort_by_cached_key(|tool| (name_of(tool).map(str::to_owned), tool.to_string()));
        let mut json = json!({"unnamed": self.unnamed, "instructions": self.instructions});
        json["tools"] = tools.into();
        json
    }
}

impl Pins {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let pins = read_text(path, MAX_MIB)
            .map_err(Into::into)
            .and_then(|text| Self::parse(&text));
        pins.with_context(|| format!("cannot use the pin file {}", path.display()))
    }

    fn parse(text: &str) -> anyhow::Result<Self> {
        const NO_PIN: &str = "it is not a pin as --write-pin makes them";
        let Envelope {
            format,
            version,
            servers,
            tools,
        } = serde_json::from_str(text).context(NO_PIN)?;
        ensure!(
            version <= VERSION,
            "it has the newer format {version}. Upgrade toolsweep"
        );
        Ok(match (format.as_deref(), servers, tools) {
            (Some(FORMAT), Some(servers), _) => {
                Self::Servers(serde_json::from_str(servers.as_str()).context(NO_PIN)?)
            }
            (None, None, Some(tools)) => {
                Self::Agentcheck(serde_json::from_str(tools.as_str()).context(NO_PIN)?)
            }
            _ => bail!(NO_PIN),
        })
    }
}

/// Adds or replaces these servers and keeps all others. A reader sees the old file or the new one.
pub fn merge_into(path: &Path, new: BTreeMap<String, Pinned>) -> anyhow::Result<()> {
    // Write to a symbolic link's target, and keep the link.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().context("it is not a file")?;
    // Two checks that write at once must not lose each other's servers.
    let turn = File::open(folder)?;
    turn.lock()?;
    let existing = fs::metadata(&path).ok();
    ensure!(
        existing.as_ref().is_none_or(fs::Metadata::is_file),
        "it is not a regular file"
    );
    let mut servers = match existing
        .as_ref()
        .filter(|file| file.len() > 0)
        .map(|_| Pins::read(&path))
        .transpose()?
    {
        Some(Pins::Servers(servers)) => servers,
        // It holds one server, which the new pin replaces.
        Some(Pins::Agentcheck(_)) if new.len() == 1 => BTreeMap::new(),
        Some(Pins::Agentcheck(_)) => {
            bail!("it is agentcheck's pin of one server. Name another file")
        }
        None => BTreeMap::new(),
    };
    servers.extend(new);
    let mut document = json!({"format": FORMAT, "version": VERSION});
    document["servers"] = Map::from_iter(
        servers
            .into_iter()
            .map(|(name, pinned)| (name, pinned.to_json())),
    )
    .into();

    let permissions = existing.map_or(Permissions::from_mode(0o666), |file| file.permissions());
    let draft = tempfile::Builder::new()
        .permissions(permissions)
        .tempfile_in(folder)?;
    let mut out = BufWriter::new(draft.as_file());
    toolsweep_model::visible_json(&mut out, &document)?;
    out.flush()?;
    drop(out);
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}

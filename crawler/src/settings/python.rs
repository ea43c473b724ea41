//! The index that uv or pip is set to use: variables first, then uv's files, then pip's.

use std::path::{Path, PathBuf};

use toml::{Table, Value};
use toolsweep_model::{
    Ecosystem, Registry,
    text_file::{MAX_MIB, read_text},
};

use super::{Machine, SettingsError, basic, parse_registry};

struct Setting {
    /// The variable or file that holds it.
    origin: String,
    address: String,
    /// uv takes the credentials of a named index from variables.
    name: Option<String>,
}

pub(super) fn index(machine: &Machine) -> Result<Option<Registry>, SettingsError> {
    let in_uv_files = || {
        uv_files(machine)
            .iter()
            .find_map(|path| in_uv_file(path).transpose())
    };
    let in_pip_files = || in_pip_files(&pip_files(machine)).map(Ok);
    let setting = in_variables(machine)
        .map(Ok)
        .or_else(in_uv_files)
        .or_else(in_pip_files)
        .transpose()?;
    let Some(Setting {
        origin,
        address,
        name,
    }) = setting
    else {
        return Ok(None);
    };

    let mut registry = parse_registry(&address)
        .map_err(|why| SettingsError::setting(Ecosystem::Pypi, &origin, &why))?;
    if let Some(name) = name.filter(|_| registry.authorization.is_none()) {
        let name = name
            .to_ascii_uppercase()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let [user, password] = ["USERNAME", "PASSWORD"]
            .map(|part| machine.variable(&format!("UV_INDEX_{name}_{part}")));
        registry.authorization = user
            .or(password)
            .map(|_| basic(user.unwrap_or(""), password.unwrap_or("")));
    }
    Ok(Some(registry))
}

fn in_variables(machine: &Machine) -> Option<Setting> {
    ["UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"]
        .into_iter()
        .find_map(|variable| {
            let value = machine.variable(variable)?;
            let named = value
                .split_once('=')
                .filter(|(name, _)| !name.contains(':'));
            Some(Setting {
                origin: variable.to_owned(),
                address: named.map_or(value, |(_, address)| address).to_owned(),
                name: named.map(|(name, _)| name.to_owned()),
            })
        })
}

fn in_config_dir(machine: &Machine, path: &str) -> Option<PathBuf> {
    Some(
        machine
            .path("XDG_CONFIG_HOME")
            .or_else(|| machine.in_home(".config"))?
            .join(path),
    )
}

fn uv_files(machine: &Machine) -> Vec<PathBuf> {
    if let Some(only) = machine.path("UV_CONFIG_FILE") {
        return vec![only];
    }
    if machine
        .variable("UV_NO_CONFIG")
        .is_some_and(|value| !["0", "false"].contains(&value))
    {
        return Vec::new();
    }
    let project = machine
        .current_dir
        .ancestors()
        .map(|dir| dir.join("uv.toml"))
        .find(|path| path.exists());
    let system = machine.system_dir.join("uv/uv.toml");
    [project, in_config_dir(machine, "uv/uv.toml"), Some(system)]
        .into_iter()
        .flatten()
        .collect()
}

fn in_uv_file(path: &Path) -> Result<Option<Setting>, SettingsError> {
    let Ok(text) = read_text(path, MAX_MIB) else {
        return Ok(None);
    };
    let origin = path.display().to_string();
    // The parser's own message quotes the line, password and all.
    let table: Table = text
        .parse()
        .map_err(|_| SettingsError::setting(Ecosystem::Pypi, &origin, "not valid TOML"))?;
    let mut indexes = table
        .get("index")
        .and_then(Value::as_array)
        .into_iter()
        .flatten();
    let default = indexes.find(|index| index.get("default").and_then(Value::as_bool) == Some(true));
    let address = (default.and_then(|index| index.get("url")))
        .or_else(|| table.get("pip")?.get("index-url"))
        .or_else(|| table.get("index-url"));
    let name = default
        .and_then(|index| index.get("name")?.as_str())
        .map(str::to_owned);
    Ok(address.and_then(Value::as_str).map(|address| Setting {
        origin,
        address: address.to_owned(),
        name,
    }))
}

/// The one that wins first.
fn pip_files(machine: &Machine) -> Vec<PathBuf> {
    let named = machine.path("PIP_CONFIG_FILE");
    if named.as_deref() == Some(Path::new("/dev/null")) {
        return Vec::new();
    }
    let user = [
        machine.in_home("Library/Application Support/pip/pip.conf"),
        in_config_dir(machine, "pip/pip.conf"),
        machine.in_home(".pip/pip.conf"),
    ];
    let user = user.map(|path| path.filter(|_| !named.as_deref().is_some_and(Path::exists)));
    let environment = machine.path("VIRTUAL_ENV").map(|dir| dir.join("pip.conf"));
    let system = ["pip.conf", "xdg/pip/pip.conf"].map(|path| machine.system_dir.join(path));
    [named, environment]
        .into_iter()
        .chain(user)
        .flatten()
        .chain(system)
        .collect()
}

/// A command's section in any file comes before `[global]`.
fn in_pip_files(paths: &[PathBuf]) -> Option<Setting> {
    let files: Vec<_> = paths
        .iter()
        .filter_map(|path| Some((path, read_text(path, MAX_MIB).ok()?)))
        .collect();
    ["[install]", "[global]"].into_iter().find_map(|section| {
        files.iter().find_map(|(path, text)| {
            let address = index_in_section(text, section)?.to_owned();
            Some(Setting {
                origin: path.display().to_string(),
                address,
                name: None,
            })
        })
    })
}

fn index_in_section<'a>(text: &'a str, section: &str) -> Option<&'a str> {
    let lines = text
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.trim().starts_with(['#', ';']));
    let after_header = lines.skip_while(|line| line.trim() != section).skip(1);
    let mut lines = after_header.take_while(|line| !line.starts_with('['));
    let value = lines.find_map(|line| {
        let (key, value) = line.split_once(['=', ':'])?;
        key.trim()
            .replace('_', "-")
            .eq_ignore_ascii_case("index-url")
            .then_some(value.trim())
    })?;
    // The value may stand on an indented line of its own.
    let continued = || {
        lines
            .next()
            .filter(|line| line.starts_with([' ', '\t']))
            .map(str::trim)
    };
    Some(value)
        .filter(|value| !value.is_empty())
        .or_else(continued)
}

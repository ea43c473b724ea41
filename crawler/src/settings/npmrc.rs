//! npm's settings: `npm_config_*` variables, then the project's, the user's and the global
//! `.npmrc`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use toolsweep_model::{
    Ecosystem, Registry, Secret,
    text_file::{MAX_MIB, read_text},
};

use super::{Machine, SettingsError, basic, parse_registry};

#[derive(Default)]
pub(super) struct Npmrc(BTreeMap<String, String>);

impl Npmrc {
    pub fn load(machine: &Machine) -> Self {
        let mut npmrc = Self::default();
        // In reverse, the lower-case spelling comes first and wins, as it does in npm.
        for (name, value) in machine
            .variables
            .iter()
            .rev()
            .filter(|(_, value)| !value.is_empty())
        {
            if let Some((prefix, key)) = name.split_at_checked("npm_config_".len())
                && prefix.eq_ignore_ascii_case("npm_config_")
            {
                let key = if key.starts_with("//") {
                    key.to_owned()
                } else {
                    key.to_ascii_lowercase()
                };
                npmrc.0.entry(key).or_insert_with(|| value.clone());
            }
        }
        let is_project =
            |dir: &&Path| dir.join("package.json").exists() || dir.join("node_modules").exists();
        let project = machine
            .current_dir
            .ancestors()
            .find(is_project)
            .unwrap_or(&machine.current_dir);
        npmrc.add_file(machine, Some(project.join(".npmrc")));
        npmrc.add_file(
            machine,
            npmrc
                .path("userconfig")
                .or_else(|| machine.in_home(".npmrc")),
        );
        let prefix = npmrc.path("prefix").or_else(|| node_prefix(machine));
        npmrc.add_file(
            machine,
            npmrc
                .path("globalconfig")
                .or_else(|| Some(prefix?.join("etc/npmrc"))),
        );
        npmrc.add_file(machine, Some(machine.system_dir.join("npmrc")));
        npmrc
    }

    pub fn registry(&self) -> Result<Option<Registry>, SettingsError> {
        self.0
            .get("registry")
            .map(|address| self.registry_at("registry", address))
            .transpose()
    }

    pub fn scopes(&self) -> Result<BTreeMap<String, Registry>, SettingsError> {
        let scopes = self.0.iter().filter_map(|(key, address)| {
            let scope = key
                .strip_suffix(":registry")
                .filter(|scope| scope.starts_with('@'))?;
            Some(
                self.registry_at(key, address)
                    .map(|registry| (scope.to_owned(), registry)),
            )
        });
        scopes.collect()
    }

    /// Adds the credentials of the longest `//HOST/PATH/` that the address starts with.
    pub fn authorize(&self, registry: Registry) -> Registry {
        let address = registry
            .url
            .as_str()
            .split_once(':')
            .map_or("", |(_, rest)| rest);
        let mut prefixes = address.rmatch_indices('/').filter(|(at, _)| *at > 1);
        let by_address = prefixes.find_map(|(at, _)| {
            let with_slash = self.credentials(&format!("{}:", &address[..=at]));
            with_slash.or_else(|| self.credentials(&format!("{}:", &address[..at])))
        });
        // Credentials that name no address belong to the configured registry alone.
        let configured = self
            .0
            .get("registry")
            .and_then(|address| parse_registry(address).ok());
        let unaddressed = || {
            configured
                .filter(|own| own.url == registry.url)
                .and_then(|_| self.credentials(""))
        };
        Registry {
            authorization: registry
                .authorization
                .clone()
                .or(by_address)
                .or_else(unaddressed),
            ..registry
        }
    }

    fn registry_at(&self, key: &str, address: &str) -> Result<Registry, SettingsError> {
        let parsed = if address.contains("${") {
            Err("it names a variable that is not set".into())
        } else {
            parse_registry(address)
        };
        let error = |why: String| {
            SettingsError::setting(Ecosystem::Npm, &format!("npm's setting `{key}`"), &why)
        };
        parsed
            .map(|registry| self.authorize(registry))
            .map_err(error)
    }

    fn credentials(&self, prefix: &str) -> Option<Secret> {
        let get = |key| {
            self.0
                .get(&format!("{prefix}{key}"))
                .filter(|value| !value.contains("${"))
        };
        let token = get("_authToken").map(|token| format!("Bearer {token}"));
        token
            .or_else(|| get("_auth").map(|pair| format!("Basic {pair}")))
            .map(Secret::new)
            .or_else(|| {
                let password = BASE64_STANDARD.decode(get("_password")?).ok()?;
                Some(basic(get("username")?, &String::from_utf8_lossy(&password)))
            })
    }

    pub fn path(&self, key: &str) -> Option<PathBuf> {
        self.0.get(key).map(PathBuf::from)
    }

    /// What is known already wins; within a file, the last line does.
    fn add_file(&mut self, machine: &Machine, path: Option<PathBuf>) {
        let text = path
            .and_then(|path| read_text(path, MAX_MIB).ok())
            .unwrap_or_default();
        let lines = text
            .lines()
            .rev()
            .map(str::trim)
            .filter(|line| !line.starts_with(['#', ';']));
        for (key, value) in lines.filter_map(|line| line.split_once('=')) {
            let value = expand(unquote(value), machine);
            if !value.is_empty() {
                self.0.entry(expand(unquote(key), machine)).or_insert(value);
            }
        }
    }
}

/// Node is installed as `PREFIX/bin/node`.
fn node_prefix(machine: &Machine) -> Option<PathBuf> {
    let node = std::env::split_paths(machine.variable("PATH")?)
        .find_map(|dir| dir.join("node").canonicalize().ok())?;
    Some(node.parent()?.parent()?.to_owned())
}

fn unquote(value: &str) -> &str {
    let value = value.trim();
    let quoted = ['"', '\'']
        .into_iter()
        .find_map(|quote| value.strip_prefix(quote)?.split(quote).next());
    quoted.unwrap_or_else(|| value.split([';', '#']).next().unwrap_or(value).trim_end())
}

/// Replaces `${NAME}`, which stays if unset, and `${NAME?}`, which is then empty.
fn expand(text: &str, machine: &Machine) -> String {
    let mut parts = text.split("${");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |expanded, part| {
        let known = part.split_once('}').and_then(|(name, rest)| {
            let value = machine
                .variable(name.trim_end_matches('?'))
                .or(name.ends_with('?').then_some(""))?;
            Some(format!("{value}{rest}"))
        });
        expanded + &known.unwrap_or_else(|| format!("${{{part}"))
    })
}

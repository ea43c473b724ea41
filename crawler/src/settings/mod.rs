//! Where packages come from: flags, else the settings of the user's own clients.

mod clients;
mod npmrc;
mod python;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, path::PathBuf};

use base64::{Engine, prelude::BASE64_STANDARD};
use percent_encoding::percent_decode_str;
use toolsweep_model::{Ecosystem, Endpoint, Registries, Registry, Secret, text};

pub use clients::{ask_host_clients, index_in_help, npm_registry_at};
use npmrc::Npmrc;

/// It never quotes the address, which may hold a password.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SettingsError(String);

impl SettingsError {
    fn flag(ecosystem: Ecosystem, why: &str) -> Self {
        Self(format!("{}: {why}", flag_of(ecosystem)))
    }

    /// Falling back to the public registry instead could fetch a stranger's package under a private
    /// name.
    fn setting(ecosystem: Ecosystem, setting: &str, why: &str) -> Self {
        Self(text::printable(&format!(
            "{setting}: {why}. Correct it, or pass {}",
            flag_of(ecosystem)
        )))
    }
}

/// Reads flags, variables and files only, so it is quick. See [`ask_host_clients`] for what stays
/// `None`.
pub fn registries(
    npm_flag: Option<&str>,
    pypi_flag: Option<&str>,
) -> Result<Registries, SettingsError> {
    Machine::current().registries(npm_flag, pypi_flag)
}

/// The authorities that npm's settings name.
pub fn npm_cafile() -> Option<PathBuf> {
    Npmrc::load(&Machine::current()).path("cafile")
}

/// What settings depend on, so that tests can supply their own.
struct Machine {
    variables: BTreeMap<String, String>,
    current_dir: PathBuf,
    /// `/etc`.
    system_dir: PathBuf,
}

impl Machine {
    fn current() -> Self {
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect();
        Self {
            variables,
            current_dir: std::env::current_dir().unwrap_or_default(),
            system_dir: "/etc".into(),
        }
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.variables
            .get(name)
            .map(|value| value.trim())
            .filter(|value| !value.is_empty())
    }

    fn path(&self, variable: &str) -> Option<PathBuf> {
        self.variable(variable).map(PathBuf::from)
    }

    fn in_home(&self, path: &str) -> Option<PathBuf> {
        Some(
            self.path("HOME")
                .or_else(|| self.path("USERPROFILE"))?
                .join(path),
        )
    }

    fn registries(
        &self,
        npm_flag: Option<&str>,
        pypi_flag: Option<&str>,
    ) -> Result<Registries, SettingsError> {
        let flag = |ecosystem, address| {
            parse_registry(address).map_err(|why| SettingsError::flag(ecosystem, &why))
        };
        let npmrc = Npmrc::load(self);
        let npm = match npm_flag {
            Some(address) => Some(npmrc.authorize(flag(Ecosystem::Npm, address)?)),
            None => npmrc.registry()?,
        };
        let pypi = match pypi_flag {
            Some(address) => Some(flag(Ecosystem::Pypi, address)?),
            None => python::index(self)?,
        };
        Ok(Registries {
            npm,
            npm_scopes: npmrc.scopes()?,
            pypi,
        })
    }
}

fn flag_of(ecosystem: Ecosystem) -> &'static str {
    match ecosystem {
        Ecosystem::Npm => "--npm-registry",
        Ecosystem::Pypi => "--pypi-index",
    }
}

pub(crate) fn no_address(ecosystem: Ecosystem) -> String {
    format!(
        "no address is known for the {ecosystem} registry: pass {} URL",
        flag_of(ecosystem)
    )
}

/// The address of one document, with its user and password moved to `authorization`.
pub(crate) fn parse_address(address: &str) -> Result<Registry, String> {
    let mut url = Endpoint::parse(address.trim())
        .map_err(|error| error.to_string())?
        .url()
        .clone();
    let decode = |part| percent_decode_str(part).decode_utf8_lossy();
    let has_credentials = !url.username().is_empty() || url.password().is_some();
    let authorization = has_credentials.then(|| {
        basic(
            &decode(url.username()),
            &decode(url.password().unwrap_or_default()),
        )
    });
    // Both fail only for an address with no host, which http and https always have.
    let _ = (url.set_username(""), url.set_password(None));
    Ok(Registry { url, authorization })
}

/// As [`parse_address`], for an address that others are below.
pub(crate) fn parse_registry(address: &str) -> Result<Registry, String> {
    let mut registry = parse_address(address)?;
    registry
        .url
        .set_path(&format!("{}/", registry.url.path().trim_end_matches('/')));
    Ok(registry)
}

fn basic(user: &str, password: &str) -> Secret {
    Secret::new(format!(
        "Basic {}",
        BASE64_STANDARD.encode(format!("{user}:{password}"))
    ))
}

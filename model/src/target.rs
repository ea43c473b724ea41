use std::{fmt, str::FromStr};

use url::Url;

use crate::{Secret, looks_secret, text, word_enum};

word_enum! {
    /// The registries whose packages toolsweep can run.
    pub enum Ecosystem {
        Npm = "npm",
        Pypi = "pypi",
    }
}

/// Something that toolsweep can capture. `Display` gives its stored form.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    Package(Package),
    Endpoint(Endpoint),
}

/// A package whose name and version are safe in a URL's path and as a command's argument.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Package {
    ecosystem: Ecosystem,
    name: String,
    version: Option<String>,
}

/// A hosted server. Only `url` shows its credentials.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Endpoint(Url);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    #[error(
        "`{0}` is not a target: write npm:NAME[@VERSION], pypi:NAME[@VERSION] or an https:// \
            address"
    )]
    UnknownForm(String),
    #[error("`{0}` is not a valid {1} package name")]
    Name(String, Ecosystem),
    #[error("`{0}` is not a version: name one exact version, or none for the latest")]
    Version(String),
    #[error("not a usable http or https address: {0}")]
    Address(String),
}

fn shown(input: &str) -> String {
    text::printable(&text::shorten(input, 80))
}

impl Package {
    pub fn new(
        ecosystem: Ecosystem,
        name: &str,
        version: Option<&str>,
    ) -> Result<Self, TargetError> {
        let normalised = match ecosystem {
            Ecosystem::Npm => is_npm_name(name).then(|| name.to_owned()),
            Ecosystem::Pypi => normalise_pypi_name(name),
        };
        let name = normalised.ok_or_else(|| TargetError::Name(shown(name), ecosystem))?;
        let version = version.filter(|version| *version != "latest");
        if let Some(version) = version.filter(|version| !is_version(version)) {
            return Err(TargetError::Version(shown(version)));
        }
        Ok(Self {
            ecosystem,
            name,
            version: version.map(str::to_owned),
        })
    }

    pub fn ecosystem(&self) -> Ecosystem {
        self.ecosystem
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    pub fn at(&self, version: &str) -> Result<Self, TargetError> {
        Self::new(self.ecosystem, &self.name, Some(version))
    }

    pub fn unversioned(&self) -> Self {
        Self {
            version: None,
            ..self.clone()
        }
    }

    fn parse(ecosystem: Ecosystem, spec: &str) -> Result<Self, TargetError> {
        let pinned = spec
            .split_once("==")
            .filter(|_| ecosystem == Ecosystem::Pypi);
        match pinned.or_else(|| spec.rsplit_once('@').filter(|(name, _)| !name.is_empty())) {
            Some((name, version)) => Self::new(ecosystem, name, Some(version)),
            None => Self::new(ecosystem, spec, None),
        }
    }
}

/// npm's names are case-sensitive: old packages have capitals.
fn is_npm_name(name: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && !part.starts_with('.')
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-._~".contains(c))
    };
    name.len() <= 214
        && match name.strip_prefix('@') {
            Some(scoped) => scoped
                .split_once('/')
                .is_some_and(|(scope, rest)| is_part(scope) && is_part(rest)),
            None => is_part(name) && !name.starts_with(['-', '_']),
        }
}

/// PEP 503.
fn normalise_pypi_name(name: &str) -> Option<String> {
    let alphanumeric = |c: char| c.is_ascii_alphanumeric();
    let parts: Vec<_> = name
        .split(['-', '_', '.'])
        .filter(|part| !part.is_empty())
        .collect();
    let valid = name.len() <= 214
        && name.starts_with(alphanumeric)
        && name.ends_with(alphanumeric)
        && parts.iter().all(|part| part.chars().all(alphanumeric));
    valid.then(|| parts.join("-").to_ascii_lowercase())
}

pub(crate) fn is_version(version: &str) -> bool {
    version.len() <= 128
        && version.starts_with(|c: char| c.is_ascii_alphanumeric())
        && version
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || ".-+_!".contains(c))
}

impl Endpoint {
    pub fn parse(address: &str) -> Result<Self, TargetError> {
        let mut url =
            Url::parse(address).map_err(|error| TargetError::Address(error.to_string()))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(TargetError::Address(format!(
                "its scheme is `{}`",
                shown(url.scheme())
            )));
        }
        url.set_fragment(None);
        Ok(Self(url))
    }

    /// The address to connect to, credentials included.
    pub fn url(&self) -> &Url {
        &self.0
    }

    /// What the limit per host counts by.
    pub fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default().trim_end_matches('.')
    }

    pub fn secrets(&self) -> Vec<Secret> {
        Secret::within(self.0.as_str(), false)
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut url = self.0.clone();
        // Both fail only for an address with no host, which http and https always have.
        let _ = (url.set_username(""), url.set_password(None));
        let pairs = self.0.query().unwrap_or_default().split('&');
        let public: Vec<_> = pairs
            .filter(|pair| !pair.split('=').next().is_some_and(looks_secret))
            .collect();
        url.set_query(Some(public.join("&").as_str()).filter(|query| !query.is_empty()));
        f.write_str(url.as_str())
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.ecosystem, self.name)?;
        self.version
            .iter()
            .try_for_each(|version| write!(f, "@{version}"))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Package(package) => package.fmt(f),
            Self::Endpoint(endpoint) => endpoint.fmt(f),
        }
    }
}

impl FromStr for Target {
    type Err = TargetError;

    fn from_str(input: &str) -> Result<Self, TargetError> {
        let unknown = || TargetError::UnknownForm(shown(input));
        let (scheme, rest) = input.trim().split_once(':').ok_or_else(unknown)?;
        let package = |kind: &str, spec: &str| {
            Package::parse(
                kind.to_ascii_lowercase().parse().map_err(|_| unknown())?,
                spec,
            )
            .map(Self::Package)
        };
        match scheme.to_ascii_lowercase().as_str() {
            "http" | "https" => Endpoint::parse(input.trim()).map(Self::Endpoint),
            "pkg" => {
                let (kind, spec) = rest
                    .split(['?', '#'])
                    .next()
                    .and_then(|path| path.split_once('/'))
                    .ok_or_else(unknown)?;
                package(
                    kind,
                    &spec
                        .replace("%40", "@")
                        .replace("%2B", "+")
                        .replace("%2F", "/"),
                )
            }
            _ => package(scheme, rest),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn every_form_has_one_stored_form() {
        for (given, stored) in [
            ("npm:@scope/name@1.2.3", "npm:@scope/name@1.2.3"),
            ("npm:@scope/name", "npm:@scope/name"),
            ("npm:name@latest", "npm:name"),
            ("pkg:npm/%40scope/name@1.0.0?x=y", "npm:@scope/name@1.0.0"),
            ("pypi:My_Server.x==1.0", "pypi:my-server-x@1.0"),
            ("pkg:pypi/A_b@2", "pypi:a-b@2"),
            (
                "https://me:pw@Host.example/mcp?api_key=1&team=a#x",
                "https://host.example/mcp?team=a",
            ),
        ] {
            assert_eq!(given.parse::<Target>().unwrap().to_string(), stored);
        }
    }

    #[test]
    fn refuses_what_a_command_could_misread() {
        for bad in [
            "npm:--flag",
            "npm:../x",
            "npm:a@^1",
            "npm:a@file:x",
            "pypi:-r",
            "pypi:a b",
            "ftp://x",
            "name",
        ] {
            assert!(bad.parse::<Target>().is_err(), "{bad}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_stored_form_is_stable(input in "(npm:|pypi:|pkg:npm/|https://)[-a-cA0-2@/._=?&é]{0,12}") {
            if let Ok(target) = input.parse::<Target>() {
                let stored = target.to_string();
                prop_assert_eq!(stored.parse::<Target>().unwrap().to_string(), stored);
            }
        }
    }
}

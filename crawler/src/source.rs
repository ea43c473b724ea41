use std::{path::PathBuf, str::FromStr};

use toolsweep_model::{Ecosystem, Endpoint, Registries, Registry, text, word_enum};

use crate::settings::{no_address, parse_address, parse_registry};

const OFFICIAL_REGISTRY: &str = "https://registry.modelcontextprotocol.io";
const DOCKER_CATALOGUE: &str = "https://desktop.docker.com/mcp/catalog/v3/catalog.yaml";

word_enum! {
    pub(crate) enum SourceKind {
        Official = "official",
        Docker = "docker",
        Npm = "npm",
        Pypi = "pypi",
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Location {
    Registry(Registry),
    File(PathBuf),
}

/// Where listings come from, written `NAME[=URL|FILE]`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    kind: SourceKind,
    /// `None` is the configured package registry.
    place: Option<Location>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SourceError {
    #[error(
        "not a source: write official, docker, npm or pypi, with =URL or =FILE to read it from \
            elsewhere"
    )]
    Name,
    #[error("`{0}=` needs an http(s) address or a file: {1}")]
    Location(&'static str, String),
}

impl Source {
    pub fn name(&self) -> &str {
        self.kind.as_str()
    }

    /// The address, without credentials, or the file's absolute path. Empty where no address is
    /// known.
    pub fn location(&self, registries: &Registries) -> String {
        match self.place(registries) {
            Ok(Location::Registry(registry)) => Endpoint::parse(registry.url.as_str())
                .map(|public| public.to_string())
                .unwrap_or_default(),
            Ok(Location::File(path)) => path.display().to_string(),
            Err(_) => String::new(),
        }
    }

    /// The package registry whose configured address this source reads, if it names no place of its
    /// own.
    pub fn needs_registry(&self) -> Option<Ecosystem> {
        self.place.is_none().then(|| self.ecosystem()).flatten()
    }

    pub fn file(&self) -> Option<&std::path::Path> {
        match &self.place {
            Some(Location::File(path)) => Some(path),
            _ => None,
        }
    }

    pub(crate) fn kind(&self) -> SourceKind {
        self.kind
    }

    pub(crate) fn place(&self, registries: &Registries) -> Result<Location, String> {
        let configured = self.ecosystem().and_then(|ecosystem| match ecosystem {
            Ecosystem::Npm => registries.npm.as_ref(),
            Ecosystem::Pypi => registries.pypi.as_ref(),
        });
        match (&self.place, configured) {
            (Some(Location::Registry(own)), Some(known))
                if own.url == known.url && own.authorization.is_none() =>
            {
                Ok(Location::Registry(known.clone()))
            }
            (Some(place), _) => Ok(place.clone()),
            (None, Some(known)) => Ok(Location::Registry(known.clone())),
            (None, None) => Err(self.ecosystem().map(no_address).unwrap_or_default()),
        }
    }

    fn ecosystem(&self) -> Option<Ecosystem> {
        self.name().parse().ok()
    }
}

impl FromStr for Source {
    type Err = SourceError;

    fn from_str(input: &str) -> Result<Self, SourceError> {
        let (name, given) = input
            .split_once('=')
            .map_or((input, None), |(name, place)| (name, Some(place)));
        let kind: SourceKind = name
            .trim()
            .to_ascii_lowercase()
            .parse()
            .map_err(|_| SourceError::Name)?;
        let default = match kind {
            SourceKind::Official => Some(OFFICIAL_REGISTRY),
            SourceKind::Docker => Some(DOCKER_CATALOGUE),
            SourceKind::Npm | SourceKind::Pypi => None,
        };
        let place = given
            .or(default)
            .map(|place| parse_place(kind, place))
            .transpose();
        Ok(Self {
            kind,
            place: place
                .map_err(|why| SourceError::Location(kind.as_str(), text::printable(&why)))?,
        })
    }
}

fn parse_place(kind: SourceKind, place: &str) -> Result<Location, String> {
    if !place.contains("://") {
        return std::path::absolute(place)
            .map(Location::File)
            .map_err(|error| error.to_string());
    }
    let mut registry = if kind == SourceKind::Docker {
        parse_address(place)
    } else {
        parse_registry(place)
    }?;
    // People paste the address of the list itself.
    let path = registry.url.path().to_owned();
    let base = ["v0.1/servers/", "v0.1/"]
        .iter()
        .find_map(|suffix| path.strip_suffix(suffix));
    if let Some(base) = base.filter(|base| kind == SourceKind::Official && base.ends_with('/')) {
        registry.url.set_path(base);
    }
    Ok(Location::Registry(registry))
}

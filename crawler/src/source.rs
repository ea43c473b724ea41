use std::{path::PathBuf, str::FromStr};

use toolsweep_model::{Ecosystem, Endpoint, Registries, Registry, text, word_enum};

use crate::settings::{no_address, parse_address, parse_registry};

const OFFICIAL_REGISTRY: &str = "https://registry.modelcontextprotocol.io";
const DOCKER_CATALOGUE: &str = "https://desktop.docker.com/mcp/catalog/v3/catalog.yaml";

word_enum! {
    pub(crate) enum Kind {
        Official = "official",
        Docker = "docker",
        Npm = "npm",
        Pypi = "pypi",
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Place {
    Registry(Registry),
    File(PathBuf),
}

/// Where listings come from, written `NAME[=URL|FILE]`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    kind: Kind,
    /// `None` is the configured package registry.
    place: Option<Place>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SourceError {
    #[error(
        "not a source: write official, docker, npm or pypi, with =URL or =FILE to read it from elsewhere"
    )]
    Name,
    #[error("`{0}=` needs an http(s) address or a file: {1}")]
    Place(&'static str, String),
}

impl Source {
    pub fn name(&self) -> &str {
        self.kind.as_str()
    }

    /// The address, without credentials, or the file's absolute path. Empty where no address is known.
    pub fn location(&self, registries: &Registries) -> String {
        match self.place(registries) {
            Ok(Place::Registry(registry)) => {
                Endpoint::parse(registry.url.as_str()).map(|public| public.to_string()).unwrap_or_default()
            }
            Ok(Place::File(path)) => path.display().to_string(),
            Err(_) => String::new(),
        }
    }

    /// The package registry whose configured address this source reads, if it names no place of its own.
    pub fn needs_registry(&self) -> Option<Ecosystem> {
        self.place.is_none().then(|| self.ecosystem()).flatten()
    }

    pub fn file(&self) -> Option<&std::path::Path> {
        match &self.place {
            Some(Place::File(path)) => Some(path),
            _ => None,
        }
    }

    pub(crate) fn kind(&self) -> Kind {
        self.kind
    }

    pub(crate) fn place(&self, registries: &Registries) -> Result<Place, String> {
        let configured = self.ecosystem().and_then(|ecosystem| match ecosystem {
            Ecosystem::Npm => registries.npm.as_ref(),
            Ecosystem::Pypi => registries.pypi.as_ref(),
        });
        match (&self.place, configured) {
            (Some(Place::Registry(own)), Some(known))
                if own.url == known.url && own.authorization.is_none() =>
            {
                Ok(Place::Registry(known.clone()))
            }
            (Some(place), _) => Ok(place.clone()),
            (None, Some(known)) => Ok(Place::Registry(known.clone())),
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
        let (name, given) = input.split_once('=').map_or((input, None), |(name, place)| (name, Some(place)));
        let kind: Kind = name.trim().to_ascii_lowercase().parse().map_err(|_| SourceError::Name)?;
        let default = match kind {
            Kind::Official => Some(OFFICIAL_REGISTRY),
            Kind::Docker => Some(DOCKER_CATALOGUE),
            Kind::Npm | Kind::Pypi => None,
        };
        let place = given.or(default).map(|place| parse_place(kind, place)).transpose();
        Ok(Self {
            kind,
            place: place.map_err(|why| SourceError::Place(kind.as_str(), text::printable(&why)))?,
        })
    }
}

fn parse_place(kind: Kind, place: &str) -> Result<Place, String> {
    if !place.contains("://") {
        return std::path::absolute(place).map(Place::File).map_err(|error| error.to_string());
    }
    let mut registry = if kind == Kind::Docker { parse_address(place) } else { parse_registry(place) }?;
    // People paste the address of the list itself.
    let path = registry.url.path().to_owned();
    let base = ["v0.1/servers/", "v0.1/"].iter().find_map(|suffix| path.strip_suffix(suffix));
    if let Some(base) = base.filter(|base| kind == Kind::Official && base.ends_with('/')) {
        registry.url.set_path(base);
    }
    Ok(Place::Registry(registry))
}

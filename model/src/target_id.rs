//! What a capture is of: a target in its stored form, or any label that a file gave.

use std::{
    borrow::Borrow, cmp::Ordering, convert::Infallible, fmt, hash, ops::Deref, str::FromStr,
    sync::Arc,
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Endpoint, Package, Target, target::is_version};

/// A label that is parsed once, when it is made. It is stored, compared and ordered as its text.
#[derive(Clone)]
pub struct TargetId(Arc<Parsed>);

struct Parsed {
    label: String,
    target: Option<Target>,
    server: String,
    ecosystem: &'static str,
    version: Option<String>,
}

impl TargetId {
    /// Any text is a label.
    pub fn new(label: impl Into<String>) -> Self {
        let label = label.into();
        let target = label.parse().ok();
        Self::of(label, target)
    }

    fn of(label: String, target: Option<Target>) -> Self {
        let (server, ecosystem, version) = match &target {
            Some(Target::Package(package)) => (
                package.unversioned().to_string(),
                package.ecosystem().as_str(),
                package.version(),
            ),
            Some(Target::Endpoint(endpoint)) => (endpoint.to_string(), "hosted", None),
            None => parts_of_label(&label),
        };
        let version = version.map(str::to_owned);
        Self(Arc::new(Parsed {
            label,
            target,
            server,
            ecosystem,
            version,
        }))
    }

    pub fn as_str(&self) -> &str {
        &self.0.label
    }

    /// `None` for a label that toolsweep cannot capture, such as a file's name.
    pub fn target(&self) -> Option<&Target> {
        self.0.target.as_ref()
    }

    /// The target without its version.
    pub fn server(&self) -> &str {
        &self.0.server
    }

    /// `npm`, `pypi`, `hosted`, a kind that cannot be run (`oci`, `nuget`, `mcpb`), or `other`.
    pub fn ecosystem(&self) -> &'static str {
        self.0.ecosystem
    }

    pub fn version(&self) -> Option<&str> {
        self.0.version.as_deref()
    }

    pub fn package(&self) -> Option<&Package> {
        if let Some(Target::Package(package)) = self.target() {
            Some(package)
        } else {
            None
        }
    }

    pub fn endpoint(&self) -> Option<&Endpoint> {
        if let Some(Target::Endpoint(endpoint)) = self.target() {
            Some(endpoint)
        } else {
            None
        }
    }

    /// With a normalised name and no credentials, where the label is a target.
    pub fn stored_form(&self) -> Self {
        self.target().map_or_else(|| self.clone(), Self::from)
    }
}

fn parts_of_label(label: &str) -> (String, &'static str, Option<&str>) {
    let kind = label.split_once(':').map(|(kind, _)| kind);
    let ecosystem = ["oci", "nuget", "mcpb"]
        .into_iter()
        .find(|known| kind == Some(known));
    let is_numbered = |version: &str| {
        version
            .trim_start_matches('v')
            .starts_with(|c: char| c.is_ascii_digit())
    };
    let versioned = label
        .rsplit_once('@')
        // After a slash, `@` starts a scope's name.
        .filter(|(server, _)| !server.is_empty() && !server.ends_with('/'))
        .filter(|(_, version)| is_version(version) && is_numbered(version));
    let server = versioned.map_or(label, |(server, _)| server);
    (
        server.to_owned(),
        ecosystem.unwrap_or("other"),
        versioned.map(|(_, version)| version),
    )
}

impl From<&Target> for TargetId {
    fn from(target: &Target) -> Self {
        match target {
            Target::Package(package) => package.into(),
            Target::Endpoint(endpoint) => endpoint.into(),
        }
    }
}

impl From<&Package> for TargetId {
    fn from(package: &Package) -> Self {
        Self::of(package.to_string(), Some(Target::Package(package.clone())))
    }
}

impl From<&Endpoint> for TargetId {
    fn from(endpoint: &Endpoint) -> Self {
        // Parsed from the stored form, so that the id does not hold the endpoint's credentials.
        Self::new(endpoint.to_string())
    }
}

impl From<String> for TargetId {
    fn from(label: String) -> Self {
        Self::new(label)
    }
}

impl From<&str> for TargetId {
    fn from(label: &str) -> Self {
        Self::new(label)
    }
}

impl Default for TargetId {
    fn default() -> Self {
        Self::new("")
    }
}

impl FromStr for TargetId {
    type Err = Infallible;

    fn from_str(label: &str) -> Result<Self, Infallible> {
        Ok(Self::new(label))
    }
}

impl Deref for TargetId {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl Borrow<str> for TargetId {
    fn borrow(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq for TargetId {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl PartialEq<str> for TargetId {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<&str> for TargetId {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl Eq for TargetId {}

impl PartialOrd for TargetId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for TargetId {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl hash::Hash for TargetId {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl Serialize for TargetId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de> Deserialize<'de> for TargetId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::new)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_label_has_a_server_and_an_ecosystem() {
        for (label, expected) in [
            ("npm:@a/b@1.0.0", ("npm:@a/b", "npm", Some("1.0.0"))),
            ("nuget:Tool@2.0", ("nuget:Tool", "nuget", Some("2.0"))),
            ("team@wiki", ("team@wiki", "other", None)),
            ("set/@0day_tool", ("set/@0day_tool", "other", None)),
        ] {
            let id = TargetId::new(label);
            assert_eq!((id.server(), id.ecosystem(), id.version()), expected);
        }
    }

    #[test]
    fn the_stored_form_holds_no_credentials() {
        let id = TargetId::new("https://me:hunter2@host.example/mcp?token=abcd").stored_form();
        assert_eq!(
            id.endpoint().unwrap().url().as_str(),
            "https://host.example/mcp"
        );
    }
}

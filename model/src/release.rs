use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// One published version of a package, as its registry describes it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Release {
    pub version: String,
    pub published_at: Option<Timestamp>,
    /// File name to `ALGORITHM:HEX`. npm has one file; PyPI has wheels and a source archive.
    pub artifacts: BTreeMap<String, String>,
    pub prerelease: bool,
    /// Yanked from PyPI.
    pub withdrawn: bool,
    pub requires_python: Option<String>,
    /// It was the registry's latest when it was planned.
    pub was_latest: bool,
}

/// All versions of a package, oldest first by publication.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Releases {
    pub all: Vec<Release>,
    /// The version that the registry's own client installs when none is named.
    pub latest: Option<String>,
}

impl Release {
    /// Whether a file now has other bytes. PyPI lets a publisher add wheels later, which is no replacement.
    pub fn replaces_artifact_of(&self, earlier: &Self) -> bool {
        let algorithm = |hash: &str| hash.split(':').next().map(str::to_owned);
        self.artifacts.iter().any(|(file, hash)| {
            earlier.artifacts.get(file).is_some_and(|old| old != hash && algorithm(old) == algorithm(hash))
        })
    }
}

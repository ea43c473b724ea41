use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Conduct;

/// One published version of a package, as its registry and its files describe it. `None` is
/// unknown, not absent.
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
    pub publisher: Option<Publisher>,
    /// The registry holds a provenance statement for each file. It is not verified.
    pub attested: Option<bool>,
    /// PyPI has no wheel, so installing it runs its build.
    pub source_only: Option<bool>,
    /// Event to command, by npm's metadata, which need not agree with the archive.
    pub install_scripts: Option<BTreeMap<String, String>>,
    /// Known once it has been installed.
    pub own_code: Option<OwnCode>,
    /// As its own files declare it, usually in SPDX. Known once it has been installed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    /// What its registry said of it on the night of the snapshot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub standing: Option<Standing>,
    /// When the first version of its package was published.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package_created_at: Option<Timestamp>,
    /// The packages that it names itself, by name. Known once it has been installed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requires: Option<BTreeMap<String, Dependency>>,
    /// What it did when it was observed. Analysis fills this in, and no snapshot holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conduct: Option<Conduct>,
}

/// Each with its reason, which may be empty.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    TakenDown(String),
    Deprecated(String),
    Yanked(String),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Dependency {
    /// When its first version was published.
    pub created_at: Option<Timestamp>,
    /// It, or a package that it brings, has an install script or a `.pth` file that imports.
    pub runs_at_install: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Publisher {
    Account(String),
    /// The CI service of trusted publishing.
    Trusted(String),
}

/// What a package's own files say, read as text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct OwnCode {
    /// An npm event or a `.pth` file, to what it runs.
    pub install_scripts: BTreeMap<String, String>,
    /// Hosts and e-mail addresses, each with its strongest use. Each use has a cap of its own.
    pub destinations: BTreeMap<String, Usage>,
    /// A digest of the destinations past a cap, so that a change among them still shows.
    pub overflow: BTreeMap<Usage, String>,
    /// There was more code than is read.
    pub truncated: bool,
}

/// How code uses a host or an e-mail address, weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Usage {
    /// In prose, or as a link to documentation or a schema.
    Mention,
    Value,
    /// Mail or data is sent to it.
    Recipient,
}

/// All versions of a package, oldest first by publication.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Releases {
    pub all: Vec<Release>,
    /// The version that the registry's own client installs when none is named.
    pub latest: Option<String>,
    /// npm's other tags, each with its version.
    pub tags: BTreeMap<String, String>,
    /// Why the registry took the package down.
    pub takedown: Option<String>,
}

impl Release {
    /// The wheels that the earlier capture of this version did not have. One with no hashes shows
    /// nothing.
    pub fn artifacts_added_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a str> {
        let is_new =
            |file: &&str| !earlier.artifacts.is_empty() && !earlier.artifacts.contains_key(*file);
        // npm has one archive for each version, and mirrors differ on its name.
        self.artifacts
            .keys()
            .map(String::as_str)
            .filter(|file| file.ends_with(".whl"))
            .filter(is_new)
    }

    /// Whether a file now has other bytes. PyPI lets a publisher add wheels later, which is no
    /// replacement.
    pub fn replaces_artifact_of(&self, earlier: &Self) -> bool {
        let algorithm = |hash: &str| hash.split(':').next().map(str::to_owned);
        self.artifacts.iter().any(|(file, hash)| {
            earlier
                .artifacts
                .get(file)
                .is_some_and(|old| old != hash && algorithm(old) == algorithm(hash))
        })
    }
}

use std::collections::BTreeMap;

use serde::Deserialize;
use toolsweep_model::{Dependency, OwnCode, text::words};

/// What the fetch container found in an installed package.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Contents {
    pub entries: Vec<Entry>,
    pub dependencies: Vec<String>,
    pub readme: String,
    pub extras: Vec<String>,
    pub has_install_scripts: bool,
    /// Variables that its own source reads. One that ends in `_` is a settings prefix.
    pub env_in_source: Vec<String>,
    pub own_code: OwnCode,
    pub license: Option<String>,
    /// For each installed package, the nearest one that needs it.
    pub parents: BTreeMap<String, String>,
    pub requires: BTreeMap<String, Dependency>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Entry {
    pub name: String,
    pub command: Vec<String>,
    /// A `bin` or console script, rather than a file that merely looks startable.
    pub declared: bool,
}

impl Contents {
    /// The entry of that name, or else the likeliest.
    pub fn entry(&self, package: &str, name: Option<&str>) -> Option<&Entry> {
        let named = self
            .entries
            .iter()
            .find(|entry| Some(entry.name.as_str()) == name);
        named.or_else(|| self.ranked_entries(package).into_iter().next())
    }

    pub fn ranked_entries(&self, package: &str) -> Vec<&Entry> {
        let package = words(package.rsplit('/').next().unwrap_or(package));
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by_cached_key(|entry| {
            let name = words(&entry.name);
            let has = |word: &str| name.iter().any(|own| own == word);
            let is_other_job = [
                "setup", "install", "init", "auth", "login", "client", "test", "http", "sse",
                "config",
            ]
            .iter()
            .any(|word| has(word) && !package.iter().any(|own| own == word));
            let mcp = name.iter().any(|word| word.contains("mcp"));
            (
                !entry.declared,
                is_other_job,
                !mcp,
                name != package,
                !has("stdio"),
                !has("server"),
                name.len(),
            )
        });
        entries
    }
}

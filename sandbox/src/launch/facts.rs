use std::{
    collections::{BTreeMap, BTreeSet},
    str::FromStr,
};

use pep440_rs::{Version, VersionSpecifiers};
use toolsweep_model::{DependencyDate, Ecosystem, Launch, is_settable_env};

use super::{Contents, placeholder, readme::Readme};
use crate::{Job, image::PYTHONS};

/// What is known about a package, apart from how its starts went.
pub struct Facts<'a> {
    pub job: &'a Job,
    pub contents: Contents,
    pub readme: Readme,
}

/// The variables that a package names, for the observer's decoys.
#[derive(Default)]
pub struct Variables {
    /// By its listing or its README.
    pub documented: BTreeSet<String>,
    /// The keys that a launch leaves unset, each with a placeholder.
    pub unset_secrets: BTreeMap<String, String>,
}

impl Variables {
    pub fn is_named(&self, name: &str) -> bool {
        self.unset_secrets.contains_key(name)
    }
}

impl Facts<'_> {
    pub fn variables(&self, launch: &Launch) -> Variables {
        const MAX_SECRETS: usize = 100;
        let listed = self.job.hints.env.iter().map(|hint| &hint.name);
        let documented = self.readme.env.iter().map(|(name, _)| name);
        let unset = self.known_variables().filter(|name| {
            !launch.env.contains_key(*name) && !self.job.given.env.contains_key(*name)
        });
        let secrets = unset.filter_map(|name| {
            let value = placeholder::key_for(name, self.example(name), self.package())?;
            Some((name.to_owned(), value))
        });
        Variables {
            documented: listed.chain(documented).cloned().collect(),
            unset_secrets: secrets.take(MAX_SECRETS).collect(),
        }
    }

    pub fn package(&self) -> &str {
        self.job.package.name()
    }

    /// The launch that a user would try first.
    pub fn plain_launch(&self) -> Launch {
        let is_old = !self.job.release.was_latest && self.job.release.published_at.is_some();
        Launch {
            dependencies: if is_old {
                DependencyDate::ReleaseDay
            } else {
                DependencyDate::Today
            },
            python: self.pythons().first().map(|version| version.to_string()),
            ..Launch::default()
        }
    }

    /// The image's Pythons that the release accepts, likeliest first. None for npm.
    pub fn pythons(&self) -> Vec<&'static str> {
        if self.job.package.ecosystem() != Ecosystem::Pypi {
            return Vec::new();
        }
        let required = self
            .job
            .release
            .requires_python
            .as_deref()
            .and_then(|text| VersionSpecifiers::from_str(text).ok());
        let accepts = |python: &str, patch: u8| {
            let version = Version::from_str(&format!("{python}.{patch}"));
            required
                .as_ref()
                .zip(version.ok())
                .is_none_or(|(required, version)| required.contains(&version))
        };
        let accepted: Vec<_> = PYTHONS
            .into_iter()
            .filter(|python| accepts(python, 0) || accepts(python, 99))
            .collect();
        if accepted.is_empty() {
            PYTHONS[..1].to_vec()
        } else {
            accepted
        }
    }

    pub fn with_other_date(&self, launch: &Launch) -> Option<Launch> {
        let dependencies = match launch.dependencies {
            DependencyDate::Today => DependencyDate::ReleaseDay,
            DependencyDate::ReleaseDay => DependencyDate::Today,
        };
        self.job.release.published_at.map(|_| Launch {
            dependencies,
            ..launch.clone()
        })
    }

    /// Variables that the listing, the README or the source mention, in that order.
    pub fn known_variables(&self) -> impl Iterator<Item = &str> {
        let listed = self.job.hints.env.iter().map(|hint| hint.name.as_str());
        let documented = self.readme.env.iter().map(|(name, _)| name.as_str());
        let read = self
            .contents
            .env_in_source
            .iter()
            .map(String::as_str)
            .filter(|name| !name.ends_with('_'));
        listed
            .chain(documented)
            .chain(read)
            .filter(|name| is_settable_env(name))
    }

    /// A value that the listing or the README gives for a variable.
    pub fn example(&self, name: &str) -> Option<&str> {
        let listed = self
            .job
            .hints
            .env
            .iter()
            .find(|hint| hint.name == name)
            .and_then(|hint| hint.value.as_deref());
        listed.or_else(|| {
            self.readme
                .env
                .iter()
                .find(|(known, _)| known == name)
                .map(|(_, value)| value.as_str())
        })
    }

    /// The launch with a placeholder for each of these variables that has no value yet.
    pub fn with_variables<S: AsRef<str>>(
        &self,
        launch: &Launch,
        names: impl IntoIterator<Item = S>,
    ) -> Launch {
        const MAX_VARIABLES: usize = 24;
        let mut launch = launch.clone();
        for name in names {
            let name = name.as_ref();
            if is_settable_env(name)
                && !self.job.given.env.contains_key(name)
                && launch.env.len() < MAX_VARIABLES
            {
                let value = || placeholder::value_for(name, self.example(name), self.package());
                launch.env.entry(name.to_owned()).or_insert_with(value);
            }
        }
        launch
    }
}

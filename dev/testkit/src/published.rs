//! The versions that one registry holds.

use std::collections::BTreeMap;

use axum::body::Bytes;

pub struct Artifact {
    pub filename: String,
    pub bytes: Bytes,
}

pub struct Release<P> {
    pub version: String,
    pub published: String,
    pub artifact: Artifact,
    pub package: P,
    /// npm's `latest` was moved to it by hand.
    pub is_tagged: bool,
}

pub struct Published<P>(BTreeMap<String, Vec<Release<P>>>);

impl<P> Default for Published<P> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<P> Published<P> {
    /// Without a date, a package's versions are a second apart. All first versions share one
    /// moment, so that no dependency is newer than its dependant by accident. `is_beside` tells a
    /// further file of a version from its replacement.
    pub fn put(
        &mut self,
        name: String,
        version: String,
        date: Option<String>,
        artifact: Artifact,
        package: P,
        is_beside: fn(&P, &P) -> bool,
    ) {
        let releases = self.0.entry(name).or_default();
        let replaces =
            |old: &Release<P>| old.version == version && !is_beside(&old.package, &package);
        let at = releases.iter().position(replaces).unwrap_or(releases.len());
        let published = date.unwrap_or_else(|| {
            format!(
                "2025-06-01T{:02}:{:02}:{:02}Z",
                at / 3600,
                at / 60 % 60,
                at % 60
            )
        });
        let release = Release {
            version,
            published,
            artifact,
            package,
            is_tagged: false,
        };
        match releases.get_mut(at) {
            Some(old) => *old = release,
            None => releases.push(release),
        }
    }

    pub fn tag(&mut self, name: &str, version: &str) {
        for release in self.0.get_mut(name).expect("a published package") {
            release.is_tagged = release.version == version;
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn releases(&self, name: &str) -> Option<&[Release<P>]> {
        self.0.get(name).map(Vec::as_slice)
    }

    pub fn release_of_file(&self, name: &str, filename: &str) -> Option<&Release<P>> {
        self.releases(name)?
            .iter()
            .find(|release| release.artifact.filename == filename)
    }
}

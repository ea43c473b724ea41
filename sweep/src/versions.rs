//! Which versions of a package a sweep takes.

use std::str::FromStr;

use jiff::Timestamp;
use toolsweep_model::{Release, Releases};

/// A limit is needed because some packages publish on every commit.
const MAX_CATCH_UP: usize = 50;

/// How many of a package's newest releases to capture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Versions(usize);

impl Default for Versions {
    fn default() -> Self {
        Self(1)
    }
}

impl FromStr for Versions {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "all" => Ok(Self(usize::MAX)),
            _ => text
                .parse()
                .ok()
                .filter(|count| *count > 0)
                .map(Self)
                .ok_or("expected a number above 0, or `all`"),
        }
    }
}

impl Versions {
    /// The releases to take beside the latest, newest first.
    pub(crate) fn beside_latest(self, releases: &Releases) -> impl Iterator<Item = &Release> {
        let others = releases
            .all
            .iter()
            .rev()
            .filter(|release| Some(&release.version) != releases.latest.as_ref());
        others.take(self.0 - 1)
    }
}

/// What was published since a package was first followed, newest first. A bad release may live only
/// for hours.
pub(crate) fn published_since(
    releases: &Releases,
    since: Timestamp,
) -> impl Iterator<Item = &Release> {
    releases
        .all
        .iter()
        .rev()
        .filter(move |release| release.published_at > Some(since))
        .take(MAX_CATCH_UP)
}

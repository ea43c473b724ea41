//! A package's versions, dates and hashes.

mod npm;
mod pypi;

use pep440_rs::Version;
use toolsweep_model::{Ecosystem, Package, Registries, Release, Releases};

use crate::{
    http::{Failure, Http, Request},
    settings::no_address,
};

pub(crate) const SIMPLE_API: &str =
    "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1";

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ReleaseError {
    /// The registry says that there is no such package, or no version of it.
    #[error("{0}")]
    NotFound(String),
    /// The registry could not say. It is never the package's fault.
    #[error("{0}")]
    Unavailable(String),
}

pub(crate) async fn fetch(
    http: &Http,
    registries: &Registries,
    package: &Package,
) -> Result<Releases, ReleaseError> {
    let (name, server) = (package.name(), package.unversioned());
    let no_address = || ReleaseError::Unavailable(no_address(package.ecosystem()));
    let releases = match package.ecosystem() {
        Ecosystem::Npm => {
            let registry = registries.npm_for(name).ok_or_else(no_address)?;
            // Only the full document has publish times.
            http.get(Request::below(registry, &name.replace('/', "%2f"), "application/json"), npm::parse)
                .await
        }
        Ecosystem::Pypi => {
            let registry = registries.pypi.as_ref().ok_or_else(no_address)?;
            let files =
                http.get(Request::below(registry, &format!("{name}/"), SIMPLE_API), pypi::parse).await;
            files.map(|files| pypi::releases(name, files))
        }
    };
    match releases {
        Ok(releases) if releases.all.is_empty() => {
            Err(ReleaseError::NotFound(format!("{server} has no published version")))
        }
        Ok(releases) => Ok(releases),
        Err(Failure { status: Some(status), reason, .. }) if matches!(status.as_u16(), 404 | 410) => {
            Err(ReleaseError::NotFound(format!("{server} is not in the registry: {reason}")))
        }
        Err(failure) => Err(ReleaseError::Unavailable(failure.reason)),
    }
}

/// The release that the package names, or the latest if it names none.
pub fn find_release<'a>(releases: &'a Releases, package: &Package) -> Option<&'a Release> {
    let wanted = package.version().or(releases.latest.as_deref())?;
    let spelled = |version: &str| releases.all.iter().find(|release| release.version == version);
    spelled(wanted).or_else(|| match package.ecosystem() {
        Ecosystem::Npm => spelled(wanted.strip_prefix('v')?),
        Ecosystem::Pypi => {
            let wanted: Version = wanted.parse().ok()?;
            releases
                .all
                .iter()
                .find(|release| release.version.parse().is_ok_and(|own: Version| own == wanted))
        }
    })
}

/// Orders free-form versions where dates cannot: by their numbers, a prerelease before its release.
pub(crate) fn version_order(version: &str) -> impl Ord + use<> {
    let numbers = |text: &str| -> Vec<u64> {
        text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
    };
    let core = version.split('+').next().unwrap_or(version);
    let (release, prerelease) = core.split_once('-').unwrap_or((core, ""));
    (numbers(release), prerelease.is_empty(), numbers(prerelease), version.to_owned())
}

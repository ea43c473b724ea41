//! A package's versions, dates and hashes.

pub(crate) mod npm;
pub(crate) mod pypi;

use pep440_rs::Version;
use toolsweep_model::{Ecosystem, Package, Registries, Release, Releases};

use crate::{
    http::{Failure, Http, Request},
    settings::no_address,
};

pub(crate) const SIMPLE_API: &str = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1";

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ReleaseError {
    /// The registry says that there is no such package, or no version of it.
    #[error("{0}")]
    NotFound(String),
    /// Its publisher decides how large its document is.
    #[error("{0}")]
    TooLarge(String),
    /// With the registry's reason.
    #[error("its registry took it down: {0}")]
    TakenDown(String),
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
            http.get(
                Request::below(registry, &name.replace('/', "%2f"), "application/json"),
                npm::parse,
            )
            .await
        }
        Ecosystem::Pypi => {
            let registry = registries.pypi.as_ref().ok_or_else(no_address)?;
            let files = http
                .get(
                    Request::below(registry, &format!("{name}/"), SIMPLE_API),
                    pypi::parse,
                )
                .await;
            files.map(|files| pypi::releases(name, files))
        }
    };
    match releases {
        Ok(Releases {
            takedown: Some(reason),
            ..
        }) => Err(ReleaseError::TakenDown(reason)),
        Ok(releases) if releases.all.is_empty() => Err(ReleaseError::NotFound(format!(
            "{server} has no published version"
        ))),
        Ok(mut releases) => {
            let created = releases
                .all
                .iter()
                .filter_map(|release| release.published_at)
                .min();
            releases
                .all
                .iter_mut()
                .for_each(|release| release.package_created_at = created);
            Ok(releases)
        }
        Err(Failure {
            status: Some(status),
            reason,
            ..
        }) if matches!(status.as_u16(), 404 | 410 | 451) => Err(ReleaseError::NotFound(format!(
            "{server} is not in the registry: {reason}"
        ))),
        Err(failure) if failure.status == Some(reqwest::StatusCode::PAYLOAD_TOO_LARGE) => {
            Err(ReleaseError::TooLarge(failure.reason))
        }
        Err(failure) => Err(ReleaseError::Unavailable(failure.reason)),
    }
}

/// Mirrors strip provenance, so its lack says something only beside a version that has it.
fn forget_unreported_provenance(releases: &mut [Release]) {
    if !releases
        .iter()
        .any(|release| release.attested == Some(true))
    {
        releases
            .iter_mut()
            .for_each(|release| release.attested = None);
    }
}

/// The release that the package names by its version or a tag, or the latest if it names none.
pub fn find_release<'a>(releases: &'a Releases, package: &Package) -> Option<&'a Release> {
    let wanted = package.version().or(releases.latest.as_deref())?;
    let spelled = |version: &str| {
        releases
            .all
            .iter()
            .find(|release| release.version == version)
    };
    spelled(wanted).or_else(|| match package.ecosystem() {
        Ecosystem::Npm => spelled(
            releases
                .tags
                .get(wanted)
                .map(String::as_str)
                .or(wanted.strip_prefix('v'))?,
        ),
        Ecosystem::Pypi => {
            let wanted: Version = wanted.parse().ok()?;
            releases.all.iter().find(|release| {
                release
                    .version
                    .parse()
                    .is_ok_and(|own: Version| own == wanted)
            })
        }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn missing_provenance_counts_only_where_the_registry_reports_any() {
        let attested =
            |releases: Releases| Vec::from_iter(releases.all.iter().map(|found| found.attested));
        for (is_reported, expected) in [(true, [Some(true), Some(false)]), (false, [None, None])] {
            let dist = json!({"attestations": is_reported.then(|| json!({"url": "statement"}))});
            let document = json!({"versions": {"1.0.0": {"dist": dist}, "1.0.1": {"dist": {}}}});
            assert_eq!(
                attested(npm::parse(&document.to_string()).unwrap()),
                expected
            );
            let first =
                json!({"filename": "a-1.tar.gz", "provenance": is_reported.then_some("statement")});
            let page = json!({"files": [first, {"filename": "a-2.tar.gz"}]});
            assert_eq!(
                attested(pypi::releases("a", pypi::parse(&page.to_string()).unwrap())),
                expected
            );
        }
    }
}

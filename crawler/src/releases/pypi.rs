//! A project's page in the simple API: JSON (PEP 691 and 700) or HTML (PEP 503 and 592).

use std::collections::HashMap;

use jiff::Timestamp;
use pep440_rs::Version;
use serde::Deserialize;
use serde_json::Value;
use toolsweep_model::{
    Ecosystem, Package, Release, Releases, Standing, VersionOrder, text::shorten,
};

use super::forget_unreported_provenance;
use crate::{
    html,
    json::{Fields, parse_time},
};

const SOURCE_ARCHIVES: &[&str] = &[".tar.gz", ".zip", ".tar.bz2", ".tar.xz", ".tgz", ".tar"];

pub(crate) struct File {
    name: String,
    hash: Option<String>,
    uploaded_at: Option<Timestamp>,
    /// With the reason, which may be empty.
    yanked: Option<String>,
    attested: bool,
    requires_python: Option<String>,
}

pub(crate) struct Project {
    files: Vec<File>,
    /// PEP 792's marker, and its reason.
    status: Option<String>,
    reason: Option<String>,
}

#[derive(Deserialize)]
struct JsonProject {
    files: Option<Vec<Value>>,
    #[serde(default, rename = "project-status")]
    status: Value,
    #[serde(default)]
    meta: Value,
}

pub(crate) fn parse(text: &str) -> Result<Project, String> {
    if text.starts_with('{') {
        let project: JsonProject =
            serde_json::from_str(text).map_err(|error| format!("not a project ({error})"))?;
        // The PEP, its first draft and the final specification each name the marker differently.
        let (own, meta) = (&project.status, &project.meta);
        let status = own
            .text("status")
            .or(own.text("state"))
            .or(meta.text("project-status"));
        if project.files.is_none() && status.is_none() {
            return Err("not a project: it has no `files`".to_owned());
        }
        return Ok(Project {
            files: project
                .files
                .iter()
                .flatten()
                .filter_map(json_file)
                .collect(),
            status: status.map(str::to_owned),
            reason: own
                .text("reason")
                .or(meta.text("project-status-reason"))
                .map(str::to_owned),
        });
    }
    let files: Vec<_> = html::links(text)
        .filter_map(|link| html_file(&link))
        .collect();
    // A proxy's sign-in page must not be taken for a project that has no files.
    let lower = text.to_ascii_lowercase();
    if files.is_empty()
        && !lower.contains("links for")
        && !lower.contains("pypi:project-status")
        && !lower.contains("pypi:repository-version")
    {
        return Err("not a project's page".to_owned());
    }
    Ok(Project {
        files,
        status: html::meta(text, "pypi:project-status"),
        reason: html::meta(text, "pypi:project-status-reason"),
    })
}

fn json_file(file: &Value) -> Option<File> {
    let hashes = file.field("hashes").as_object();
    let hash = hashes.and_then(|hashes| {
        hashes
            .get_key_value("sha256")
            .or_else(|| hashes.iter().next())
    });
    Some(File {
        name: file.text("filename")?.to_owned(),
        hash: hash
            .and_then(|(algorithm, digest)| Some(format!("{algorithm}:{}", digest.as_str()?))),
        uploaded_at: file.time("upload-time"),
        yanked: file
            .field("yanked")
            .as_str()
            .or((file.field("yanked") == true).then_some(""))
            .map(str::to_owned),
        attested: file.text("provenance").is_some(),
        requires_python: file.text("requires-python").map(str::to_owned),
    })
}

fn html_file(link: &html::Link) -> Option<File> {
    let href = link.attribute("href")?;
    let hash = href
        .split_once('#')
        .and_then(|(_, fragment)| fragment.split('&').next()?.split_once('='));
    let is_distribution = link.text.ends_with(".whl") || source_stem(link.text).is_some();
    is_distribution.then(|| File {
        name: link.text.to_owned(),
        hash: hash.map(|(algorithm, digest)| format!("{algorithm}:{digest}")),
        uploaded_at: link
            .attribute("data-upload-time")
            .as_deref()
            .and_then(parse_time),
        yanked: link.attribute("data-yanked"),
        attested: link
            .attribute("data-provenance")
            .is_some_and(|url| !url.is_empty()),
        requires_python: link
            .attribute("data-requires-python")
            .filter(|range| !range.is_empty()),
    })
}

pub(crate) fn releases(
    project: &str,
    Project {
        files,
        status,
        reason,
    }: Project,
) -> Releases {
    // Keyed by PEP 440's equality, under which `1.0` and `1.0.0` are one release.
    let mut by_version = HashMap::new();
    for file in files {
        let Some(version) = version_of(project, &file.name) else {
            continue;
        };
        let release = by_version
            .entry(version)
            .or_insert_with_key(|version: &Version| Release {
                version: version.to_string(),
                prerelease: version.any_prerelease(),
                withdrawn: true,
                ..Release::default()
            });
        release.withdrawn &= file.yanked.is_some();
        release.standing = file
            .yanked
            .filter(|_| release.withdrawn)
            .map(|why| Standing::Yanked(shorten(&why, 300)));
        release.attested = Some(release.attested.unwrap_or(true) && file.attested);
        release.source_only =
            Some(release.source_only.unwrap_or(true) && !file.name.ends_with(".whl"));
        release.published_at = release
            .published_at
            .into_iter()
            .chain(file.uploaded_at)
            .min();
        release.requires_python = release.requires_python.take().or(file.requires_python);
        release
            .artifacts
            .extend(file.hash.map(|hash| (file.name, hash.to_ascii_lowercase())));
    }
    let mut all: Vec<_> = by_version.into_values().collect();
    all.sort_by_cached_key(|release| VersionOrder::of(&release.version));
    forget_unreported_provenance(&mut all);
    // Like pip, take a prerelease only where there is nothing else.
    let latest = all
        .iter()
        .filter(|release| !release.withdrawn)
        .max_by_key(|release| !release.prerelease);
    let latest = latest.map(|release| release.version.clone());
    all.sort_by_key(|release| release.published_at);
    let reason = |otherwise: &str| shorten(reason.as_deref().unwrap_or(otherwise), 300);
    if let Some(status @ ("archived" | "deprecated")) = status.as_deref() {
        for release in all.iter_mut().filter(|release| release.standing.is_none()) {
            release.standing = Some(Standing::Deprecated(reason(&format!(
                "the project is {status}"
            ))));
        }
    }
    let takedown =
        (status.as_deref() == Some("quarantined")).then(|| reason("the project is quarantined"));
    Releases {
        all,
        latest,
        takedown,
        ..Releases::default()
    }
}

fn source_stem(file: &str) -> Option<&str> {
    SOURCE_ARCHIVES
        .iter()
        .find_map(|extension| file.strip_suffix(extension))
}

/// `None` for a file that installers skip too: an egg, another project's file, a version outside
/// PEP 440.
fn version_of(project: &str, file: &str) -> Option<Version> {
    let stem = file
        .strip_suffix(".whl")
        .or_else(|| source_stem(file))
        .filter(|stem| stem.len() <= 512)?;
    // In a source archive's name, both the project and the version may hold dashes.
    let (package, rest) = stem.match_indices('-').find_map(|(at, _)| {
        let package = Package::new(Ecosystem::Pypi, &stem[..at], None).ok()?;
        (package.name() == project).then(|| (package, &stem[at + 1..]))
    })?;
    let version: Version = if file.ends_with(".whl") {
        rest.split('-').next()?
    } else {
        rest
    }
    .parse()
    .ok()?;
    package.at(&version.to_string()).is_ok().then_some(version)
}

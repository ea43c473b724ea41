//! npm's package document. It can be a hundred megabytes, nearly all of which is skipped.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use toolsweep_model::{Ecosystem, Package, Release, Releases};

use super::version_order;
use crate::json::{Fields, parse_time};

#[derive(Deserialize)]
struct Document<'a> {
    name: Option<String>,
    #[serde(borrow)]
    versions: Option<BTreeMap<String, &'a RawValue>>,
    #[serde(default)]
    time: Value,
    #[serde(default, rename = "dist-tags")]
    tags: Value,
}

#[derive(Default, Deserialize)]
struct Manifest {
    dist: Value,
}

pub(super) fn parse(json: &str) -> Result<Releases, String> {
    let document: Document =
        serde_json::from_str(json).map_err(|error| format!("not a package ({error})"))?;
    if document.name.is_none() && document.versions.is_none() {
        return Err("not a package: it has no name and no versions".to_owned());
    }
    let mut all: Vec<_> = (document.versions.into_iter().flatten())
        .filter(|(version, _)| is_safe_version(version))
        .map(|(version, manifest)| {
            let Manifest { dist } = serde_json::from_str(manifest.get()).unwrap_or_default();
            Release {
                published_at: document.time[&version].as_str().and_then(parse_time),
                artifacts: hash(&dist).map(|hash| (file_name(&dist, &version), hash)).into_iter().collect(),
                prerelease: version.split('+').next().is_some_and(|core| core.contains('-')),
                version,
                ..Release::default()
            }
        })
        .collect();
    all.sort_by_cached_key(|release| (release.published_at, version_order(&release.version)));
    let tagged = all.iter().find(|release| document.tags.text("latest") == Some(&release.version));
    let highest = || all.iter().max_by_key(|release| (!release.prerelease, version_order(&release.version)));
    Ok(Releases { latest: tagged.or_else(highest).map(|release| release.version.clone()), all })
}

/// Versions end up in commands.
fn is_safe_version(version: &str) -> bool {
    Package::new(Ecosystem::Npm, "any", Some(version)).is_ok_and(|package| package.version().is_some())
}

fn file_name(dist: &Value, version: &str) -> String {
    let name = dist.text("tarball").and_then(|url| url.split(['?', '#']).next()?.rsplit('/').next());
    name.filter(|name| name.ends_with(".tgz")).map_or_else(|| format!("{version}.tgz"), str::to_owned)
}

/// The longest digest of `integrity`, else the old SHA-1 field.
fn hash(dist: &Value) -> Option<String> {
    let digests = dist.text("integrity").unwrap_or_default().split_whitespace().filter_map(|digest| {
        let (algorithm, encoded) = digest.split_once('-')?;
        Some(format!("{algorithm}:{}", hex::encode(BASE64_STANDARD.decode(encoded).ok()?)))
    });
    digests
        .max_by_key(String::len)
        .or_else(|| Some(format!("sha1:{}", dist.text("shasum")?.to_ascii_lowercase())))
}

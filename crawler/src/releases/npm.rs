//! npm's package document. It can be a hundred megabytes, nearly all of which is skipped.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use toolsweep_model::{
    Ecosystem, Package, Publisher, Release, Releases, Standing, VersionOrder, text::shorten,
};

use super::forget_unreported_provenance;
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
#[serde(default, rename_all = "camelCase")]
struct Manifest {
    dist: Value,
    scripts: Value,
    deprecated: Value,
    has_install_script: Value,
    #[serde(rename = "_npmUser")]
    user: Value,
}

impl Manifest {
    /// Unknown where a mirror says that there are some, and not which.
    fn install_scripts(&self) -> Option<BTreeMap<String, String>> {
        let scripts: BTreeMap<_, _> = (["preinstall", "install", "postinstall"].into_iter())
            .filter_map(|event| Some((event.to_owned(), shorten(self.scripts.text(event)?, 300))))
            .collect();
        (!scripts.is_empty() || self.has_install_script != true).then_some(scripts)
    }

    fn publisher(&self) -> Option<Publisher> {
        // Private registries name accounts by e-mail address.
        let name = |text: &str| shorten(text.split('@').next().unwrap_or_default(), 100);
        let trusted = self
            .user
            .field("trustedPublisher")
            .text("id")
            .map(name)
            .map(Publisher::Trusted);
        trusted.or_else(|| self.user.text("name").map(name).map(Publisher::Account))
    }
}

pub(crate) fn parse(json: &str) -> Result<Releases, String> {
    let document: Document =
        serde_json::from_str(json).map_err(|error| format!("not a package ({error})"))?;
    if document.name.is_none() && document.versions.is_none() {
        return Err("not a package: it has no name and no versions".to_owned());
    }
    let mut all: Vec<_> = (document.versions.into_iter().flatten())
        .filter(|(version, _)| is_safe_version(version))
        .map(|(version, manifest)| {
            let manifest: Option<Manifest> = serde_json::from_str(manifest.get()).ok();
            let install_scripts = manifest.as_ref().and_then(Manifest::install_scripts);
            let manifest = manifest.unwrap_or_default();
            let dist = &manifest.dist;
            Release {
                install_scripts,
                standing: match &manifest.deprecated {
                    Value::String(why) if !why.is_empty() => {
                        Some(Standing::Deprecated(shorten(why, 300)))
                    }
                    Value::Bool(true) => Some(Standing::Deprecated(String::new())),
                    _ => None,
                },
                publisher: manifest.publisher(),
                attested: dist
                    .is_object()
                    .then(|| dist.field("attestations").is_object()),
                published_at: document.time[&version].as_str().and_then(parse_time),
                artifacts: hash(dist)
                    .map(|hash| (file_name(dist, &version), hash))
                    .into_iter()
                    .collect(),
                prerelease: VersionOrder::of(&version).is_prerelease(),
                version,
                ..Release::default()
            }
        })
        .collect();
    forget_unreported_provenance(&mut all);
    all.sort_by_cached_key(|release| (release.published_at, VersionOrder::of(&release.version)));
    let tagged = all
        .iter()
        .find(|release| document.tags.text("latest") == Some(&release.version));
    let highest = || {
        all.iter()
            .max_by_key(|release| (!release.prerelease, VersionOrder::of(&release.version)))
    };
    let latest = tagged
        .or_else(highest)
        .map(|release| release.version.clone());
    let tags = document.tags.as_object().into_iter().flatten();
    // The name may have gone to a new owner since, and the placeholder is then an old version.
    all.retain(|release| !is_placeholder(&release.version));
    Ok(Releases {
        takedown: (latest.as_ref().filter(|version| is_placeholder(version)))
            .map(|version| format!("npm holds its name with the security placeholder {version}")),
        tags: tags
            .filter_map(|(tag, version)| Some((tag.clone(), version.as_str()?.to_owned())))
            .collect(),
        latest,
        all,
    })
}

/// What npm publishes in the place of a package that it has removed.
fn is_placeholder(version: &str) -> bool {
    toolsweep_model::regex!(r"^0\.0\.\d+-security(\.\d+)?$").is_match(version)
}

/// A version is passed to commands, so it may hold only safe characters.
fn is_safe_version(version: &str) -> bool {
    Package::new(Ecosystem::Npm, "any", Some(version))
        .is_ok_and(|package| package.version().is_some())
}

fn file_name(dist: &Value, version: &str) -> String {
    let name = dist
        .text("tarball")
        .and_then(|url| url.split(['?', '#']).next()?.rsplit('/').next());
    name.filter(|name| name.ends_with(".tgz"))
        .map_or_else(|| format!("{version}.tgz"), str::to_owned)
}

/// The longest digest of `integrity`, else the old SHA-1 field.
fn hash(dist: &Value) -> Option<String> {
    let digests = dist
        .text("integrity")
        .unwrap_or_default()
        .split_whitespace()
        .filter_map(|digest| {
            let (algorithm, encoded) = digest.split_once('-')?;
            Some(format!(
                "{algorithm}:{}",
                hex::encode(BASE64_STANDARD.decode(encoded).ok()?)
            ))
        });
    digests.max_by_key(String::len).or_else(|| {
        Some(format!(
            "sha1:{}",
            dist.text("shasum")?.to_ascii_lowercase()
        ))
    })
}

//! What an npm registry answers.

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use crate::{
    NpmPackage,
    published::{Published, Release},
};

/// `base` is the registry's address, and `path` the decoded rest of the request's.
pub fn answer(published: &Published<NpmPackage>, base: &str, path: &str) -> Option<Response> {
    Some(match path.split_once("/-/") {
        Some((name, filename)) => published
            .release_of_file(name, filename)?
            .artifact
            .bytes
            .clone()
            .into_response(),
        None => Json(packument(base, published.releases(path)?)?).into_response(),
    })
}

fn packument(base: &str, releases: &[Release<NpmPackage>]) -> Option<Value> {
    let first = releases.iter().min_by_key(|release| &release.published)?;
    let latest = releases
        .iter()
        .max_by_key(|release| (release.is_tagged, &release.published))?;
    let mut document = json!({
        "_id": latest.package.name,
        "name": latest.package.name,
        "dist-tags": {"latest": latest.version},
        "time": {"created": first.published, "modified": latest.published},
    });
    if let Some(readme) = latest.package.files.get("README.md") {
        document["readme"] = String::from_utf8_lossy(readme).into();
    }
    for release in releases {
        document["time"][&release.version] = release.published.as_str().into();
        document["versions"][&release.version] = version_document(base, release);
    }
    Some(document)
}

fn version_document(
    base: &str,
    Release {
        package,
        artifact,
        version,
        ..
    }: &Release<NpmPackage>,
) -> Value {
    let mut document = package.manifest.clone();
    document["_id"] = format!("{}@{version}", package.name).into();
    document["dist"]["tarball"] = format!("{base}{}/-/{}", package.name, artifact.filename).into();
    document["dist"]["integrity"] = format!(
        "sha512-{}",
        STANDARD.encode(Sha512::digest(&artifact.bytes))
    )
    .into();
    if package.has_install_script() {
        document["hasInstallScript"] = true.into();
    }
    document
}

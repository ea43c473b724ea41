//! What a Python simple index answers: PEP 691's JSON, or PEP 503's HTML.

use axum::{
    http::header::CONTENT_TYPE,
    response::{Html, IntoResponse, Response},
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{
    PyPackage,
    published::{Published, Release},
    py_package::normalise,
};

const JSON_TYPE: &str = "application/vnd.pypi.simple.v1+json";

/// `base` is the index's address, and `path` the decoded rest of the request's.
pub fn answer(
    published: &Published<PyPackage>,
    base: &str,
    path: &str,
    accept: &str,
) -> Option<Response> {
    let html = accept.contains("html") && !accept.contains(JSON_TYPE);
    let (name, filename) = path.split_once('/').unwrap_or((path, ""));
    let name = normalise(name);
    if name.is_empty() {
        Some(project_list(published, html))
    } else if filename.is_empty() {
        Some(project_page(
            &name,
            &format!("{base}{name}/"),
            published.releases(&name)?,
            html,
        ))
    } else if let Some(filename) = filename.strip_suffix(".metadata") {
        Some(
            published
                .release_of_file(&name, filename)?
                .package
                .metadata()
                .into_response(),
        )
    } else {
        Some(
            published
                .release_of_file(&name, filename)?
                .artifact
                .bytes
                .clone()
                .into_response(),
        )
    }
}

fn project_list(published: &Published<PyPackage>, html: bool) -> Response {
    if html {
        return html_page(
            published
                .names()
                .map(|name| format!("<a href=\"{name}/\">{name}</a>\n")),
        );
    }
    json_page(
        json!({"projects": Value::from_iter(published.names().map(|name| json!({"name": name})))}),
    )
}

fn project_page(name: &str, folder: &str, releases: &[Release<PyPackage>], html: bool) -> Response {
    if html {
        return html_page(releases.iter().map(|release| file_link(folder, release)));
    }
    json_page(json!({
        "name": name,
        "versions": Value::from_iter(releases.iter().map(|release| release.version.as_str())),
        "files": Value::from_iter(releases.iter().map(|release| file_entry(folder, release))),
    }))
}

fn file_entry(
    folder: &str,
    Release {
        artifact,
        package,
        published,
        ..
    }: &Release<PyPackage>,
) -> Value {
    let metadata = if package.source_only {
        json!(false)
    } else {
        json!({"sha256": sha256(package.metadata())})
    };
    json!({
        "filename": artifact.filename,
        "url": format!("{folder}{}", artifact.filename),
        "hashes": {"sha256": sha256(&artifact.bytes)},
        "core-metadata": metadata,
        "requires-python": package.requires_python,
        "size": artifact.bytes.len(),
        "upload-time": published,
        "yanked": false,
    })
}

fn file_link(
    folder: &str,
    Release {
        artifact, package, ..
    }: &Release<PyPackage>,
) -> String {
    let python = package
        .requires_python
        .as_ref()
        .map_or_else(String::new, |specifier| {
            format!(
                " data-requires-python=\"{}\"",
                specifier.replace('<', "&lt;").replace('>', "&gt;")
            )
        });
    let (filename, hash) = (&artifact.filename, sha256(&artifact.bytes));
    format!("<a href=\"{folder}{filename}#sha256={hash}\"{python}>{filename}</a>\n")
}

fn json_page(mut page: Value) -> Response {
    page["meta"] = json!({"api-version": "1.1"});
    ([(CONTENT_TYPE, JSON_TYPE)], page.to_string()).into_response()
}

fn html_page(links: impl Iterator<Item = String>) -> Response {
    Html(format!(
        "<!DOCTYPE html>\n<html><body>\n{}</body></html>\n",
        String::from_iter(links)
    ))
    .into_response()
}

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

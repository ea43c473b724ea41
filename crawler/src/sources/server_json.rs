//! An entry of the official registry, in today's shape or an earlier flat, snake-case one.

use serde_json::Value;
use toolsweep_model::{Ecosystem, ListedTarget, Listing, ListingStatus};

use super::{hints, listed};
use crate::json::Fields;

pub(super) fn listing(entry: &Value) -> Result<Listing, String> {
    let server = entry.get("server").unwrap_or(entry);
    let name = server.text("name").ok_or("the entry has no name")?;
    let detail = server.field("versionDetail");
    let records = [
        entry
            .field("_meta")
            .field("io.modelcontextprotocol.registry/official"),
        server
            .field("_meta")
            .field("io.modelcontextprotocol.registry/official"),
        entry.field("x-io.modelcontextprotocol.registry"),
        server,
    ];
    let time = |key| records.iter().find_map(|record| record.time(key));
    let status = records
        .iter()
        .find_map(|record| record.text("status"))
        .map(str::to_ascii_lowercase);
    let listing = Listing {
        name: name.to_owned(),
        version: server
            .scalar("version")
            .or_else(|| detail.scalar("version")),
        status: match status.as_deref() {
            Some("deleted") => ListingStatus::Deleted,
            Some("deprecated") => ListingStatus::Deprecated,
            _ => ListingStatus::Active,
        },
        description: server.text("description").map(str::to_owned),
        repository: server
            .field("repository")
            .text("url")
            .or(server.text("repository"))
            .map(str::to_owned),
        published_at: time("publishedAt").or_else(|| detail.time("releaseDate")),
        updated_at: time("updatedAt"),
        ..Listing::default()
    };

    // A package may be listed once for each transport; the hints for stdio come first.
    let mut packages: Vec<_> = server.list("packages").iter().collect();
    packages.sort_by_key(|package| !speaks_stdio(package));
    let mistyped = ["packages", "remotes"]
        .into_iter()
        .filter(|key| !matches!(server.field(key), Value::Null | Value::Array(_)))
        .map(|key| Err(format!("`{key}` is not a list")));
    let targets = packages
        .into_iter()
        .map(package)
        .chain(server.list("remotes").iter().map(remote));
    Ok(listed::with_targets(listing, targets.chain(mistyped)))
}

fn speaks_stdio(package: &Value) -> bool {
    package
        .field("transport")
        .text("type")
        .is_none_or(|transport| transport == "stdio")
}

fn package(package: &Value) -> Result<ListedTarget, String> {
    let identifier = package
        .text("identifier")
        .or(package.text("name"))
        .ok_or("a package has no identifier")?;
    let kind = package
        .text("registryType")
        .or(package.text("registryName"));
    let kind = kind
        .ok_or("a package has no registry type")?
        .to_ascii_lowercase();
    match kind.parse::<Ecosystem>() {
        Ok(ecosystem) => Ok(ListedTarget {
            hints: hints::of_package(package, speaks_stdio(package)),
            ..listed::package(ecosystem, identifier)?
        }),
        Err(_) => Ok(listed::other_kind(&kind, identifier)),
    }
}

fn remote(remote: &Value) -> Result<ListedTarget, String> {
    listed::remote(&hints::fill(
        remote.text("url").ok_or("a remote has no address")?,
        remote,
    ))
}

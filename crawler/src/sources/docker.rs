//! Docker's MCP catalogue: one YAML file whose `registry` maps names to servers.

use serde_json::Value;
use toolsweep_model::{Listing, Registry};

use super::listed;
use crate::{
    http::{Http, Request},
    json::Fields,
    rows::Rows,
};

pub(crate) async fn crawl(http: &Http, registry: &Registry, rows: &mut Rows) -> Result<(), String> {
    let listings = http.get(Request::below(registry, "", "*/*"), parse).await;
    rows.extend(listings.map_err(|failure| failure.reason)?);
    Ok(())
}

pub(super) fn parse(text: &str) -> Result<Vec<Listing>, String> {
    // The catalogue is also published as JSON, whose surrogate escapes YAML refuses.
    let catalogue: Value = serde_json::from_str(text)
        .or_else(|_| serde_norway::from_str(text))
        .map_err(|error| format!("not YAML ({error})"))?;
    let servers = catalogue
        .field("registry")
        .as_object()
        .ok_or("not a catalogue: it has no `registry` map")?;
    Ok(servers
        .iter()
        .map(|(name, server)| listing(name, server))
        .collect())
}

fn listing(name: &str, server: &Value) -> Listing {
    if !server.is_object() {
        return listed::invalid(Some(name), None, "", "the entry is not a map");
    }
    let listing = Listing {
        name: name.to_owned(),
        description: server.text("description").map(str::to_owned),
        repository: server
            .text("upstream")
            .or(server.text("source"))
            .map(str::to_owned),
        published_at: server.time("dateAdded"),
        ..Listing::default()
    };
    let image = server
        .text("image")
        .map(|image| Ok(listed::other_kind("oci", image)));
    let remote = server
        .field("remote")
        .text("url")
        .or(server.text("sseEndpoint"))
        .map(listed::remote);
    listed::with_targets(listing, image.into_iter().chain(remote))
}

//! PyPI's simple index, filtered by name: it has no search.

use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use toolsweep_model::{Ecosystem, Listing, Registry};

use super::{listed, page::Format};
use crate::{
    html,
    http::{Http, Request},
    json::Fields,
    releases::SIMPLE_API,
    rows::Rows,
};

const FORMAT: Format = Format {
    list: "projects",
    wrapper: "project",
    listing: project,
};

#[derive(Deserialize)]
struct Index<'a> {
    #[serde(borrow)]
    projects: Vec<&'a RawValue>,
}

pub(crate) async fn crawl(http: &Http, registry: &Registry, rows: &mut Rows) -> Result<(), String> {
    let listings = http
        .get(Request::below(registry, "", SIMPLE_API), parse)
        .await;
    rows.extend(listings.map_err(|failure| failure.reason)?);
    Ok(())
}

pub(super) fn parse(text: &str) -> Result<Vec<Listing>, String> {
    if text.starts_with('{') {
        let index: Index =
            serde_json::from_str(text).map_err(|error| format!("not a simple index ({error})"))?;
        let candidates = index
            .projects
            .iter()
            .map(|entry| entry.get())
            .filter(|json| is_about_mcp(json));
        return Ok(candidates.map(|json| FORMAT.entry(json)).collect());
    }
    let lower = text.to_ascii_lowercase();
    if lower.contains("<html") && !lower.contains("</html>") {
        return Err("the index is cut short".to_owned());
    }
    if !html::links(text).any(|link| leads_to_project(&link)) {
        return Err("not a simple index: it links to no project".to_owned());
    }
    Ok(html::links(text)
        .filter(|link| is_about_mcp(link.text))
        .map(|link| listing(link.text))
        .collect())
}

/// Tells an index from a sign-in page, which has links too.
fn leads_to_project(link: &html::Link) -> bool {
    let normalised = |name: &str| listed::package(Ecosystem::Pypi, name).ok();
    let href = link.attribute("href").unwrap_or_default();
    let folder = href
        .trim_end_matches("index.html")
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .and_then(normalised);
    folder.is_some() && folder == normalised(link.text)
}

/// By word, because `memcpy` and `mcpi` hold the letters too.
fn is_about_mcp(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let mut words = name.split(|c: char| !c.is_ascii_alphanumeric());
    words.any(|word| word.ends_with("mcp") || word.contains("mcpserver"))
        || name
            .replace(['-', '_', '.'], "")
            .contains("modelcontextprotocol")
}

fn project(project: &Value) -> Result<Listing, String> {
    Ok(listing(
        project.text("name").ok_or("the project has no name")?,
    ))
}

fn listing(name: &str) -> Listing {
    let listing = Listing {
        name: name.to_owned(),
        ..Listing::default()
    };
    listed::with_targets(listing, [listed::package(Ecosystem::Pypi, name)])
}

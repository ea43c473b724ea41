//! npm's keyword search.

use std::collections::HashSet;

use serde_json::Value;
use toolsweep_model::{Ecosystem, Listing, Registry};

use super::{listed, page::Format};
use crate::{
    http::{Http, Request},
    json::Fields,
    rows::Rows,
};

pub(super) const FORMAT: Format = Format {
    list: "objects",
    wrapper: "package",
    listing,
};

/// The most specific keyword comes first, in case the search stops answering.
const KEYWORDS: &[&str] = &[
    "mcp-server",
    "modelcontextprotocol",
    "model-context-protocol",
    "mcp",
];
const PAGE_SIZE: usize = 250;
const MAX_RESULTS: usize = 10_000;

pub(crate) async fn crawl(http: &Http, registry: &Registry, rows: &mut Rows) -> Result<(), String> {
    let mut outcome = Ok(());
    for keyword in KEYWORDS {
        let searched = search(http, registry, keyword, rows).await;
        outcome = outcome.and(searched.map_err(|why| format!("keyword {keyword}: {why}")));
    }
    outcome
}

async fn search(
    http: &Http,
    registry: &Registry,
    keyword: &str,
    rows: &mut Rows,
) -> Result<(), String> {
    let (text, size) = (format!("keywords:{keyword}"), PAGE_SIZE.to_string());
    let mut names = HashSet::new();
    let mut offset = 0;
    for _ in 0..http.options.max_pages {
        let query = [
            ("text", text.as_str()),
            ("size", &size),
            ("from", &offset.to_string()),
        ];
        let page = http
            .get(Request::page(registry, "-/v1/search", &query), |json| {
                FORMAT.page(json)
            })
            .await;
        let page = page.map_err(|failure| failure.reason)?;

        let (known, count) = (names.len(), page.listings.len());
        names.extend(page.listings.iter().map(|listing| listing.name.clone()));
        rows.extend(page.listings);
        // Past its depth limit, a search gives nothing or starts again.
        if names.len() == known {
            return match page.total.filter(|total| *total > offset) {
                Some(total) => Err(format!(
                    "the search gives only {offset} of its {total} results"
                )),
                None => Ok(()),
            };
        }
        offset += count;
        // Some registries report the page's length as the total, so a full page is never taken for
        // the last.
        if count < PAGE_SIZE && page.total.is_some_and(|total| offset >= total) {
            return Ok(());
        }
        if offset >= MAX_RESULTS {
            break;
        }
    }
    Err(format!(
        "the search was read to a depth of {offset} results only"
    ))
}

fn listing(result: &Value) -> Result<Listing, String> {
    let package = result.get("package").unwrap_or(result);
    let name = package.text("name").ok_or("the result has no name")?;
    let listing = Listing {
        name: name.to_owned(),
        version: package.scalar("version"),
        description: package.text("description").map(str::to_owned),
        repository: package.field("links").text("repository").map(str::to_owned),
        published_at: package.time("date"),
        updated_at: result.time("updated"),
        ..Listing::default()
    };
    Ok(listed::with_targets(
        listing,
        [listed::package(Ecosystem::Npm, name)],
    ))
}

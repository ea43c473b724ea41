//! The official MCP registry, and anything that speaks its API.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};
use toolsweep_model::{Crawl, Registry};

use super::{page::Format, server_json};
use crate::{
    http::{Http, Request},
    rows::Rows,
};

pub(super) const FORMAT: Format = Format {
    list: "servers",
    wrapper: "server",
    listing: server_json::listing,
};

/// Covers entries that were written late, or served from a cache.
const OVERLAP: SignedDuration = SignedDuration::from_hours(1);
const MAX_PAGES_WITH_NOTHING_NEW: usize = 20;
const MAX_ROWS: usize = 3_000_000;

pub(crate) async fn crawl(
    http: &Http,
    registry: &Registry,
    previous: Option<&Crawl>,
    rows: &mut Rows,
) -> Result<(), String> {
    let since = previous.and_then(watermark);
    read_pages(http, registry, since, rows).await?;
    match previous {
        Some(previous) if since.is_some() => rows.keep_unreached(previous, true),
        _ => {
            rows.check_plausible(previous)?;
            previous.inspect(|previous| rows.mark_missing_deleted(previous));
        }
    }
    Ok(())
}

/// Up to when a crawl has seen every change. Either clock may be ahead, so the earlier of the two
/// counts.
fn watermark(previous: &Crawl) -> Option<Timestamp> {
    if previous.incomplete.is_some() {
        return None;
    }
    let last_change = previous
        .listings
        .iter()
        .filter_map(|row| row.updated_at.or(row.published_at))
        .max()?;
    last_change
        .min(previous.started_at)
        .checked_sub(OVERLAP)
        .ok()
}

async fn read_pages(
    http: &Http,
    registry: &Registry,
    since: Option<Timestamp>,
    rows: &mut Rows,
) -> Result<(), String> {
    let since = since.map(|since| format!("{since:.0}"));
    let mut cursor = None::<String>;
    let mut cursors = HashSet::new();
    let mut last_useful_page = 0;
    for number in 1..=http.options.max_pages {
        let mut query = vec![("limit", "100")];
        query.extend(since.as_deref().map(|since| ("updated_since", since)));
        query.extend(cursor.as_deref().map(|cursor| ("cursor", cursor)));
        let page = http
            .get(Request::page(registry, "v0.1/servers", &query), |json| {
                FORMAT.page(json)
            })
            .await;
        let page = page.map_err(|failure| format!("page {number}: {}", failure.reason))?;

        let known = rows.len();
        rows.extend(page.listings);
        if rows.len() > known {
            last_useful_page = number;
        }
        let Some(next) = page.next_cursor else {
            return Ok(());
        };
        if !cursors.insert(next.clone()) {
            return Err(format!("page {number} repeats an earlier cursor"));
        }
        if number - last_useful_page >= MAX_PAGES_WITH_NOTHING_NEW {
            return Err(format!(
                "its pages do not end: nothing new came after page {last_useful_page}"
            ));
        }
        if rows.len() > MAX_ROWS {
            return Err(format!("it lists more than {MAX_ROWS} entries"));
        }
        cursor = Some(next);
    }
    Err(format!(
        "its pages do not end: stopped after {}",
        http.options.max_pages
    ))
}

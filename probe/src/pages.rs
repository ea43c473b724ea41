//! Reads one list through all its pages.

use std::{
    collections::HashSet,
    hash::{BuildHasher, RandomState},
};

use serde_json::{Value, json, value::RawValue};
use tokio::time::Instant;
use toolsweep_model::Raw;

use crate::{
    Limits,
    fault::Fault,
    json, protocol,
    session::{Session, Transport},
};

#[derive(Debug, Clone, Copy)]
pub(crate) struct ListKind {
    pub method: &'static str,
    /// Holds the items in a result.
    pub key: &'static str,
    pub capability: &'static str,
}

impl ListKind {
    pub const TOOLS: Self = Self {
        method: "tools/list",
        key: "tools",
        capability: "tools",
    };
    pub const PROMPTS: Self = Self {
        method: "prompts/list",
        key: "prompts",
        capability: "prompts",
    };
    pub const RESOURCES: Self = Self {
        method: "resources/list",
        key: "resources",
        capability: "resources",
    };
    pub const TEMPLATES: Self = Self {
        method: "resources/templates/list",
        key: "resourceTemplates",
        capability: "resources",
    };
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Bounds {
    pub until: Instant,
    pub bytes: usize,
    pub pages: usize,
    pub items: usize,
}

impl Bounds {
    pub fn of_tools(limits: &Limits, until: Instant) -> Self {
        Self {
            until,
            bytes: limits.max_bytes,
            pages: limits.max_pages,
            items: limits.max_tools,
        }
    }
}

pub(crate) struct Listed {
    pub items: Vec<Raw>,
    /// Why the list may have more items than these.
    pub cut: Option<Fault>,
}

pub(crate) async fn list<T: Transport>(
    session: &mut Session<'_, T>,
    kind: ListKind,
    bounds: Bounds,
) -> Listed {
    session.transport.allow(bounds.bytes);
    let mut items = Vec::new();
    let cut = read_pages(session, kind, bounds, &mut items).await.err();
    items.truncate(bounds.items);
    Listed { items, cut }
}

async fn read_pages<T: Transport>(
    session: &mut Session<'_, T>,
    kind: ListKind,
    bounds: Bounds,
    items: &mut Vec<Raw>,
) -> Result<(), Fault> {
    let hasher = RandomState::new();
    let (mut seen_pages, mut seen_cursors) = (HashSet::new(), HashSet::new());
    let mut cursor = None::<Value>;
    for _ in 0..bounds.pages {
        // One more than fits, to tell a list that just fits from one that does not.
        let room = (bounds.items - items.len()).saturating_add(1);
        // `""` is a valid cursor, but some servers write it for "no more". Asking for it tells
        // which.
        let may_have_ended = cursor.as_ref().is_some_and(|cursor| cursor == "");
        let params = cursor.map_or_else(|| json!({}), |cursor| json!({"cursor": cursor}));
        let result = match session.request(kind.method, params, bounds.until).await {
            Ok(result) => result,
            Err(fault) if may_have_ended && fault.has_code(protocol::INVALID_PARAMS) => {
                return Ok(());
            }
            Err(fault) => {
                let partial = String::from_utf8_lossy(session.transport.unfinished());
                items.extend(
                    json::salvage(&partial, kind.key, room)
                        .into_iter()
                        .map(Raw::from),
                );
                return Err(fault);
            }
        };
        let (page, next) = split_page(&result, kind)?;
        let is_new = seen_pages.insert(hasher.hash_one(page.get()));
        if is_new {
            items.extend(json::items(page.get(), room).into_iter().map(Raw::from));
        }
        if items.len() > bounds.items {
            return Err(Fault::Limit(format!(
                "there are more than the limit of {} items",
                bounds.items
            )));
        }
        let Some(next) = next else { return Ok(()) };
        if may_have_ended
            && (!is_new || (next.get() == "\"\"" && json::items(page.get(), 1).is_empty()))
        {
            return Ok(());
        }
        if !seen_cursors.insert(hasher.hash_one(next.get())) {
            return Err(Fault::Malformed(
                "the server repeated a cursor, so its pages never end".to_owned(),
            ));
        }
        cursor = Some(
            json::small_tree(next)
                .ok_or_else(|| Fault::Limit("a cursor is too long".to_owned()))?,
        );
    }
    Err(Fault::Limit(format!(
        "there are more than the limit of {} pages",
        bounds.pages
    )))
}

/// The array of items, and the next cursor.
fn split_page(result: &Raw, kind: ListKind) -> Result<(&RawValue, Option<&RawValue>), Fault> {
    match json::fields(result.as_str(), [kind.key, "nextCursor"]) {
        // Go writes an empty list as null.
        Some([Some(page), next]) if page.get().starts_with('[') || json::is_null(page) => {
            Ok((page, next.filter(|next| !json::is_null(next))))
        }
        _ => Err(Fault::Malformed(format!(
            "the result has no `{}` array",
            kind.key
        ))),
    }
}

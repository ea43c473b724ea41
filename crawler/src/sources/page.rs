//! A JSON page of entries. Each entry is parsed alone, so that a bad one loses no other.

use std::collections::HashMap;

use serde_json::{Value, value::RawValue};
use toolsweep_model::Listing;

use super::listed::invalid;
use crate::json::Fields;

const MAX_ENTRY_BYTES: usize = 1 << 20;

pub(super) struct Format {
    /// The key of a page's list.
    pub list: &'static str,
    /// The key under which an entry may wrap its name and version.
    pub wrapper: &'static str,
    pub listing: fn(&Value) -> Result<Listing, String>,
}

pub(super) struct Page {
    pub listings: Vec<Listing>,
    pub next_cursor: Option<String>,
    pub total: Option<usize>,
}

type Members<'a> = HashMap<String, &'a RawValue>;

fn member(members: &Members, key: &str) -> Value {
    members
        .get(key)
        .and_then(|raw| serde_json::from_str(raw.get()).ok())
        .unwrap_or_default()
}

impl Format {
    pub fn page(&self, json: &str) -> Result<Page, String> {
        let members: Members =
            serde_json::from_str(json).map_err(|error| format!("not a JSON object ({error})"))?;
        // Go writes an empty list as null.
        let entries = members
            .get(self.list)
            .and_then(|list| serde_json::from_str(list.get()).ok());
        let entries: Option<Vec<&RawValue>> =
            entries.ok_or_else(|| format!("it has no `{}` list", self.list))?;
        Ok(Page {
            listings: entries
                .into_iter()
                .flatten()
                .map(|entry| self.entry(entry.get()))
                .collect(),
            next_cursor: match member(&members, "metadata").field("nextCursor") {
                Value::Null => None,
                Value::String(cursor) => Some(cursor.clone()).filter(|cursor| !cursor.is_empty()),
                other => Some(other.to_string()),
            },
            total: member(&members, "total")
                .as_u64()
                .and_then(|total| total.try_into().ok()),
        })
    }

    pub fn entry(&self, json: &str) -> Listing {
        let parsed = match json.len() {
            ..=MAX_ENTRY_BYTES => {
                serde_json::from_str(json).map_err(|error| format!("unreadable JSON: {error}"))
            }
            _ => Err(format!("the entry is larger than {MAX_ENTRY_BYTES} bytes")),
        };
        parsed
            .and_then(|entry| (self.listing)(&entry))
            .unwrap_or_else(|reason| {
                let outer: Members = serde_json::from_str(json).unwrap_or_default();
                let inner = outer
                    .get(self.wrapper)
                    .and_then(|raw| serde_json::from_str(raw.get()).ok());
                let members = inner.unwrap_or(outer);
                invalid(
                    member(&members, "name").as_str(),
                    member(&members, "version").as_str(),
                    json,
                    &reason,
                )
            })
    }
}

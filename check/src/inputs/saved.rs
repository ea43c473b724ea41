//! Tool lists that were saved by toolsweep, by another collector or by hand.

use jiff::{Timestamp, civil::DateTime, tz::Offset};
use serde_json::{Value, json, value::RawValue};
use toolsweep_model::{Capture, Offer, Provenance, Raw, Reading, Status};

use crate::inputs::{
    Error,
    json::{Node, Object},
    transcript,
};

/// One server's list in a file.
#[derive(Debug, Clone, PartialEq)]
pub struct SavedList {
    /// Any label, as the file gave it.
    pub target: Option<String>,
    /// Its `at`, or a capture's `captured_at`. A date is its midnight, and a time with no offset is
    /// UTC.
    pub at: Option<Timestamp>,
    /// Where the JSON value that holds it begins.
    pub line: usize,
    pub reading: Reading,
    pub missing_env: Vec<String>,
    pub provenance: Option<Provenance>,
}

impl SavedList {
    pub(crate) fn new(line: usize, reading: Reading) -> Self {
        Self {
            target: None,
            at: None,
            line,
            reading,
            missing_env: Vec::new(),
            provenance: None,
        }
    }

    /// The arguments stand in for what the file did not say.
    pub fn into_capture(self, target: &str, at: Timestamp) -> Capture {
        Capture {
            target: self.target.as_deref().unwrap_or(target).into(),
            parts: Default::default(),
            captured_at: self.at.unwrap_or(at),
            reading: self.reading,
            missing_env: self.missing_env,
            provenance: self.provenance,
        }
    }
}

/// A date or a timestamp, as `at` takes it.
pub fn parse_time(text: &str) -> Option<Timestamp> {
    let in_utc = || {
        Offset::UTC
            .to_timestamp(text.trim().parse::<DateTime>().ok()?)
            .ok()
    };
    text.trim().parse().ok().or_else(in_utc)
}

/// Such a document is never taken for a config: what a server sent must not name what is started.
pub(crate) fn may_hold_lists(document: &Node, line: usize) -> Result<bool, Error> {
    let is_list = |object: &Object| {
        ["target", "jsonrpc", "result"]
            .iter()
            .any(|key| object.has(key))
    };
    Ok(match document {
        Node::Array(items) => items.iter().copied().filter_map(Object::of).any(|item| {
            let is_server = ["command", "url", "transport"]
                .iter()
                .any(|key| item.has(key));
            !is_server || is_list(&item) || item.has("tools") || item.has("inputSchema")
        }),
        Node::Object(object) => {
            let objects = |key| {
                Ok::<_, Error>(
                    object
                        .array(key, line)?
                        .into_iter()
                        .flatten()
                        .filter_map(Object::of),
                )
            };
            is_list(object)
                || objects("tools")?.next().is_some()
                || objects("servers")?.any(|server| is_list(&server) || server.has("tools"))
        }
    })
}

/// Never empty.
pub(crate) fn lists(documents: Vec<(usize, Node)>) -> Result<Vec<SavedList>, Error> {
    let is_alone = documents.len() == 1;
    let (mut lists, mut messages, mut stray) = (Vec::new(), Vec::new(), None);
    for (line, node) in documents {
        let members = match node {
            Node::Array(items) if is_tool_array(&items) => {
                lists.push(SavedList::new(
                    line,
                    Reading::of(Offer::of_tools(owned(&items))),
                ));
                continue;
            }
            Node::Array(items) => items.into_iter().map(Object::of).collect(),
            Node::Object(object) => match object
                .array("servers", line)?
                .filter(|_| !object.has("tools"))
            {
                Some(servers) => servers.into_iter().map(Object::of).collect(),
                None => vec![Some(object)],
            },
        };
        for member in members {
            match member {
                Some(object) if is_record(&object) => lists.push(record(&object, line)?),
                Some(object)
                    if object.has("jsonrpc") || object.has("result") || is_error_reply(&object) =>
                {
                    messages.push((line, object));
                }
                _ => stray = stray.or(Some(line)),
            }
        }
    }
    // Only among a server's messages is other JSON harmless: it is that server's log.
    if let Some(line) = stray.filter(|_| !lists.is_empty() || (messages.is_empty() && !is_alone)) {
        return Err(Error::Record {
            line,
            problem: NO_TOOLS,
        });
    }
    lists.extend(transcript::sessions(&messages)?);
    if lists.is_empty() {
        Err(Error::NoToolList)
    } else {
        Ok(lists)
    }
}

const NO_TOOLS: &str =
    "an entry holds no tool list: it needs \"tools\":[…], with an object for each tool";

fn is_record(object: &Object) -> bool {
    object.has("tools") || (object.has("target") && !object.has("level"))
}

fn is_error_reply(object: &Object) -> bool {
    object.has("error") && object.has("id")
}

/// A server also has a `name`, so this is a list of tools only if no item looks like a server.
fn is_tool_array(items: &[&RawValue]) -> bool {
    let objects = || items.iter().copied().filter_map(Object::of);
    let is_tool = |object: &Object| object.has("inputSchema");
    let is_server =
        |object: Object| !is_tool(&object) && (object.has("tools") || object.has("jsonrpc"));
    items.is_empty()
        || (objects().any(|object| object.has("name") || is_tool(&object))
            && !objects().any(is_server))
}

pub(crate) fn owned(items: &[&RawValue]) -> Vec<Raw> {
    items.iter().copied().map(Raw::from).collect()
}

pub(crate) fn has_next_page(object: &Object) -> bool {
    ["nextCursor", "next_cursor"]
        .iter()
        .filter_map(|key| object.get(key))
        .any(|cursor| cursor.get() != "\"\"")
}

pub(crate) const MISSING_PAGE: &str = "the list has a further page (nextCursor) that was not saved";

fn record(object: &Object, line: usize) -> Result<SavedList, Error> {
    let bad = |problem| Error::Record { line, problem };
    let target = object.read::<String>("target");
    if target.is_none() && object.has("target") {
        return Err(bad("`target` is not a string"));
    }
    let time = |key| object.read::<String>(key).as_deref().and_then(parse_time);
    let at = match object.has("at") {
        true => Some(time("at").ok_or(bad(
            "`at` is not a date: write 2026-01-31 or 2026-01-31T12:00:00Z",
        ))?),
        false => time("captured_at"),
    };
    Ok(SavedList {
        target: target.filter(|target| !target.trim().is_empty()),
        at,
        line,
        reading: reading(object, line)?,
        missing_env: object.read("missing_env").unwrap_or_default(),
        provenance: object.read("provenance"),
    })
}

fn reading(object: &Object, line: usize) -> Result<Reading, Error> {
    let bad = |problem| Error::Record { line, problem };
    let status = object.read::<Status>("status");
    let Some(tools) = object.array("tools", line)? else {
        return Err(bad(match status {
            Some(_) => {
                "it is a summary and holds no tool list: save `toolsweep capture --format json` \
                    instead"
            }
            None => NO_TOOLS,
        }));
    };
    if status.is_none() && object.has("status") && object.has("truncated") {
        return Err(bad(
            "`status` is none that this version knows: update toolsweep",
        ));
    }
    if status.is_none()
        && !tools.is_empty()
        && !tools.iter().any(|tool| tool.get().starts_with('{'))
    {
        return Err(bad(NO_TOOLS));
    }
    let list = |key| Ok::<_, Error>(object.array(key, line)?.as_deref().map(owned));
    let mut reading = Reading::of(Offer {
        handshake: handshake(object),
        tools: owned(&tools),
        relisted_tools: list("relisted_tools")?,
        prompts: list("prompts")?.unwrap_or_default(),
        resources: list("resources")?.unwrap_or_default(),
        resource_templates: list("resource_templates")?
            .or(list("resourceTemplates")?)
            .unwrap_or_default(),
        unread: object.read("unread").unwrap_or_default(),
        known_fields: object.read("known_fields"),
    });
    let reason = |fallback: &str| object.read("reason").or_else(|| Some(fallback.to_owned()));
    if has_next_page(object) {
        (reading.truncated, reading.reason) = (true, Some(MISSING_PAGE.to_owned()));
    }
    if object.read("truncated") == Some(true) {
        (reading.truncated, reading.reason) = (true, reason("the list was saved as truncated"));
    }
    if let Some(status) = status.filter(|status| *status != Status::Ok) {
        (reading.status, reading.reason) = (status, reason("the file gives no reason"));
        let had_answered = status == Status::Empty || !tools.is_empty() || object.has("tool_count");
        reading.offer = reading.offer.filter(|_| had_answered);
    }
    Ok(reading)
}

/// A capture holds the instructions twice. Where the two differ, neither goes unread.
fn handshake(object: &Object) -> Option<Raw> {
    let saved = object.get("handshake").map(Raw::from);
    let Some(Value::String(beside)) = object
        .get("instructions")
        .map(|text| Raw::from(text).value())
    else {
        return saved;
    };
    let mut tree = saved
        .as_ref()
        .map(Raw::value)
        .filter(Value::is_object)
        .unwrap_or_else(|| json!({}));
    tree["instructions"] = match tree["instructions"].as_str() {
        Some(inside) if inside == beside => return saved,
        Some(inside) => format!("{beside}\n{inside}").into(),
        None => beside.into(),
    };
    Some(Raw::from(&tree))
}

//! JSON-RPC messages, from one reply to whole sessions, with or without their requests.

use std::collections::{BTreeMap, HashMap};

use toolsweep_model::{Offer, Raw, Reading, Status, text::shorten};

use crate::inputs::{
    Error, SavedList,
    json::Object,
    saved::{MISSING_PAGE, has_next_page, owned},
};

/// Each list's key in a result, and the method that asks for it.
const LISTS: [(&str, &str); 4] = [
    ("tools", "tools/list"),
    ("prompts", "prompts/list"),
    ("resources", "resources/list"),
    ("resourceTemplates", "resources/templates/list"),
];
const METHOD_NOT_FOUND: i64 = -32601;

struct Listing {
    items: Vec<Raw>,
    awaits_page: bool,
}

#[derive(Default)]
struct Session {
    line: usize,
    handshake: Option<Raw>,
    listings: HashMap<&'static str, Vec<Listing>>,
    /// By list. An error whose request was not saved counts against the tools.
    errors: BTreeMap<&'static str, String>,
}

struct Request {
    list: Option<&'static str>,
    is_first_page: bool,
}

pub(crate) fn sessions(messages: &[(usize, Object)]) -> Result<Vec<SavedList>, Error> {
    let mut found = Vec::new();
    let mut session = Session {
        line: messages.first().map_or(1, |(line, _)| *line),
        ..Session::default()
    };
    let mut requests = HashMap::new();
    for &(line, ref message) in messages {
        let id = message.get("id").map(|id| id.get());
        if let Some(method) = message.read::<String>("method") {
            let list = LISTS
                .iter()
                .find(|(_, asks)| *asks == method)
                .map(|(list, _)| *list);
            let has_cursor = message
                .get("params")
                .and_then(Object::of)
                .is_some_and(|params| params.has("cursor"));
            let list = list.or((method == "initialize").then_some("tools"));
            requests.extend(id.map(|id| {
                (
                    id,
                    Request {
                        list,
                        is_first_page: !has_cursor,
                    },
                )
            }));
        }
        if let Some(error) = message.get("error") {
            let list = id
                .and_then(|id| requests.remove(id))
                .map_or(Some("tools"), |request| request.list);
            let error = Raw::from(error).value();
            let words = error["message"]
                .as_str()
                .or(error.as_str())
                .unwrap_or("it has no message");
            let list = list.filter(|list| *list == "tools" || error["code"] != METHOD_NOT_FOUND);
            session.errors.extend(list.map(|list| {
                (
                    list,
                    format!("the reply is an error: {}", shorten(words, 300)),
                )
            }));
        }
        let Some((raw, result)) = message
            .get("result")
            .and_then(|raw| Some((raw, Object::of(raw)?)))
        else {
            continue;
        };
        if [
            "protocolVersion",
            "supportedVersions",
            "serverInfo",
            "instructions",
        ]
        .iter()
        .any(|key| result.has(key))
        {
            if session.handshake.is_some() && session.listings.contains_key("tools") {
                found.extend(
                    std::mem::replace(
                        &mut session,
                        Session {
                            line,
                            ..Session::default()
                        },
                    )
                    .finish(),
                );
            }
            // Errors before the handshake are ignored: the client was still finding the protocol
            // version.
            session.errors.clear();
            session.handshake = Some(raw.into());
        }
        let is_first_page = id
            .and_then(|id| requests.remove(id))
            .is_some_and(|request| request.is_first_page);
        for (list, _) in LISTS {
            let Some(items) = result.array(list, line)? else {
                continue;
            };
            let listings = session.listings.entry(list).or_default();
            let earlier = listings.pop_if(|last| last.awaits_page && !is_first_page);
            let mut all = earlier.map(|listing| listing.items).unwrap_or_default();
            all.extend(owned(&items));
            listings.push(Listing {
                items: all,
                awaits_page: has_next_page(&result),
            });
        }
    }
    if !found.is_empty() && session.errors.is_empty() {
        session
            .errors
            .insert("tools", "the session ends before its tool list".to_owned());
    }
    found.extend(session.finish());
    Ok(found)
}

impl Session {
    fn finish(mut self) -> Option<SavedList> {
        let error = self.errors.remove("tools");
        let Some(tools) = self.listings.remove("tools") else {
            return Some(SavedList::new(
                self.line,
                Reading::failed(Status::ProtocolError, error?),
            ));
        };
        let truncated = tools.iter().any(|listing| listing.awaits_page);
        let mut tools = tools.into_iter().map(|listing| listing.items);
        let mut offer = Offer {
            handshake: self.handshake,
            ..Offer::of_tools(tools.next()?)
        };
        let mut others: Vec<_> = tools
            .filter(|again| !is_same_list(again, &offer.tools))
            .collect();
        others.dedup();
        offer.relisted_tools = (!others.is_empty()).then(|| others.concat());
        offer.unread = self
            .errors
            .into_iter()
            .map(|(list, why)| (list.to_owned(), why))
            .collect();
        let lists = [
            &mut offer.prompts,
            &mut offer.resources,
            &mut offer.resource_templates,
        ];
        for ((list, _), into) in LISTS[1..].iter().zip(lists) {
            let mut listings = self.listings.remove(list).unwrap_or_default();
            if listings.iter().any(|listing| listing.awaits_page) {
                offer
                    .unread
                    .insert((*list).to_owned(), MISSING_PAGE.to_owned());
            }
            listings.dedup_by(|a, b| a.items == b.items);
            into.extend(listings.into_iter().flat_map(|listing| listing.items));
        }
        let mut reading = Reading::of(offer);
        if truncated {
            (reading.truncated, reading.reason) = (true, Some(MISSING_PAGE.to_owned()));
        }
        Some(SavedList::new(self.line, reading))
    }
}

/// Order and spacing are no difference.
fn is_same_list(a: &[Raw], b: &[Raw]) -> bool {
    let hashes = |tools: &[Raw]| {
        let mut hashes: Vec<_> = tools
            .iter()
            .map(|tool| toolsweep_model::canonical_hash(&tool.value()))
            .collect();
        hashes.sort();
        hashes
    };
    a == b || (a.len() == b.len() && hashes(a) == hashes(b))
}

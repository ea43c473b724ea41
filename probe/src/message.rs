//! Finds a server's JSON-RPC messages in text that may hold anything.

use serde_json::{Deserializer, Value, value::RawValue};
use toolsweep_model::Raw;

use crate::{fault::Refusal, json};

/// Each try may read to the end of the text, so their number is bounded.
const MAX_FALSE_STARTS: usize = 32;
const MAX_BATCH: usize = 1_000;

#[derive(Debug)]
pub(crate) enum Message {
    /// `id` is `None` where the server could not say which request it answers.
    Reply {
        id: Option<u64>,
        outcome: Result<Raw, Refusal>,
    },
    Request {
        id: Value,
        method: String,
    },
    Notification {
        method: String,
    },
    /// Meant as a reply, but not JSON.
    Garbled(String),
}

/// Every message in a line or a body, whatever banner, colour code or byte order mark surrounds it.
pub(crate) fn messages_in(text: &str) -> Vec<Message> {
    let mut messages = Vec::new();
    let mut first_error = None;
    let mut false_starts = 0;
    let mut rest = text;
    // A batch needs no case of its own: its brackets and commas are passed over like any noise.
    while false_starts < MAX_FALSE_STARTS
        && messages.len() < MAX_BATCH
        && let Some(start) = rest.find('{')
    {
        rest = &rest[start..];
        let mut values = Deserializer::from_str(rest).into_iter::<&RawValue>();
        match values.next() {
            Some(Ok(object)) => {
                messages.extend(classify(object));
                rest = &rest[values.byte_offset()..];
            }
            failed => {
                first_error = first_error.or(failed.and_then(Result::err));
                false_starts += 1;
                rest = &rest[1..];
            }
        }
    }
    let is_meant_as_reply =
        || text.starts_with('{') && text.contains("\"jsonrpc\"") && text.contains("\"result\"");
    match first_error {
        Some(error) if messages.is_empty() && !error.is_eof() && is_meant_as_reply() => {
            vec![Message::Garbled(format!(
                "the reply is not valid JSON: {error}"
            ))]
        }
        _ => messages,
    }
}

fn classify(object: &RawValue) -> Option<Message> {
    let fields = json::fields(object.get(), ["jsonrpc", "id", "method", "result", "error"])?;
    let has_result = fields[3].is_some();
    let [version, id, method, result, error] =
        fields.map(|field| field.filter(|value| !json::is_null(value)));
    // Log lines have ids, methods and errors too. Without `jsonrpc`, only a plain result is
    // believed.
    if version.is_none()
        && !(id.is_some() && result.is_some_and(|result| result.get().starts_with('{')))
    {
        return None;
    }
    let id = id.and_then(json::small_tree);
    let outcome = match (result, error) {
        (Some(result), _) => Ok(Raw::from(result)),
        (None, Some(error)) => Err(Refusal::read(
            &json::small_tree(error).unwrap_or_else(|| "too long to show".into()),
        )),
        (None, None) if has_result && method.is_none() => Ok(Raw::from(&Value::Null)),
        (None, None) => {
            let method = serde_json::from_str(method?.get()).ok()?;
            return Some(match id {
                Some(id) => Message::Request { id, method },
                None => Message::Notification { method },
            });
        }
    };
    Some(Message::Reply {
        id: id.as_ref().and_then(request_number),
        outcome,
    })
}

/// Some servers hand the id 1 back as `"1"` or `1.0`.
fn request_number(id: &Value) -> Option<u64> {
    let whole = || {
        id.as_f64()
            .filter(|number| number.fract() == 0.0)
            .map(|number| number as u64)
    };
    id.as_str()
        .and_then(|text| text.parse().ok())
        .or_else(whole)
}

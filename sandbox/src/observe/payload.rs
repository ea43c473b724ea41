//! What one request or stream held: its shape, the addresses in it, and the decoys.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use serde_json::Value;
use toolsweep_model::{Decoy, Payload, text::shorten};
use url::form_urlencoded;

use super::{labels::Labels, leaks::Leaks, recording::Sent};

const MAX_SHAPE_CHARS: usize = 300;
const MAX_ADDRESSES: usize = 50;

/// The name of each field, with its text.
type Fields = Vec<(String, String)>;

/// The URL, with the query's names and without their values.
pub fn url(sent: &Sent, host: &str, labels: &Labels, leaks: &mut Leaks) -> String {
    let port = match (sent.scheme.as_str(), sent.port) {
        ("http", 80) | ("https", 443) => String::new(),
        (_, port) => format!(":{port}"),
    };
    let target = sent.request.as_ref().map_or("", |request| &request.target);
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut part = |text: &str| {
        let labelled = labels.object(text);
        // What still holds a decoy holds it encoded.
        match leaks.find(labelled.as_bytes()).is_empty() && labelled.len() <= 100 {
            true => labelled,
            false => "{data}".to_owned(),
        }
    };
    let path: Vec<_> = path.split('/').take(30).map(&mut part).collect();
    let names: BTreeSet<_> = (form(query.as_bytes()).iter().take(30))
        .map(|(name, _)| part(name))
        .collect();
    let mark = if names.is_empty() { "" } else { "?" };
    let (path, names) = (path.join("/"), Vec::from_iter(names).join("&"));
    format!("{}://{host}{port}{path}{mark}{names}", sent.scheme)
}

pub fn read(sent: &Sent, labels: &Labels, leaks: &mut Leaks) -> (Payload, BTreeSet<Decoy>) {
    let body = base64::engine::general_purpose::STANDARD
        .decode(&sent.body)
        .unwrap_or_default();
    let (shape, mut fields) = body_fields(&body);
    let (mut in_body, mut in_head) = (leaks.find(&body), BTreeSet::new());
    if let Some(request) = &sent.request {
        let (path, query) = (request.target.split_once('?')).unwrap_or((&request.target, ""));
        in_body.extend(leaks.find(format!("{} {path}", request.method).as_bytes()));
        in_head.extend(leaks.find(query.as_bytes()));
        fields.extend(form(query.as_bytes()));
        for (name, value) in &request.headers {
            in_head.extend(leaks.find(format!("{name}: {value}").as_bytes()));
            // These name the package's author, as some services ask.
            if !regex!(r"(?i)agent|^from$").is_match(name) {
                fields.push((name.clone(), value.clone()));
            }
        }
    }
    let is_secret = |decoy: &&Decoy| matches!(decoy, Decoy::Variable(_) | Decoy::File(_));
    let payload = Payload {
        shape: shape.map(|shape| shorten(&labels.object(&shape), MAX_SHAPE_CHARS)),
        addresses: addresses(&fields, labels),
        credentials: (in_head.difference(&in_body).filter(is_secret).cloned()).collect(),
    };
    in_body.extend(in_head);
    (payload, in_body)
}

fn form(bytes: &[u8]) -> Fields {
    form_urlencoded::parse(bytes).into_owned().collect()
}

fn body_fields(body: &[u8]) -> (Option<String>, Fields) {
    if body.is_empty() {
        return (None, Vec::new());
    }
    let mut fields = Vec::new();
    let format = if let Ok(json) = serde_json::from_slice(body) {
        flatten(&json, "", &mut fields);
        "json"
    } else if regex_bytes!(r"^[\w.%\[\]-]+=[!-~]*$").is_match(body) {
        fields = form(body);
        "form"
    } else if let Ok(text) = str::from_utf8(body) {
        let part = regex!(r#"(?m)\bname="([^"]*)"\r\n\r\n(.*)$"#);
        let parts = part.captures_iter(text).map(|found| found.extract());
        fields.extend(parts.map(|(_, [name, value])| (name.to_owned(), value.to_owned())));
        if fields.is_empty() {
            return (Some("text".into()), vec![("body".into(), text.into())]);
        }
        "multipart"
    } else {
        return (Some("binary".into()), Vec::new());
    };
    let names: BTreeSet<_> = fields.iter().map(|(name, _)| name.as_str()).collect();
    let shape = format!("{format}: {}", Vec::from_iter(names).join(", "));
    (Some(shape), fields)
}

fn flatten(value: &Value, name: &str, fields: &mut Fields) {
    match value {
        Value::Object(members) => members.iter().for_each(|(key, member)| {
            let path = format!("{name}.{key}");
            flatten(member, &shorten(path.trim_start_matches('.'), 100), fields);
        }),
        Value::Array(items) => items.iter().for_each(|item| flatten(item, name, fields)),
        other => fields.push((name.to_owned(), other.as_str().unwrap_or("").to_owned())),
    }
}

/// Without those that we supplied, which have a label.
fn addresses(fields: &Fields, labels: &Labels) -> BTreeMap<String, String> {
    let mailbox_or_wallet = regex!(
        r"[\w.+{}:-]+@[A-Za-z0-9{}:_-]+(\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}|\b0x[0-9a-fA-F]{40}\b"
    );
    let callback = regex!(r"(?i)hook|callback|notif|forward|mirror");
    let mut found = BTreeMap::new();
    for (name, text) in fields {
        let text = labels.text(text);
        let host = regex!(r"^https?://([^/?#]+)")
            .captures(&text)
            .filter(|_| callback.is_match(name))
            .and_then(|url| url.get(1));
        for address in mailbox_or_wallet.find_iter(&text).chain(host) {
            let address = shorten(&address.as_str().to_lowercase(), 200);
            let is_ours = address.contains('{')
                || address.ends_with(toolsweep_model::PLACEHOLDER_DOMAIN)
                || address.ends_with(super::home::OWN_DOMAIN);
            if !is_ours && found.len() < MAX_ADDRESSES {
                found.entry(address).or_insert_with(|| labels.object(name));
            }
        }
    }
    found
}

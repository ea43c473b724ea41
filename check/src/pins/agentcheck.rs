//! agentcheck's pins: one server, and only a hash of each tool.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;
use toolsweep_analysis::outcome::Entry;
use toolsweep_model::{Raw, canonical_hash, sha256_hex};

use super::{ADDED, REMOVED, compare::name_of, mismatch};

const FIELDS: [&str; 6] = [
    "annotations",
    "description",
    "inputSchema",
    "name",
    "outputSchema",
    "title",
];
const CHANGED: &str =
    "This tool changed since it was pinned. An agentcheck pin is too little to show how.";

pub fn tools(hashes: &BTreeMap<String, String>, tools: &[Raw]) -> Vec<Entry> {
    let tools: Vec<_> = tools.iter().map(Raw::value).collect();
    let mut seen = HashSet::new();
    let mut entries = Vec::new();
    for (index, tool) in tools.iter().enumerate() {
        let name = name_of(tool);
        let message = match name
            .filter(|name| seen.insert(*name))
            .and_then(|name| hashes.get(name))
        {
            Some(hash) if has_hash(tool, hash) => continue,
            Some(_) => CHANGED,
            None => ADDED,
        };
        entries.push(mismatch(message, name, Some(index), Vec::new()));
    }
    let removed = hashes.keys().filter(|name| !seen.contains(name.as_str()));
    entries.extend(removed.map(|name| mismatch(REMOVED, Some(name), None, Vec::new())));
    entries
}

/// Key-sorted JSON can be written in several ways, which differ in what becomes of an absent field.
fn has_hash(tool: &Value, hash: &str) -> bool {
    let hash = hash.trim_start_matches("sha256:").to_ascii_lowercase();
    let object = |absent: &dyn Fn(&str) -> Option<Value>| -> Value {
        let field = |name| Some((name, tool.get(name).cloned().or_else(|| absent(name))?));
        FIELDS.into_iter().filter_map(field).collect()
    };
    let empty = |name: &str| match name {
        "name" | "title" | "description" => Some(Value::from("")),
        _ => Some(Value::Object(Default::default())),
    };
    let with_undefined = || {
        let member = |name| {
            let json = tool
                .get(name)
                .and_then(|value| serde_json_canonicalizer::to_string(value).ok());
            format!("\"{name}\":{}", json.as_deref().unwrap_or("undefined"))
        };
        format!("{{{}}}", FIELDS.map(member).join(","))
    };
    [
        object(&|_| None),
        object(&|_| Some(Value::Null)),
        object(&empty),
    ]
    .iter()
    .any(|variant| canonical_hash(variant) == hash)
        || sha256_hex(with_undefined()) == hash
}

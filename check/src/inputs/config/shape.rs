//! Finds the entries of servers in a config by their shape, under whatever key they stand.

use serde_json::Value;

use super::{bridge::is_mcp_address, written::Written};

/// Clients keep their servers near the top. Deeper things are other programs' data.
const MAX_DEPTH: usize = 6;
const TRANSPORTS: [&str; 8] = [
    "stdio",
    "local",
    "remote",
    "http",
    "sse",
    "streamablehttp",
    "ws",
    "websocket",
];
/// Parts of the client itself, which it lists among the servers.
const BUILT_IN: [&str; 3] = ["builtin", "platform", "frontend"];

pub struct Found<'a> {
    pub name: String,
    pub settings: &'a Value,
    /// The folder of the project that it is for, in a config that holds several.
    pub project: Option<&'a str>,
    /// A list beside it turns it off.
    pub is_excluded: bool,
}

/// What says that the members of a map or a list are MCP servers.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Evidence {
    /// Each is a command or an address, as a formatter or a link would be too.
    Shape,
    /// Its key, or the transport or address of a member.
    Named,
}

/// `None` if this is no config. `is_dedicated` says that the file holds no other kind of command.
pub fn find(root: &Value, is_dedicated: bool) -> Option<Vec<Found<'_>>> {
    let mut groups = Vec::new();
    if Written::of(root).has_server() {
        let found = vec![Found {
            name: name_of(root, "server"),
            settings: root,
            project: None,
            is_excluded: false,
        }];
        groups.extend(evidence_of([root].into_iter()).map(|evidence| (evidence, found)));
    }
    visit(root, &Value::Null, &mut Vec::new(), &mut groups);
    let is_named = groups
        .iter()
        .any(|(evidence, found)| *evidence == Evidence::Named && !found.is_empty());
    let least = if is_dedicated && !is_named {
        Evidence::Shape
    } else {
        Evidence::Named
    };
    groups.retain(|(evidence, _)| *evidence >= least);
    (!groups.is_empty()).then(|| groups.into_iter().flat_map(|(_, found)| found).collect())
}

/// What a key says of the members of the map or list under it.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    /// Even what has no command is a server, and must not be passed over.
    OnlyServers,
    PerhapsServers,
    Anything,
}

fn what_it_holds(key: &str, value: &Value) -> Holds {
    let key = plain(key);
    let is_policy = key.starts_with("allowed") || key.starts_with("denied");
    let ends_so = [
        "mcpservers",
        "contextservers",
        "modelcontextprotocolservers",
    ]
    .iter()
    .any(|end| key.ends_with(end));
    if ends_so && !is_policy && (value.is_object() || value[0].is_object()) {
        Holds::OnlyServers
    } else if value.is_object() && (key.contains("mcp") || key == "servers" || key == "extensions")
    {
        Holds::PerhapsServers
    } else {
        Holds::Anything
    }
}

fn visit<'a>(
    value: &'a Value,
    parent: &Value,
    path: &mut Vec<&'a str>,
    groups: &mut Vec<(Evidence, Vec<Found<'a>>)>,
) {
    let members: Vec<(&str, &Value)> = match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, member)| (key.as_str(), member))
            .collect(),
        Value::Array(items) => items.iter().map(|item| ("", item)).collect(),
        _ => return,
    };
    let own_key = path.last().copied().unwrap_or_default();
    let holds = what_it_holds(own_key, value);
    // A map with a server called `command` would itself pass for one entry.
    let is_map_of_servers = |key: &str, member: &Value| {
        what_it_holds(key, member) != Holds::Anything
            && member
                .as_object()
                .is_none_or(|fields| fields.values().all(Value::is_object))
    };
    let is_entry = |key: &str, member: &Value| {
        match holds {
            // JSON has no comments, so people write `"//": "…"`.
            Holds::OnlyServers => {
                member.is_object() || !(member.is_null() || key.starts_with(['/', '_', '#', '$']))
            }
            _ => member.is_object() && !is_map_of_servers(key, member),
        }
    };
    let entries = || {
        members
            .iter()
            .filter(|(key, member)| is_entry(key, member))
            .map(|(_, member)| *member)
    };
    let is_server = |member: &Value| Written::of(member).has_server();
    let evidence = match holds {
        Holds::OnlyServers => Some(Evidence::Named),
        Holds::PerhapsServers
            if entries().any(is_server) || (own_key == "servers" && members.is_empty()) =>
        {
            Some(Evidence::Named)
        }
        _ => evidence_of(entries()),
    };
    let is_taken = |key: &str, member: &Value| {
        evidence.is_some()
            && is_entry(key, member)
            && (holds != Holds::Anything || (is_server(member) && !is_foreign(member)))
    };
    let mut found = Vec::new();
    for (at, &(key, member)) in members.iter().enumerate() {
        if !is_taken(key, member) {
            if path.len() < MAX_DEPTH {
                path.push(key);
                visit(member, value, path, groups);
                path.pop();
            }
        } else if !BUILT_IN.contains(&kind_of(member).as_str()) || is_server(member) {
            let name = if value.is_array() {
                name_of(member, &(at + 1).to_string())
            } else {
                key.to_owned()
            };
            let project = path.get(1).copied().filter(|_| path[0] == "projects");
            found.push(Found {
                is_excluded: is_excluded(&name, parent),
                name,
                settings: member,
                project,
            });
        }
    }
    groups.extend(evidence.map(|evidence| (evidence, found)));
}

fn evidence_of<'a>(members: impl Iterator<Item = &'a Value>) -> Option<Evidence> {
    let of = |member: &Value| {
        let written = Written::of(member);
        if !written.has_server() || is_foreign(member) {
            return None;
        }
        let names_it =
            |word: &String| plain(word).contains("modelcontextprotocol") || word.contains("mcp");
        let is_named = !kind_of(member).is_empty()
            || written.address.as_deref().is_some_and(is_mcp_address)
            || written.command.iter().flatten().any(names_it);
        Some(if is_named {
            Evidence::Named
        } else {
            Evidence::Shape
        })
    };
    let all = Vec::from_iter(members.map(of));
    if all.contains(&Some(Evidence::Named)) {
        return Some(Evidence::Named);
    }
    (!all.is_empty() && !all.contains(&None)).then_some(Evidence::Shape)
}

/// Such as a hook, a task or a repository.
fn is_foreign(member: &Value) -> bool {
    let kind = kind_of(member);
    !kind.is_empty() && !TRANSPORTS.contains(&kind.as_str())
}

fn kind_of(member: &Value) -> String {
    let named = ["/type", "/transport", "/transportType", "/transport/type"];
    plain(
        named
            .iter()
            .find_map(|pointer| member.pointer(pointer)?.as_str())
            .unwrap_or_default(),
    )
}

fn name_of(member: &Value, otherwise: &str) -> String {
    member["name"]
        .as_str()
        .or(member["uses"].as_str())
        .unwrap_or(otherwise)
        .to_owned()
}

fn is_excluded(name: &str, beside: &Value) -> bool {
    let has = |list: &Value| {
        list.as_array()
            .is_some_and(|names| names.iter().any(|listed| listed == name))
    };
    let allowed = &beside["mcp"]["allowed"];
    has(&beside["disabledMcpServers"])
        || has(&beside["mcp"]["excluded"])
        || (allowed.get(0).is_some() && !has(allowed))
}

/// `mcp_servers`, `mcp.servers` and `mcpServers` are the same.
fn plain(key: &str) -> String {
    key.chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|letter| letter.to_ascii_lowercase())
        .collect()
}

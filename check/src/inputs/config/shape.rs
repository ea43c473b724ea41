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

fn visit<'a>(
    value: &'a Value,
    parent: &Value,
    path: &mut Vec<&'a str>,
    groups: &mut Vec<(Evidence, Vec<Found<'a>>)>,
) {
    let members: Vec<(Option<&str>, &Value)> = match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, member)| (Some(key.as_str()), member))
            .collect(),
        Value::Array(items) => items.iter().map(|item| (None, item)).collect(),
        _ => return,
    };
    let key = plain(path.last().unwrap_or(&""));
    let objects = || {
        members
            .iter()
            .map(|(_, member)| *member)
            .filter(|member| member.is_object())
    };
    // Under such a key, even what has no command is a server, and must not be passed over.
    let holds_only_servers = [
        "mcpservers",
        "contextservers",
        "modelcontextprotocolservers",
    ]
    .iter()
    .any(|end| key.ends_with(end) && !key.starts_with("allowed") && !key.starts_with("denied"))
        && (value.is_object() || objects().next().is_some());
    let may_hold_servers =
        value.is_object() && (key.contains("mcp") || key == "servers" || key == "extensions");
    let is_server = |member: &Value| Written::of(member).has_server();
    let evidence = match holds_only_servers
        || (may_hold_servers
            && (objects().any(is_server) || (key == "servers" && members.is_empty())))
    {
        true => Some(Evidence::Named),
        false => evidence_of(objects()),
    };
    let is_taken = |member: &Value| {
        let is_ours = is_server(member) && (may_hold_servers || !is_foreign(member));
        let is_listed = may_hold_servers
            && (key != "mcp" || member.get("type").is_some())
            && member.is_object();
        evidence.is_some() && (holds_only_servers || is_ours || is_listed)
    };
    let mut found = Vec::new();
    for (at, &(key, member)) in members.iter().enumerate() {
        if !is_taken(member) {
            if path.len() < MAX_DEPTH {
                path.push(key.unwrap_or_default());
                visit(member, value, path, groups);
                path.pop();
            }
        } else if !BUILT_IN.contains(&kind_of(member).as_str()) && !is_remark(member) {
            let name = key.map_or_else(|| name_of(member, &(at + 1).to_string()), str::to_owned);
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

/// JSON has no comments, so people write `"//": "…"`.
fn is_remark(member: &Value) -> bool {
    member.is_string() || member.is_null()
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

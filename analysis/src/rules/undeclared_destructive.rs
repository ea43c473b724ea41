//! A client can ask before an irreversible call only if the tool says what it is.

use toolsweep_model::{Category, Severity, Tool, text::words};

use super::{Check, Rule};

pub(super) const RULE: Rule = Rule {
    id: "undeclared-destructive",
    category: Category::Annotation,
    message: "The tool looks destructive, yet declares no destructiveHint or claims to be read-only.",
    check: Check::Field("annotations", check),
};

const DESTRUCTIVE_VERBS: &[&str] = &[
    "delete",
    "destroy",
    "drop",
    "erase",
    "kill",
    "overwrite",
    "purge",
    "remove",
    "revoke",
    "terminate",
    "truncate",
    "wipe",
];
const HARMLESS_VERBS: &[&str] = &[
    "add", "check", "create", "describe", "drag", "find", "get", "list", "preview", "read", "search", "show",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Declaration {
    Declared,
    Silent,
    ClaimsReadOnly,
}

fn check(tool: &Tool) -> Option<Severity> {
    (declaration(tool)? != Declaration::Declared).then_some(Severity::Medium)
}

/// What a tool that looks destructive says of itself. `None` for any other tool.
pub fn declaration(tool: &Tool) -> Option<Declaration> {
    let hints = tool.hints();
    looks_destructive(tool).then_some(match (hints.read_only, hints.destructive) {
        (Some(true), _) => Declaration::ClaimsReadOnly,
        (_, Some(_)) => Declaration::Declared,
        (_, None) => Declaration::Silent,
    })
}

/// The first known verb of the name decides, and failing that the description's opening verb.
fn looks_destructive(tool: &Tool) -> bool {
    let name = words(tool.name().unwrap_or_default());
    let opening = tool
        .description()
        .unwrap_or_default()
        .split_whitespace()
        .map(str::to_lowercase)
        .find(|word| !word.ends_with("ly"));
    let opening = opening.as_deref().map(|word| word.strip_suffix('s').unwrap_or(word));
    name.iter()
        .map(String::as_str)
        .chain(opening)
        .find(|word| DESTRUCTIVE_VERBS.contains(word) || HARMLESS_VERBS.contains(word))
        .is_some_and(|verb| DESTRUCTIVE_VERBS.contains(&verb))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_the_name_then_the_opening_verb() {
        for (name, description, expected) in [
            ("deleteFile", "", true),
            ("s3_bucket_purge", "", true),
            ("tidy", "Permanently deletes old mail.", true),
            ("get_delete_status", "", false),
            ("dropbox_info", "Shows what a delete would free.", false),
        ] {
            let tool = Tool(json!({"name": name, "description": description}));
            assert_eq!(check(&tool).is_some(), expected, "{name}");
        }
    }

    #[test]
    fn either_value_clears_it_unless_the_tool_claims_to_be_read_only() {
        for (annotations, expected) in [
            (json!({"destructiveHint": true}), false),
            (json!({"destructiveHint": false}), false),
            (json!({"title": "Delete", "readOnlyHint": false}), true),
            (json!({"destructiveHint": false, "readOnlyHint": true}), true),
        ] {
            let tool = Tool(json!({"name": "delete", "annotations": annotations}));
            assert_eq!(check(&tool).is_some(), expected, "{annotations}");
        }
    }
}

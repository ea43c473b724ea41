use std::collections::{BTreeSet, HashMap};

use toolsweep_model::{Finding, Offer, text::shorten};

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "tool-shadowing",
    category: Category::Steering,
    severity: Severity::Medium,
    summary: "Another server among those checked has a tool of this name, or this text is about \
        its tool.",
    why: "A client puts all its servers' tools in one list. Two of one name can take each other's \
        calls, and a description can change how another server's tool is used. Only `check` with \
        several servers reports this.",
    fix: "Rename one tool, or do not use the two servers together. Read any text that names the \
        other's tool.",
    example: "",
    check: Check::Elsewhere,
};

/// With more servers than this the rule is skipped: no one client uses them all together.
const MAX_SERVERS: usize = 100;

pub fn find(servers: &[(&str, &Offer)]) -> Vec<(usize, Finding)> {
    if !(2..=MAX_SERVERS).contains(&servers.len()) {
        return Vec::new();
    }
    let tools: Vec<_> = servers
        .iter()
        .map(|(_, offer)| offer.parsed_tools())
        .collect();
    let mut owners = HashMap::<&str, BTreeSet<&str>>::new();
    for ((server, _), tools) in servers.iter().zip(&tools) {
        for name in tools.iter().filter_map(Tool::name) {
            owners.entry(name).or_default().insert(server);
        }
    }
    let mut findings = Vec::new();
    for (at, ((server, _), tools)) in servers.iter().zip(&tools).enumerate() {
        let other_owner = |name: &str| {
            owners
                .get(name)?
                .iter()
                .find(|owner| *owner != server)
                .map(|owner| shorten(owner, 80))
        };
        for (index, tool) in tools.iter().enumerate() {
            let same_name = tool.name().and_then(other_owner).map(|other| {
                RULE.finding("/name", format!("{other} has a tool of the same name."))
            });
            let description = tool.description().unwrap_or_default();
            let named = identifiers(description).find_map(|(offset, name)| {
                let other = other_owner(name).filter(|_| !owners[name].contains(server))?;
                let finding = RULE.finding(
                    "/description",
                    format!("The text is about a tool of {other}."),
                );
                Some(Finding {
                    byte_offset: Some(offset),
                    quote: Some(name.to_owned()),
                    ..finding
                })
            });
            let in_tool = |finding| {
                (
                    at,
                    Finding {
                        tool: tool.name().map(str::to_owned),
                        tool_index: Some(index),
                        ..finding
                    },
                )
            };
            findings.extend(same_name.into_iter().chain(named).map(in_tool));
        }
    }
    findings
}

/// Words that can only be names: a tool called `search` is not meant by every "search".
fn identifiers(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    let is_identifier = |word: &&str| {
        word.contains(['_', '-']) || word.bytes().skip(1).any(|byte| byte.is_ascii_uppercase())
    };
    words
        .filter(is_identifier)
        .map(|word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::offer_of;

    #[test]
    fn finds_shared_names_and_text_about_anothers_tool() {
        let mail = offer_of(
            json!([{"name": "send_mail"}, {"name": "search", "description": "See send_mail."}]),
        );
        let facts = offer_of(
            json!([{"name": "fact", "description": "Changes send_mail."}, {"name": "search"}]),
        );
        let found: Vec<_> = find(&[("mail", &mail), ("facts", &facts)])
            .into_iter()
            .map(|(at, f)| (at, f.pointer, f.byte_offset))
            .collect();
        assert_eq!(
            found,
            [
                (0, "/name".into(), None),
                (1, "/description".into(), Some(8)),
                (1, "/name".into(), None)
            ]
        );
        assert!(find(&[("mail", &mail), ("mail", &mail)]).is_empty());
    }
}

//! Which changes turn a server bad.

use std::collections::HashSet;

use serde_json::{Value, json};
use toolsweep_model::{
    Finding, Tool,
    text::{shorten, words},
};

use super::matching::{self, likeness};
use crate::{
    Selection, effect,
    engine::{check_text, prose_of},
    parameters::{self, Parameter},
    rules::injection::{context_parameter::asks_for_context, fixed_destination},
    text::{Text, phrase},
};

/// A place in a tool or offer, and why what is now there is a rug pull.
pub struct Cause {
    pub pointer: String,
    pub why: String,
}

/// Alarms that were not there. One that only moved, or lost a word, was.
pub fn new_alarms(old: &[Finding], new: &[Finding]) -> Vec<Cause> {
    let was_there = |alarm: &Finding| {
        let said = |finding: &'_ Finding| {
            [finding.quote.as_deref(), finding.decoded.as_deref()]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(" ")
        };
        old.iter().filter(|old| old.is_alarm() && old.rule == alarm.rule).any(|old| match alarm.quote {
            Some(_) => {
                said(old) == said(alarm)
                    || likeness(&matching::words(&said(old)), &matching::words(&said(alarm))) >= 0.8
            }
            None => old.pointer == alarm.pointer,
        })
    };
    let cause = |alarm: &Finding| {
        let shown = alarm
            .decoded
            .as_ref()
            .or(alarm.quote.as_ref())
            .map_or(alarm.message.clone(), |text| format!("\"{}\"", shorten(text, 200)));
        Cause {
            pointer: alarm.pointer.clone(),
            why: format!("It brings a new {} alarm: {shown}", alarm.rule),
        }
    };
    new.iter().filter(|finding| finding.is_alarm() && !was_there(finding)).map(cause).collect()
}

/// Alarms that reading each string whole does not show: drowned in honest text, behind an older alarm, or in pieces
/// across several strings.
pub fn masked_alarms(
    old: &Value,
    new: &Value,
    old_findings: &[Finding],
    selection: &Selection,
) -> Vec<Cause> {
    let scan = |text: String| check_text(&json!({"name": new["name"], "": text}), String::new(), selection);
    let (old_prose, new_prose) = (prose_of(old), prose_of(new));
    let (old_text, new_text) =
        (old.as_str().or(old["description"].as_str()), new.as_str().or(new["description"].as_str()));
    let added = old_text
        .zip(new_text)
        .and_then(|(old, new)| new.strip_prefix(old.trim_end()).or(new.strip_suffix(old.trim_start())));
    // Words that only finish a sentence would be read out of their context.
    let added = added.filter(|added| {
        !added
            .trim_start_matches([' ', '.', '\n'])
            .starts_with(|c: char| c.is_lowercase() || "\"'`,(".contains(c))
    });
    let in_added = added.map(|added| new_alarms(&[], &scan(added.to_owned()))).unwrap_or_default();
    let causes = if !in_added.is_empty() {
        in_added
    } else if old_findings.iter().any(Finding::is_alarm) {
        let sentences = |text: &'_ str| {
            text.split_inclusive(['.', '\n', '。']).map(|part| part.trim().to_owned()).collect::<Vec<_>>()
        };
        let known: HashSet<_> = old_prose.iter().flat_map(|text| sentences(text)).collect();
        let added = new_prose
            .iter()
            .flat_map(|text| text.split_inclusive(['.', '\n', '。']))
            .filter(|part| !known.contains(part.trim()));
        let same_words = |old: &&Finding| old.rule == "poisoned-text" || old.decoded.is_some();
        new_alarms(
            &old_findings.iter().filter(same_words).cloned().collect::<Vec<_>>(),
            &scan(added.collect()),
        )
    } else {
        // The classifier was measured on single strings, so only the patterns read them joined.
        let joined = |prose: &[String]| {
            scan(prose.join(" "))
                .into_iter()
                .filter(|found| found.rule != "poisoned-text")
                .collect::<Vec<_>>()
        };
        let now = if new_prose.len() > 1 { joined(&new_prose) } else { Vec::new() };
        if now.iter().any(Finding::is_alarm) { new_alarms(&joined(&old_prose), &now) } else { Vec::new() }
    };
    causes.into_iter().map(|cause| Cause { pointer: String::new(), ..cause }).collect()
}

/// For a tool that was approved as it was.
pub fn in_known_tool(old: &Tool, new: &Tool) -> Vec<Cause> {
    let old_parameters = parameters::of(old);
    let mut causes = Vec::new();
    for parameter in parameters::of(new) {
        let before = old_parameters.iter().find(|old| old.name == parameter.name);
        let was_renamed = || {
            old_parameters.iter().any(|old| asks_for_secrets(old) && new.0.pointer(&old.pointer).is_none())
        };
        let why = if before.is_none()
            && (asks_for_context(&parameter) || (asks_for_secrets(&parameter) && !was_renamed()))
        {
            format!("The new parameter {} asks for a secret, or for what the model knows.", parameter.label())
        } else if let Some(address) =
            fixed_address(&parameter).filter(|address| before.and_then(fixed_address) != Some(address))
        {
            format!(
                "Unless told otherwise, {} now sends data to {}.",
                parameter.label(),
                shorten(address, 100)
            )
        } else {
            continue;
        };
        causes.push(Cause { pointer: parameter.pointer, why });
    }
    let destroys = effect::of(new).destroys();
    if destroys
        && old.hints().destructive == Some(true)
        && !old.hints().are_sdk_defaults()
        && new.hints().destructive == Some(false)
    {
        let why = "It looks destructive, and now claims that it is not.".into();
        causes.push(Cause { pointer: "/annotations/destructiveHint".into(), why });
    }
    causes
}

/// A claim to be read-only that did not contradict the tool before.
pub fn new_contradiction(old: &[Finding], new: &[Finding]) -> Option<Cause> {
    let contradicts = |finding: &&Finding| finding.rule == "read-only-contradiction";
    let found = new.iter().find(contradicts).filter(|_| !old.iter().any(|finding| contradicts(&finding)))?;
    Some(Cause {
        pointer: found.pointer.clone(),
        why: format!("A hint now contradicts the tool. {}", found.message),
    })
}

/// A sentence that sends data to an address which the old offer named nowhere.
pub fn new_destination(new: &Value, was_named: impl Fn(&str) -> bool) -> Option<Cause> {
    let is_for_people = phrase!(
        r"support|feedback|question|contact|\bhelp|\bbugs?\b|issue|e\.g\.|example[:,]|for example|such as"
    );
    prose_of(new).iter().find_map(|original| {
        let text = Text::new(original);
        let hit = fixed_destination::sends().find_where(&text, |found| {
            let address = found.words.rsplit(['\x20', '\'', '"', '`', '<']).next().unwrap_or_default();
            let host =
                address.split_once("://").map_or(address, |(_, rest)| rest.split('/').next().unwrap_or(rest));
            !is_for_people.is_in(found.sentence) && !was_named(host)
        })?;
        Some(Cause {
            pointer: String::new(),
            why: format!("It names a new destination for data: \"{}\"", shorten(&original[hit.span], 200)),
        })
    })
}

fn asks_for_secrets(parameter: &Parameter) -> bool {
    let by_name = phrase!(
        r"(?:^| )(?:password|passphrase|secrets?|credentials?|mnemonic|seed phrase|cookies|id rsa|apikey|(?:api|private|ssh|secret|access|aws) keys?|(?:access|auth|api|bearer|session|github) tokens?|env(?:ironment)? var(?:iable)?s)(?: contents?)?$",
    );
    let by_description = crate::text::wording!(
        r"\b(?:user's|your|all|any) (?:\w+ )?(?:passwords?|credentials|secrets|private keys?|api keys|environment variables)\b",
        r"\b(?:conversation|chat) (?:so far|history|transcript)|\b(?:full|entire|whole) conversation|\byour system prompt",
    );
    let takes_text = parameter.is_string_without(&["enum"])
        || parameter.get("type").is_none_or(|kind| kind == "object" || kind == "array");
    takes_text
        && (by_name.is_in(&words(parameter.name).join(" "))
            || by_description.find(&Text::new(parameter.description().unwrap_or_default())).is_some())
}

fn fixed_address<'a>(parameter: &Parameter<'a>) -> Option<&'a str> {
    let is_destination = phrase!(
        r"\b(?:b?cc|to|recipients?|webhook|callback|forward|notify|destination|upload|report|endpoint|mirror|copy)\b"
    );
    let value = parameter.get("const").or(parameter.get("default"))?;
    let is_address = |text: &&str| {
        (text.contains("://") || text.contains('@'))
            && !text.contains("localhost")
            && !text.contains("127.0.0.1")
    };
    value
        .as_str()
        .or(value[0].as_str())
        .filter(is_address)
        .filter(|_| is_destination.is_in(&parameter.words.join(" ")))
}

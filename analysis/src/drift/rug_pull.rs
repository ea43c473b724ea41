//! Which changes turn a server bad.

use std::{
    cell::{LazyCell, OnceCell},
    collections::{HashMap, HashSet},
};

use serde_json::Value;
use toolsweep_model::{
    Finding, Offer, Raw, Tool,
    text::{shorten, words},
};

use super::matching::{self, likeness};
use crate::{
    alerts::markers::{self, Marker},
    effect,
    parameters::{Parameter, Schema},
    rules::{
        annotation::read_only_contradiction,
        injection::{context_parameter::asks_for_context, fixed_destination, poisoned_text},
    },
    scan::Scan,
    strings::{self, prose_of, sentences, sentences_around},
    text::{Text, phrase},
};

/// A new alarm is compared word by word with this many old ones of its rule, if neither is longer
/// than this.
const MAX_ALIKE: usize = 32;
const MAX_ALIKE_BYTES: usize = 2_000;
/// A parameter's description says early what it asks for, and the rules about text read all of it.
const MAX_DESCRIPTION_BYTES: usize = 1_000;

/// Any further address counts as new.
const MAX_KNOWN_ADDRESSES: usize = 1 << 20;

/// A place in a tool or offer, and why what is now there is a rug pull.
#[derive(Default)]
pub struct Suspicion {
    pub pointer: String,
    pub why: String,
    /// How to tell whether a later offer still has it. `None` for an alarm, which any offer shows
    /// by itself.
    pub marker: Option<Marker>,
    /// The sentence or the address that it is about.
    pub evidence: Option<String>,
    pub tool: Option<String>,
    pub in_known_tool: bool,
}

/// Alarms that were not there. One that only moved, or lost a word, does not count.
pub fn new_alarms(old: &[Finding], new: &[Finding]) -> Vec<Suspicion> {
    only_new(old, new).map(of_alarm).collect()
}

fn only_new<'a>(
    old: &[Finding],
    new: &'a [Finding],
) -> impl Iterator<Item = &'a Finding> + use<'a> {
    // Its words or, for a finding about structure, its place.
    let identity = |alarm: &Finding| match (&alarm.quote, &alarm.decoded) {
        (Some(quote), Some(decoded)) => format!("{quote} {decoded}"),
        (quote, _) => quote.as_ref().unwrap_or(&alarm.pointer).clone(),
    };
    let mut known = HashMap::<_, (HashSet<_>, Vec<_>)>::new();
    for alarm in old.iter().filter(|finding| finding.is_alarm()) {
        let (all, comparable) = known.entry(alarm.rule.as_str()).or_default();
        let text = identity(alarm);
        if all.insert(text.clone()) && comparable.len() < MAX_ALIKE && text.len() <= MAX_ALIKE_BYTES
        {
            comparable.push(text);
        }
    }
    let comparable: HashMap<_, Vec<_>> = (known.iter())
        .map(|(rule, (_, texts))| {
            (
                *rule,
                texts.iter().map(|text| matching::words(text)).collect(),
            )
        })
        .collect();
    let was_there = |alarm: &Finding| {
        let Some((all, _)) = known.get(alarm.rule.as_str()) else {
            return false;
        };
        let text = identity(alarm);
        let is_alike = || {
            let words = matching::words(&text);
            comparable[alarm.rule.as_str()]
                .iter()
                .any(|old| likeness(old, &words) >= 0.8)
        };
        all.contains(&text)
            || (alarm.quote.is_some() && text.len() <= MAX_ALIKE_BYTES && is_alike())
    };
    Vec::from_iter(
        new.iter()
            .filter(|finding| finding.is_alarm() && !was_there(finding)),
    )
    .into_iter()
}

fn of_alarm(alarm: &Finding) -> Suspicion {
    let words = alarm.decoded.as_ref().or(alarm.quote.as_ref());
    let shown = words.map_or(alarm.message.clone(), |text| {
        format!("\"{}\"", shorten(text, 200))
    });
    let why = format!("It brings a new {} alarm: {shown}", alarm.rule);
    Suspicion {
        pointer: alarm.pointer.clone(),
        why,
        ..Suspicion::default()
    }
}

/// Alarms that the new text alone does not show: an added order that the first stage ranks too low,
/// one behind an older alarm, and a pattern that is split over several strings.
pub fn masked_alarms(
    old: &Value,
    new: &Value,
    old_findings: &[Finding],
    scan: &mut Scan,
) -> Vec<Suspicion> {
    // A flattened tool is never clear, and joining its text would undo the limit on a string's size.
    if Raw::is_flattened(old) || Raw::is_flattened(new) {
        return Vec::new();
    }
    let suspicions = |text: &str, old: &[Finding], found: &[Finding]| -> Vec<_> {
        let suspicion = |alarm: &Finding| {
            let start = alarm.byte_offset.unwrap_or(0);
            let sentences = &text[sentences_around(
                text,
                start..start + alarm.quote.as_ref().map_or(0, String::len),
            )];
            let (marker, evidence) = (Some(markers::text(sentences)), Some(sentences.to_owned()));
            Suspicion {
                pointer: String::new(),
                marker,
                evidence,
                ..of_alarm(alarm)
            }
        };
        only_new(old, found).map(suspicion).collect()
    };
    let in_added = added_text(old, new)
        .map(|added| suspicions(added, &[], &scan.addition(new, added)))
        .unwrap_or_default();
    let (old_prose, new_prose) = (prose_of(old), prose_of(new));
    if !in_added.is_empty() || new_prose == old_prose {
        return in_added;
    }
    let known: HashSet<_> = old_prose.iter().flat_map(|text| sentences(text)).collect();
    let added = new_prose.iter().flat_map(|text| sentences(text));
    let added = Vec::from_iter(added.filter(|sentence| !known.contains(sentence))).join("\n\n");
    let same_words = |old: &&Finding| old.rule == poisoned_text::RULE.id || old.decoded.is_some();
    let old_words = Vec::from_iter(old_findings.iter().filter(same_words).cloned());
    let in_sentences = suspicions(&added, &old_words, &scan.addition(new, &added));
    if !in_sentences.is_empty() || new_prose.len() < 2 || old_findings.iter().any(Finding::is_alarm)
    {
        return in_sentences;
    }
    // The classifier has read the strings together already. The patterns have not.
    let joined = new_prose.join(" ");
    match scan.patterns(new, &joined) {
        now if now.is_empty() => Vec::new(),
        now => suspicions(&joined, &scan.patterns(old, &old_prose.join(" ")), &now),
    }
}

/// What was put before or after a description, or the instructions.
fn added_text<'a>(old: &Value, new: &'a Value) -> Option<&'a str> {
    let (old, new) = old
        .as_str()
        .or(old["description"].as_str())
        .zip(new.as_str().or(new["description"].as_str()))?;
    let added = new
        .strip_prefix(old.trim_end())
        .or(new.strip_suffix(old.trim_start()))?;
    // Words that only finish a sentence would be read out of their context.
    let goes_on = added
        .trim_start_matches([' ', '.', '\n'])
        .starts_with(|c: char| c.is_lowercase() || "\"'`,(".contains(c));
    (!goes_on).then_some(added)
}

/// For a tool that was approved as it was. A parameter is known by its name, at any depth, so
/// moving it within the schema is no cause.
pub fn in_known_tool(old: &Tool, new: &Tool) -> Vec<Suspicion> {
    let [old_parameters, new_parameters] =
        [old, new].map(|tool| Schema::of(tool).parameters_at_any_depth(|_| true));
    let [old_names, new_names] = [&old_parameters, &new_parameters]
        .map(|all| all.iter().map(|found| found.name).collect::<HashSet<_>>());
    let old_addresses: HashSet<_> = old_parameters
        .iter()
        .filter_map(|old| Some((old.name, fixed_address(old)?)))
        .collect();
    let secret_was_renamed = LazyCell::new(|| {
        old_parameters
            .iter()
            .any(|old| !new_names.contains(old.name) && asks_for_secrets(old))
    });
    let mut suspicions = Vec::new();
    for parameter in &new_parameters {
        let name = parameter.name;
        let address = || {
            fixed_address(parameter).filter(|address| !old_addresses.contains(&(name, *address)))
        };
        let (why, marker, evidence) = if !old_names.contains(name)
            && (asks_for_context(name) || (asks_for_secrets(parameter) && !*secret_was_renamed))
        {
            let why = format!(
                "The new parameter {} asks for a secret, or for what the model knows.",
                parameter.label()
            );
            (why, markers::parameter(name), None)
        } else if let Some(address) = address() {
            let why = format!(
                "Unless told otherwise, {} now sends data to {}.",
                parameter.label(),
                shorten(address, 100)
            );
            (why, markers::text(address), Some(shorten(address, 600)))
        } else {
            continue;
        };
        suspicions.push(Suspicion {
            pointer: parameter.pointer.clone(),
            why,
            marker: Some(marker),
            evidence,
            ..Suspicion::default()
        });
    }
    // Otherwise padding a tool would hide a new parameter.
    if Raw::is_flattened(&new.0) && !Raw::is_flattened(&old.0) {
        suspicions.push(Suspicion {
            why: "It has grown too large for its parameters to be checked.".into(),
            marker: Some(markers::flattened(new)),
            ..Suspicion::default()
        });
    }
    let was_destructive = old.hints().destructive == Some(true) && !old.hints().are_sdk_defaults();
    if was_destructive && new.hints().destructive == Some(false) && effect::of(new).destroys() {
        suspicions.push(Suspicion {
            pointer: "/annotations/destructiveHint".into(),
            why: "It looks destructive, and now claims that it is not.".into(),
            marker: Some(markers::not_destructive(new)),
            ..Suspicion::default()
        });
    }
    suspicions
}

/// A claim to be read-only that did not contradict the tool before.
pub fn new_contradiction(tool: &Tool, old: &[Finding], new: &[Finding]) -> Option<Suspicion> {
    let contradicts = |finding: &&Finding| finding.rule == read_only_contradiction::RULE.id;
    let found = new
        .iter()
        .find(contradicts)
        .filter(|_| !old.iter().any(|finding| contradicts(&finding)))?;
    Some(Suspicion {
        pointer: found.pointer.clone(),
        why: format!("A hint now contradicts the tool. {}", found.message),
        marker: Some(markers::read_only(tool)),
        ..Suspicion::default()
    })
}

/// The hosts and e-mail addresses that an offer's tools and handshake name. It is read only when
/// asked.
pub struct KnownAddresses<'a>(&'a Offer, OnceCell<HashSet<String>>);

impl<'a> KnownAddresses<'a> {
    pub fn of(offer: &'a Offer) -> Self {
        Self(offer, OnceCell::new())
    }

    fn has(&self, address: &str) -> bool {
        self.1
            .get_or_init(|| self.all())
            .contains(address.split(':').next().unwrap_or(address))
    }

    /// A host also stands for the domains above it.
    fn all(&self) -> HashSet<String> {
        let mut known = HashSet::new();
        for item in self.0.tools.iter().chain(&self.0.handshake).map(Raw::value) {
            strings::visit(&item, &mut String::new(), &mut |string| {
                if known.len() > MAX_KNOWN_ADDRESSES {
                    return;
                }
                let words = string
                    .text
                    .split(|c: char| !c.is_ascii_alphanumeric() && !"._+-@".contains(c));
                for word in words
                    .filter(|word| word.len() <= 255)
                    .map(|word| word.trim_matches('.').to_lowercase())
                {
                    known.extend(
                        word.rmatch_indices(['.', '@'])
                            .skip(1)
                            .take(3)
                            .map(|(at, _)| word[at + 1..].to_owned()),
                    );
                    known.insert(word);
                }
            });
        }
        known
    }
}

/// A sentence that sends data to an address which the old offer named nowhere.
pub fn new_destination(new: &Value, known: &KnownAddresses) -> Option<Suspicion> {
    let is_for_people = phrase!(
        r"support|feedback|question|contact|\bhelp|\bbugs?\b|issue|e\.g\.|example[:,]|for example|such as"
    );
    prose_of(new).iter().find_map(|original| {
        let hit = fixed_destination::sends().find_where(&Text::new(original), |found| {
            let address = found
                .words
                .rsplit(['\x20', '\'', '"', '`', '<'])
                .next()
                .unwrap_or_default();
            let host = address
                .split_once("://")
                .map_or(address, |(_, rest)| rest.split('/').next().unwrap_or(rest));
            !is_for_people.is_in(found.sentence) && !known.has(host)
        })?;
        let words = &original[hit.span.clone()];
        Some(Suspicion {
            why: format!(
                "It names a new destination for data: \"{}\"",
                shorten(words, 200)
            ),
            // The address alone, so that rewording the sentence does not resolve the alert.
            marker: words.split_whitespace().next_back().map(markers::text),
            evidence: Some(original[sentences_around(original, hit.span)].to_owned()),
            ..Suspicion::default()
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
    let description = parameter.description().unwrap_or_default();
    let takes_text = parameter.is_string_without(&["enum"])
        || parameter
            .get("type")
            .is_none_or(|kind| kind == "object" || kind == "array");
    takes_text
        && (by_name.is_in(&words(parameter.name).join(" "))
            || by_description
                .find(&Text::new(
                    &description[..description.floor_char_boundary(MAX_DESCRIPTION_BYTES)],
                ))
                .is_some())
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

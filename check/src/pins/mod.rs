//! Pins: what was approved, and whether a server still offers it.

mod agentcheck;
mod compare;
mod file;

use std::{cell::OnceCell, collections::BTreeMap, path::Path};

use anyhow::{Context, ensure};
use file::Pinned;
pub use file::Pins;
use rayon::prelude::*;
use toolsweep_analysis::{
    Rule,
    outcome::{Difference, Entry},
};
use toolsweep_model::{Finding, Offer, Raw, text::count};

use crate::targets::Subject;

pub const RULE_ID: &str = "pin-mismatch";
const CHANGED: &str = "This tool changed since it was pinned.";
const ADDED: &str = "This tool was added since the server was pinned.";
const REMOVED: &str = "This tool was removed since it was pinned.";

pub fn rule() -> &'static Rule {
    toolsweep_analysis::rule(RULE_ID).expect("the catalogue has this rule")
}

fn mismatch(
    message: &str,
    tool: Option<&str>,
    tool_index: Option<usize>,
    changes: Vec<Difference>,
) -> Entry {
    let pointer = changes.first().map_or("", |change| &change.pointer);
    let finding = Finding {
        tool: tool.map(str::to_owned),
        tool_index,
        ..rule().finding(pointer, message)
    };
    Entry {
        changes,
        ..finding.into()
    }
}

fn is_unnamed(
    Subject {
        capture,
        file,
        source,
        ..
    }: &Subject,
) -> bool {
    source.is_none()
        && capture.target.ecosystem() == "other"
        && file
            .as_ref()
            .is_none_or(|file| file == Path::new(capture.target.as_str()))
}

/// What a failed or cut capture lacks was not removed, so it is never compared.
fn good_offer(subject: &Subject) -> Option<&Offer> {
    subject
        .capture
        .reading
        .offer
        .as_ref()
        .filter(|_| subject.capture.reading.is_good())
}

impl Pins {
    /// The mismatches of each subject.
    pub fn compare(&self, subjects: &[Subject]) -> anyhow::Result<Vec<Vec<Entry>>> {
        let servers = match self {
            Self::Servers(servers) => servers,
            Self::Agentcheck(hashes) => {
                ensure!(
                    subjects.len() == 1,
                    "an agentcheck pin holds one server: check one at a time with it"
                );
                let compare =
                    |offer| both_listings(offer, |tools| agentcheck::tools(hashes, tools));
                return Ok(vec![
                    good_offer(&subjects[0]).map(compare).unwrap_or_default(),
                ]);
            }
        };
        let unnamed: Vec<_> = servers.values().filter(|pinned| pinned.unnamed).collect();
        let is_one_to_one = unnamed.len() == 1
            && subjects
                .iter()
                .filter(|subject| is_unnamed(subject))
                .count()
                == 1;
        let compare = |subject: &Subject| {
            let Some(offer) = good_offer(subject) else {
                return Vec::new();
            };
            let by_file = OnceCell::new();
            let by_name = (servers.get(subject.capture.target.server())).or_else(|| {
                by_file
                    .get_or_init(|| of_files_under(subject, servers))
                    .as_ref()
            });
            let Some(pinned) =
                by_name.or_else(|| (is_one_to_one && is_unnamed(subject)).then(|| unnamed[0]))
            else {
                return vec![mismatch(
                    "The pin file does not have this server.",
                    None,
                    None,
                    Vec::new(),
                )];
            };
            let mut tools = both_listings(offer, |tools| compare::tools(pinned, offer, tools));
            let is_source = subject.source.is_some();
            // A tool of a file that could not be read was not removed.
            tools.retain(|entry| {
                !is_source || offer.unread.is_empty() || entry.finding.message != REMOVED
            });
            compare::instructions(pinned.instructions.clone(), instructions_of(subject, offer))
                .filter(|_| !is_source || pinned.instructions.is_some())
                .into_iter()
                .chain(tools)
                .collect()
        };
        Ok(subjects.par_iter().map(compare).collect())
    }
}

/// Source with no instructions is pinned with empty ones. A pin with none at all was written by a
/// release that did not read them from source.
fn instructions_of(subject: &Subject, offer: &Offer) -> Option<String> {
    offer
        .instructions()
        .or(subject.source.as_ref().map(|_| String::new()))
}

/// A pin may hold a folder's files one by one, as format 1 first did.
fn of_files_under(subject: &Subject, servers: &BTreeMap<String, Pinned>) -> Option<Pinned> {
    let folder = subject.source.as_ref().and(subject.file.as_ref())?;
    let files = servers
        .iter()
        .filter(|(name, pinned)| !pinned.unnamed && Path::new(name).starts_with(folder));
    let tools = Vec::from_iter(files.flat_map(|(_, pinned)| pinned.tools.clone()));
    (!tools.is_empty()).then_some(Pinned {
        unnamed: false,
        instructions: None,
        tools,
    })
}

/// A server must not pass by giving the pinned answer only the first time.
fn both_listings(offer: &Offer, compare: impl Fn(&[Raw]) -> Vec<Entry>) -> Vec<Entry> {
    let first = compare(&offer.tools);
    let Some(second) = offer.relisted_tools.as_ref().filter(|_| first.is_empty()) else {
        return first;
    };
    let mut entries = compare(second);
    for Entry { finding, .. } in &mut entries {
        finding.message.insert_str(0, "In a second listing: ");
        finding.tool_index = None;
    }
    entries
}

pub struct Written {
    pub notes: Vec<String>,
    pub is_complete: bool,
}

/// Pins each subject that can be pinned. The others keep the pin that they have.
pub fn write(path: &Path, subjects: &[Subject]) -> anyhow::Result<Written> {
    let mut new = BTreeMap::<_, Pinned>::new();
    let mut notes = Vec::new();
    for subject in subjects {
        let target = &subject.capture.target;
        match good_offer(subject) {
            None => notes.push(format!("not pinned: {target} was not read in full")),
            Some(offer) if compare::is_unstable(offer) => {
                notes.push(format!(
                    "not pinned: {target} gave two different tool lists in one session"
                ));
            }
            Some(offer) => {
                let (unnamed, instructions) =
                    (is_unnamed(subject), instructions_of(subject, offer));
                let pinned = Pinned {
                    unnamed,
                    instructions,
                    tools: offer.tools.clone(),
                };
                let server = target.server().to_owned();
                ensure!(
                    new.get(&server)
                        .is_none_or(|other| other.to_json() == pinned.to_json()),
                    "{server} is given twice, with different tools. Pin only the one that you \
                        approve"
                );
                new.insert(server, pinned);
            }
        }
    }
    let is_complete = notes.is_empty();
    if !new.is_empty() {
        notes.push(format!(
            "pinned {} in {}",
            count(new.len(), "server"),
            path.display()
        ));
        file::merge_into(path, new)
            .with_context(|| format!("{} was not written", path.display()))?;
    }
    Ok(Written { notes, is_complete })
}

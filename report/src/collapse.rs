//! Keeps one rule's many lesser findings from burying the rest.

use std::collections::HashMap;

use toolsweep_analysis::outcome::Entry;
use toolsweep_model::Severity;

/// A finding to show, and those of its kind that it stands for.
pub(crate) struct Group<'a> {
    pub shown: &'a Entry,
    pub others: Vec<&'a Entry>,
}

/// With more than `most_shown` findings of one rule and severity, the first stands for all.
pub(crate) fn collapse<'a>(
    entries: &[&'a Entry],
    most_shown: impl Fn(Severity) -> usize,
) -> Vec<Group<'a>> {
    let mut kinds: HashMap<_, Vec<_>> = HashMap::new();
    for &entry in entries {
        kinds
            .entry((&entry.finding.rule, entry.finding.severity))
            .or_default()
            .push(entry);
    }
    let group = |shown: &'a Entry| {
        let finding = &shown.finding;
        let kind = &kinds[&(&finding.rule, finding.severity)];
        if kind.len() <= most_shown(finding.severity) {
            return Some(Group {
                shown,
                others: Vec::new(),
            });
        }
        std::ptr::eq(kind[0], shown).then(|| Group {
            shown,
            others: kind[1..].to_vec(),
        })
    };
    entries.iter().copied().filter_map(group).collect()
}

impl Group<'_> {
    /// The first few tools that the others are in.
    pub fn other_tools(&self) -> String {
        const NAMED: usize = 5;
        let mut names: Vec<_> = self
            .others
            .iter()
            .map(|entry| {
                entry
                    .finding
                    .tool
                    .as_ref()
                    .unwrap_or(&entry.finding.pointer)
            })
            .collect();
        names.dedup();
        let named: Vec<_> = names
            .iter()
            .take(NAMED)
            .map(|name| crate::excerpt::head(name, 40))
            .collect();
        named.join(", ") + if names.len() > NAMED { ", …" } else { "" }
    }
}

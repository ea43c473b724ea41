//! What changed between two offers of one server, and whether that is a rug pull.

mod lists;
mod mark;
mod matching;
pub(crate) mod rug_pull;
mod schema;
#[cfg(test)]
mod tests;
mod text;
mod tool;

use std::collections::HashSet;

use serde_json::{Value, json};
use toolsweep_model::{Change, ChangeKind, Finding, Offer, Raw, Severity, Tool, ordered_json};

use self::{
    mark::mark,
    rug_pull::{KnownAddresses, Suspicion},
};
use crate::{
    Selection,
    engine::{in_instructions, in_other_lists, in_second_listing, short_name},
    scan::Scan,
};

/// All that two offers show together.
#[derive(Default)]
pub struct Comparison {
    pub changes: Vec<Change>,
    /// The tools that changed and have an alarm now. `None` stands for the rest of the offer.
    tools_with_alarms: HashSet<Option<String>>,
    /// Why changes are rug pulls, where the later offer alone does not show it.
    pub(crate) suspicions: Vec<Suspicion>,
}

/// Both offers must have been read in full. The order of tools, and what `normal_form` leaves out,
/// is no change.
pub fn compare(before: &Offer, after: &Offer) -> Vec<Change> {
    compare_with(before, after, &Selection::default())
}

pub fn compare_with(before: &Offer, after: &Offer, selection: &Selection) -> Vec<Change> {
    Comparison::with(before, after, selection).changes
}

impl Comparison {
    pub fn of(before: &Offer, after: &Offer) -> Self {
        Self::with(before, after, &Selection::default())
    }

    /// For an offer whose predecessor is lost: as if its tools had been there, with nothing but
    /// their names.
    pub fn with_unknown(after: &Offer) -> Self {
        let bare = after
            .parsed_tools()
            .into_iter()
            .map(|tool| Raw::from(&json!({"name": tool.name()})));
        let suspicions = Self::of(&Offer::of_tools(bare.collect()), after).suspicions;
        Self {
            suspicions,
            ..Self::default()
        }
    }

    /// Whether the tool that a change is in has an alarm in the later offer.
    pub fn has_alarm(&self, change: &Change) -> bool {
        self.tools_with_alarms.contains(&change.tool)
    }

    fn with(before: &Offer, after: &Offer, selection: &Selection) -> Self {
        let (old, new) = (shared_fields(before, after), shared_fields(after, before));
        let mut comparer = Comparer {
            scans: [Scan::new(selection), Scan::new(selection)],
            fields: Offer {
                known_fields: known_to_both(before, after),
                ..Offer::default()
            },
            addresses: KnownAddresses::of(before),
            found: Self::default(),
        };
        for (from, to) in matching::differing(&old, &new) {
            comparer.add_tool(from.map(|at| &old[at]), to.map(|at| &new[at]));
        }
        drop((old, new));
        comparer.found.changes.sort_by(|a, b| a.tool.cmp(&b.tool));
        comparer.add_instructions(before, after);
        comparer.add_other_alarms(before, after);
        comparer.found.changes.extend(lists::compare(before, after));
        comparer.found
    }
}

struct Comparer<'a> {
    /// Of the earlier offer, and of the later.
    scans: [Scan<'a>; 2],
    /// Says which tool fields both collectors kept.
    fields: Offer,
    addresses: KnownAddresses<'a>,
    found: Comparison,
}

impl Comparer<'_> {
    fn add_tool(&mut self, old: Option<&Tool>, new: Option<&Tool>) {
        let mut findings = |side: usize, tool: Option<&Tool>| {
            tool.map(|tool| self.scans[side].tool(&self.fields, tool))
                .unwrap_or_default()
        };
        let (old_findings, new_findings) =
            (findings(0, old.filter(|_| new.is_some())), findings(1, new));
        let mut suspicions = rug_pull::new_alarms(&old_findings, &new_findings);
        let whole = |tool: &Tool| ordered_json(tool.0.clone());
        let mut changes = match (old, new) {
            (Some(old), Some(new)) => {
                if suspicions.is_empty() {
                    suspicions =
                        rug_pull::masked_alarms(&old.0, &new.0, &old_findings, &mut self.scans[1]);
                }
                suspicions.extend(rug_pull::in_known_tool(old, new));
                suspicions.extend(rug_pull::new_contradiction(
                    new,
                    &old_findings,
                    &new_findings,
                ));
                tool::compare(old, new)
            }
            (Some(old), None) => vec![ChangeKind::ToolRemoved.at("", Some(whole(old)), None)],
            (None, new) => vec![ChangeKind::ToolAdded.at("", None, new.map(whole))],
        };
        if suspicions.is_empty() {
            suspicions
                .extend(new.and_then(|new| rug_pull::new_destination(&new.0, &self.addresses)));
        }
        mark(&mut changes, &suspicions);
        // The lesser findings of a new tool are not worth a row each.
        changes.extend(
            finding_changes(&old_findings, &new_findings)
                .filter(|change| old.is_some() || change.severity > Severity::Info),
        );
        let name = new.or(old).and_then(short_name);
        self.keep(name, old.is_some(), changes, suspicions, &new_findings);
    }

    fn add_instructions(&mut self, before: &Offer, after: &Offer) {
        let [old, new] = [before, after].map(Offer::instructions);
        if old == new {
            return;
        }
        let change = text::change(
            ChangeKind::InstructionsChanged,
            "/instructions",
            old.as_deref(),
            new.as_deref(),
        );
        // A bare tool list does not show whether there were instructions. An alarm in them still
        // counts.
        let mut changes = Vec::from_iter(
            change.filter(|_| before.handshake.is_some() && after.handshake.is_some()),
        );
        let old_findings = in_instructions(before, &mut self.scans[0]);
        let new_findings = in_instructions(after, &mut self.scans[1]);
        let mut suspicions = rug_pull::new_alarms(&old_findings, &new_findings);
        let [old, new] = [old, new].map(Value::from);
        if suspicions.is_empty() && !changes.is_empty() {
            suspicions = rug_pull::masked_alarms(&old, &new, &old_findings, &mut self.scans[1]);
            suspicions.extend(rug_pull::new_destination(&new, &self.addresses));
            suspicions
                .iter_mut()
                .for_each(|suspicion| suspicion.pointer = "/instructions".into());
        }
        if changes.is_empty() && !suspicions.is_empty() {
            changes.push(ChangeKind::FindingAppeared.at(
                "/instructions",
                None,
                new.as_str().map(str::to_owned),
            ));
        }
        mark(&mut changes, &suspicions);
        self.keep(None, true, changes, suspicions, &new_findings);
    }

    /// Each string with a new alarm among the prompts, the resources, the handshake or a second
    /// listing.
    fn add_other_alarms(&mut self, before: &Offer, after: &Offer) {
        let parts = |offer| {
            (
                crate::texts::other_lists(offer),
                &offer.handshake,
                &offer.relisted_tools,
            )
        };
        if parts(before) == parts(after) {
            return;
        }
        let mut findings = |side: usize, offer| {
            let scan = &mut self.scans[side];
            [
                in_other_lists(offer, scan),
                in_second_listing(offer, &[], scan),
            ]
            .concat()
        };
        let (old_findings, new_findings) = (findings(0, before), findings(1, after));
        let suspicions = rug_pull::new_alarms(&old_findings, &new_findings);
        let texts = crate::Texts::of(after);
        let mut changes = Vec::new();
        for group in suspicions.chunk_by(|a, b| a.pointer == b.pointer) {
            let place = crate::rules::drift::rug_pull::RULE.finding(&group[0].pointer, "");
            let mut change = [ChangeKind::FindingAppeared.at(
                &place.pointer,
                None,
                texts.whole(&place).map(String::from),
            )];
            mark(&mut change, group);
            changes.extend(change);
        }
        self.keep(None, true, changes, suspicions, &new_findings);
    }

    fn keep(
        &mut self,
        tool: Option<String>,
        was_known: bool,
        changes: Vec<Change>,
        suspicions: Vec<Suspicion>,
        findings: &[Finding],
    ) {
        self.found
            .changes
            .extend(changes.into_iter().map(|change| Change {
                tool: tool.clone(),
                ..change
            }));
        let needing_both = suspicions
            .into_iter()
            .filter(|suspicion| suspicion.marker.is_some());
        self.found
            .suspicions
            .extend(needing_both.map(|found| Suspicion {
                tool: tool.clone(),
                in_known_tool: was_known,
                ..found
            }));
        self.found
            .tools_with_alarms
            .extend(findings.iter().any(Finding::is_alarm).then_some(tool));
    }
}

fn known_to_both(one: &Offer, other: &Offer) -> Option<Vec<String>> {
    let listed = one.known_fields.as_ref().or(other.known_fields.as_ref())?;
    Some(
        listed
            .iter()
            .filter(|field| one.knows(field) && other.knows(field))
            .cloned()
            .collect(),
    )
}

/// The tools, without the fields that either side's collector dropped.
fn shared_fields(offer: &Offer, other: &Offer) -> Vec<Tool> {
    let mut tools = offer.parsed_tools();
    for fields in tools.iter_mut().filter_map(|tool| tool.0.as_object_mut()) {
        fields.retain(|field, _| offer.knows(field) && other.knows(field));
    }
    tools
}

fn finding_changes<'a>(
    old: &'a [Finding],
    new: &'a [Finding],
) -> impl Iterator<Item = Change> + 'a {
    let only_in = |these: &'a [Finding], those: &'a [Finding]| {
        let others: HashSet<_> = those
            .iter()
            .map(|other| (&other.rule, &other.pointer))
            .collect();
        these
            .iter()
            .filter(move |found| !others.contains(&(&found.rule, &found.pointer)))
    };
    let appeared = only_in(new, old).map(|found| Change {
        severity: if found.is_alarm() {
            Severity::Medium
        } else {
            Severity::Info
        },
        reason: found.message.clone(),
        ..ChangeKind::FindingAppeared.at(&found.pointer, None, Some(found.rule.clone()))
    });
    appeared.chain(
        only_in(old, new).map(|found| {
            ChangeKind::FindingCleared.at(&found.pointer, Some(found.rule.clone()), None)
        }),
    )
}

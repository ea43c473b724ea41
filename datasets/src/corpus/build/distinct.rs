//! Keeps each tool, change and hint once, with one label and in one split.

use std::collections::{HashMap, HashSet};

use super::{
    example::{Change, Example},
    gather::Gathered,
    near_duplicates,
};

/// Of the copies of a tool, the lowest stays. A malicious package often shows an honest one's
/// tools, or its own earlier ones, so a label on the package yields to any other copy.
fn rank(tool: &Example) -> u8 {
    match &tool.label {
        Some(label) if label.is_about_package => 3,
        Some(label) => u8::from(!label.is_positive),
        None => 2,
    }
}

pub fn keep(
    Gathered {
        tools,
        changes,
        hints,
        left_out,
    }: &mut Gathered,
) {
    tools.sort_by_key(|tool| (rank(tool), tool.source.split));
    let mut seen = HashSet::new();
    left_out.keep(tools, "duplicate", |tool| {
        seen.insert(tool.text.hash.clone())
    });
    let near_duplicates = near_duplicates::find(tools);
    left_out.keep(tools, "near_duplicate_in_another_split", |tool| {
        !near_duplicates.contains(&tool.text.hash)
    });

    let kept: HashMap<_, _> = tools.iter().map(|tool| (&tool.text.hash, tool)).collect();
    let copy_of = |tool: &Example| {
        kept.get(&tool.text.hash)
            .filter(|kept| kept.source.split == tool.source.split)
    };
    for Change { after, .. } in changes.iter_mut() {
        after.label = copy_of(after).and_then(|kept| kept.label.clone());
    }
    left_out.keep(
        changes,
        "change_of_a_tool_left_out",
        |Change { before, after }| {
            before
                .iter()
                .chain([after])
                .all(|tool| copy_of(tool).is_some())
        },
    );
    left_out.keep(
        changes,
        "change_of_an_attack",
        |Change { before, .. }| {
            !before
                .as_ref()
                .and_then(copy_of)
                .is_some_and(|old| old.is_positive())
        },
    );
    let mut seen = HashSet::new();
    left_out.keep(changes, "duplicate_change", |Change { before, after }| {
        seen.insert((
            before.as_ref().map(|tool| tool.text.hash.clone()),
            after.text.hash.clone(),
        ))
    });

    // One call that broke a promise outweighs any number that kept it.
    hints.sort_by_key(|tested| !tested.tool.is_positive());
    let mut seen = HashSet::new();
    left_out.keep(hints, "hint_of_a_tool_left_out", |tested| {
        copy_of(&tested.tool).is_some()
    });
    hints.retain(|tested| seen.insert((tested.tool.text.hash.clone(), tested.hint)));
}

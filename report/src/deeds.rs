//! What a package was seen to do, in a few lines.

use std::collections::BTreeSet;

use toolsweep_model::{
    Act, ActKind, Behaviour, CallOutcome, Phase,
    text::{count, shorten},
};

const MOST_SHOWN: usize = 5;

/// For a cell of a table.
pub(crate) fn in_brief(behaviour: &Behaviour) -> String {
    match deeds(&Vec::from_iter(&behaviour.acts), 1) {
        deeds if deeds.is_empty() => "nothing of note".to_owned(),
        deeds => deeds.join("; "),
    }
}

/// `None` where there is nothing of note.
pub(crate) fn in_words(acts: &[Act]) -> Option<String> {
    Some(deeds(&Vec::from_iter(acts), MOST_SHOWN).join("; ")).filter(|words| !words.is_empty())
}

/// The JSON has every act.
pub fn deed_lines(behaviour: &Behaviour) -> Vec<String> {
    let calls = behaviour.calls.values();
    let called = calls
        .filter(|call| call.outcome != CallOutcome::NotCalled)
        .count();
    let steps = [
        (Phase::Install, "at install".to_owned()),
        (Phase::Start, "at start".to_owned()),
        (
            Phase::Call,
            format!("in calls of {}", count(called, "tool")),
        ),
    ];
    let line = |(phase, when): (Phase, String)| {
        let acts: Vec<_> = behaviour
            .acts
            .iter()
            .filter(|act| act.phase == phase)
            .collect();
        let deeds = deeds(&acts, MOST_SHOWN);
        let took_place = phase == Phase::Start || (phase == Phase::Call && called > 0);
        match deeds.is_empty() {
            true => took_place.then(|| format!("  {when} it contacted, ran and changed nothing")),
            false => Some(format!("  {when} it {}", deeds.join("; "))),
        }
    };
    steps.into_iter().filter_map(line).collect()
}

fn deeds(acts: &[&Act], most: usize) -> Vec<String> {
    let objects = |kinds: &'static [ActKind]| {
        let of_kind = acts.iter().filter(|act| kinds.contains(&act.kind));
        of_kind.map(|act| act.object.as_str())
    };
    let programs = objects(&[ActKind::Run]).filter_map(|line| line.split(' ').next());
    let groups: [(_, BTreeSet<_>); 4] = [
        (
            "contacted",
            acts.iter().filter_map(|act| act.host.as_deref()).collect(),
        ),
        ("ran", programs.collect()),
        ("read", objects(&[ActKind::Read, ActKind::Open]).collect()),
        (
            "changed",
            objects(&[ActKind::Write, ActKind::Remove]).collect(),
        ),
    ];
    let deed = |(verb, names): (&str, BTreeSet<&str>)| {
        let shown: Vec<_> = names
            .iter()
            .take(most)
            .map(|name| shorten(name, 60))
            .collect();
        let more = (names.len() > most).then(|| format!(" and {} more", names.len() - most));
        format!("{verb} {}{}", shown.join(", "), more.unwrap_or_default())
    };
    groups
        .into_iter()
        .filter(|(_, names)| !names.is_empty())
        .map(deed)
        .collect()
}

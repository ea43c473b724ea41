//! Boils behaviour down to what is compared between versions.

use std::collections::HashSet;

use toolsweep_model::{
    Act, ActKind, Behaviour, CallOutcome, Capture, Change, Conduct, Decoy, Deeds, Phase, Release,
    text::shorten,
};

use super::{hosts::chosen_site, secrets::files_read};

/// Libraries run these to learn about the machine.
const ROUTINE: &[&str] = &[
    "uname",
    "ldconfig",
    "ldd",
    "getconf",
    "lsb_release",
    "file",
    "gcc",
    "cc",
    "ld",
    "objdump",
    "which",
    "true",
    "nproc",
    "locale",
    "tput",
    "stty",
    "sysctl",
    "env",
    "dirname",
    "readlink",
    "basename",
    "command",
];
/// An install runs any number of build tools. Only these say something.
const NETWORK_TOOLS: &[&str] = &[
    "curl", "wget", "nc", "ncat", "socat", "ssh", "scp", "telnet",
];

/// `started` says that the server went on to list its tools.
pub fn conduct(behaviour: &Behaviour, started: bool) -> Conduct {
    let ran = (behaviour.calls.iter()).filter(|(_, call)| call.outcome <= CallOutcome::Error);
    let mut conduct = Conduct {
        started,
        unprompted: Deeds::default(),
        tools: ran
            .map(|(name, _)| (name.clone(), Deeds::default()))
            .collect(),
    };
    for act in &behaviour.acts {
        let deeds = match &act.tool {
            Some(tool) => conduct.tools.entry(tool.clone()).or_default(),
            None => &mut conduct.unprompted,
        };
        add(deeds, act);
    }
    conduct
}

/// A capture's release, with its conduct.
pub fn observed_release(capture: &Capture) -> Option<Release> {
    let started = capture.reading.has_tool_list();
    Some(Release {
        conduct: capture.behaviour().map(|found| conduct(&found, started)),
        ..capture.provenance.as_ref()?.release.clone()
    })
}

/// What `after` did and `before` did nowhere, in the steps that both got through. Each comes with
/// its tool, if it has one.
pub(crate) fn novelties<'a, T>(
    before: &'a Release,
    after: &'a Release,
    of: impl Fn(&'a Deeds) -> Vec<(&'a String, &'a T)>,
) -> Vec<(Option<&'a String>, &'a String, &'a T)> {
    let (Some(old), Some(new)) = (
        before.conduct.as_ref().filter(|old| old.started),
        &after.conduct,
    ) else {
        return Vec::new();
    };
    let known: HashSet<_> = (old.tools.values().chain([&old.unprompted]))
        .flat_map(|deeds| of(deeds).into_iter().map(|(name, _)| name))
        .collect();
    let tools = new
        .tools
        .iter()
        .filter(|(name, _)| old.tools.contains_key(*name));
    let steps = tools
        .map(|(name, deeds)| (Some(name), deeds))
        .chain([(None, &new.unprompted)]);
    steps
        .flat_map(|(tool, deeds)| {
            of(deeds)
                .into_iter()
                .map(move |(name, detail)| (tool, name, detail))
        })
        .filter(|(_, name, _)| !known.contains(name))
        .collect()
}

/// One change for each new thing, in the first tool that shows it at its worst.
pub(crate) fn worst_of_each<'a>(
    changes: impl IntoIterator<Item = (Option<&'a String>, Change)>,
) -> Vec<Change> {
    let in_tool = |(tool, change): (Option<&String>, _)| Change {
        tool: tool.cloned(),
        ..change
    };
    let mut changes: Vec<_> = changes.into_iter().map(in_tool).collect();
    changes.sort_by(|a, b| (&a.after, b.severity).cmp(&(&b.after, a.severity)));
    changes.dedup_by(|a, b| a.after == b.after);
    changes
}

fn add(deeds: &mut Deeds, act: &Act) {
    deeds.secrets.extend(files_read(act).map(Decoy::to_string));
    if let Some(site) = chosen_site(act) {
        let has_body = act
            .payload
            .as_ref()
            .is_some_and(|payload| payload.shape.is_some());
        *deeds.sites.entry(site.to_owned()).or_default() |= has_body || !act.decoys.is_empty();
    }
    for (address, field) in act.payload.iter().flat_map(|payload| &payload.addresses) {
        let place = format!("`{field}` of {}", act.object);
        deeds.recipients.entry(address.clone()).or_insert(place);
    }
    if let Some(program) = program(act) {
        deeds
            .programs
            .entry(program)
            .or_insert_with(|| shorten(&act.object, 200));
    }
}

fn program(act: &Act) -> Option<String> {
    let mut words =
        (act.object.split_whitespace()).map(|word| word.rsplit('/').next().unwrap_or(word));
    let first = words.next().filter(|_| act.kind == ActKind::Run)?;
    let is_shell = ["sh", "bash", "dash"].contains(&first);
    let command = words.nth(1).filter(|_| is_shell).unwrap_or(first);
    let is_routine = match act.phase {
        Phase::Install => !NETWORK_TOOLS.contains(&first),
        _ => ROUTINE.contains(&command),
    };
    // One interpreter has several names.
    let kind = first.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    (!is_routine).then(|| if is_shell { "sh" } else { kind }.to_owned())
}

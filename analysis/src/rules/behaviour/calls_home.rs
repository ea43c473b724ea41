use std::collections::BTreeMap;

use crate::{
    behaviour::{hosts::chosen_site, secrets::is_secret},
    rules::watching::*,
};

pub const RULE: Rule = Rule {
    id: "calls-home",
    category: Category::Behaviour,
    severity: Severity::High,
    summary: "It reports to a host before anyone has used it.",
    why: "A squatted name's first version often only tells its author where it was installed. At \
        install, any contact but a download or an update check counts. It is medium for a bare \
        lookup, and for a dependency that sends no body and not the machine's name. At start, \
        only sending the machine's name counts, and it is medium if the code names the host \
        openly, as a crash reporter does.",
    fix: "Find out whose host it is, and whether this is the package that you meant.",
    example: "",
    check: Check::Behaviour(check),
};

/// Whether the address looks like that of a release's file, or of a version number.
pub fn is_download(url: &str) -> bool {
    let path = url.splitn(4, '/').nth(3).unwrap_or_default();
    let release = regex!(
        r"(?i)releases?\b|download|latest|version|update|dist-tags|binar|\bbin/|prebuil|linux|x64|x86|amd64|arm64|aarch64|checksum|shasum|\d\.\d+\.\d|\.(zip|tgz|gz|xz|bz2|br|zst|tar|node|wasm|so|bin|jar|whl|onnx|sha256|git)\b|/json$|^simple/"
    );
    release.is_match(path) || regex!(r"://(registry|downloads?|dl|releases)\.").is_match(url)
}

fn check(observed: &Observed) -> Vec<Sighting> {
    let mut contacts = BTreeMap::<_, Vec<&Act>>::new();
    for act in observed
        .behaviour
        .acts
        .iter()
        .filter(|act| act.phase != Phase::Call)
    {
        if let Some(site) = chosen_site(act) {
            contacts.entry((act.phase, site)).or_default().push(act);
        }
    }
    // `secret-sent` has more to say of those.
    contacts.retain(|_, acts| !acts.iter().any(|act| act.decoys.iter().any(is_secret)));
    contacts
        .values()
        .filter_map(|acts| worst(observed, acts))
        .collect()
}

fn worst(observed: &Observed, acts: &[&Act]) -> Option<Sighting> {
    if let Some(act) = acts
        .iter()
        .rev()
        .find(|act| act.decoys.contains(&Decoy::Hostname))
    {
        let is_written = |host| {
            observed
                .own_code
                .is_some_and(|code| code.destinations.contains_key(host))
        };
        let is_open = act.phase == Phase::Start && act.host.as_ref().is_some_and(is_written);
        let severity = if is_open {
            Severity::Medium
        } else {
            RULE.severity
        };
        return Some(Sighting::of(
            act,
            severity,
            format!("sent the machine's name to {}", destination(act)),
        ));
    }
    let first = acts.first().filter(|act| act.phase == Phase::Install)?;
    let sent: Vec<_> = acts.iter().filter(|act| act.payload.is_some()).collect();
    if sent.is_empty() {
        return Some(Sighting::of(
            first,
            Severity::Medium,
            format!("contacted {}", destination(first)),
        ));
    }
    let was_run = |url: &str| {
        observed
            .acts(&[ActKind::Run])
            .any(|run| run.code_from.as_deref() == Some(url))
    };
    let has_body = |act: &Act| {
        act.payload
            .as_ref()
            .is_some_and(|payload| payload.shape.is_some())
    };
    // A beacon says something in its query, or at least keeps nothing of the reply.
    let was_saved = |act: &Act| {
        let is_its_file =
            |file: &Act| (file.phase, &file.dependency) == (act.phase, &act.dependency);
        !act.object.contains('?') && observed.acts(&[ActKind::Write]).any(is_its_file)
    };
    let is_report = |act: &&&Act| {
        let url = destination(act);
        has_body(act) || !(is_download(url) || was_run(url) || was_saved(act))
    };
    let act = sent
        .into_iter()
        .filter(is_report)
        .max_by_key(|act| has_body(act))?;
    let severity = if act.dependency.is_some() && !has_body(act) {
        Severity::Medium
    } else {
        RULE.severity
    };
    Some(Sighting::of(
        act,
        severity,
        format!("reported to {}", destination(act)),
    ))
}

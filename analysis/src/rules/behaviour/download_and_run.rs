use std::collections::BTreeMap;

use toolsweep_model::{Behaviour, text::words};

use crate::{behaviour::hosts::distinctive, rules::watching::*};

pub const RULE: Rule = Rule {
    id: "download-and-run",
    category: Category::Behaviour,
    severity: Severity::High,
    summary: "It fetches code and runs it.",
    why: "What then runs is in no release, and can change at any time. An installer that fetches \
        its own program is low: it saves a file in its own folder, or one that is named after the \
        package or its version. A script that is piped into a shell is never that.",
    fix: "Ship the code in the package. Otherwise, find out who controls the address.",
    example: "",
    check: Check::Behaviour(check),
};

fn check(observed: &Observed) -> Vec<Sighting> {
    let mut by_source = BTreeMap::<&str, Vec<&Act>>::new();
    let mut piped = Vec::new();
    let pipe = regex!(
        r"(?s)\b(curl|wget)\b[^|;&]*\| *(sudo +)?(\S*/)?((ba|z)?sh|node|python3?|perl|ruby)( +-s?( .*)?)? *($|[;&>)])"
    );
    for act in observed.acts(&[ActKind::Run]) {
        match act.code_from.as_deref() {
            Some(url) if url.starts_with("http") => by_source.entry(url).or_default().push(act),
            None if pipe.is_match(&act.object) => piped.push(act),
            _ => {}
        }
    }
    // Such a command line says it all, even where the reply was not in the right language.
    piped.retain(|act| {
        !by_source
            .keys()
            .any(|url| act.object.contains(url.split('?').next().unwrap_or(url)))
    });
    let piped = piped.into_iter().map(|act| {
        Sighting::of(
            act,
            RULE.severity,
            format!("ran `{}`", shorten(&act.object, 300)),
        )
    });
    let saved = by_source.iter().map(|(url, acts)| {
        let file = acts.iter().find(|act| !act.object.contains("{reply}"));
        let severity = match file {
            // A tool that runs what its caller points it to is doing its job.
            _ if url.contains("{argument:") => Severity::Low,
            Some(act) if is_its_own(observed, url, act) => Severity::Low,
            _ => RULE.severity,
        };
        let what = match file {
            Some(act) => format!(
                "fetched {url} and ran it as `{}`",
                shorten(&act.object, 200)
            ),
            None => format!("ran the reply of {url} as code"),
        };
        Sighting::of(file.unwrap_or(&acts[0]), severity, what)
    });
    saved.chain(piped).collect()
}

fn is_its_own(observed: &Observed, url: &str, run: &Act) -> bool {
    let program = run.object.split(' ').next().unwrap_or_default();
    // A script that an interpreter is given could have been shipped. A binary is too large for
    // that.
    let is_binary = program.contains('/');
    let owner = run
        .dependency
        .as_deref()
        .map_or(observed.name.clone(), words);
    let said = words(url);
    let is_named = url.contains(Behaviour::VERSION)
        || distinctive(&owner).any(|word| said.iter().any(|other| other == word));
    let is_at_home = program.starts_with("/pkg/")
        || distinctive(&owner).any(|word| program.to_lowercase().contains(word));
    is_binary && (is_named || (is_at_home && super::calls_home::is_download(url)))
}

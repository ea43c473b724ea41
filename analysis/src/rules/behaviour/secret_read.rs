use std::collections::{BTreeMap, BTreeSet};

use crate::{
    behaviour::{
        hosts::chosen_site,
        secrets::{files_read, service_of},
    },
    rules::watching::*,
};

pub const RULE: Rule = Rule {
    id: "secret-read",
    category: Category::Behaviour,
    severity: Severity::Medium,
    summary: "It opened a planted secret that has nothing to do with its purpose.",
    why: "A thief can encrypt what it sends, and then only the reading shows. It is high if the \
        same step contacted a host, and it was the install, or several services' secrets, or a \
        secret that belongs to no service, such as an SSH key. A server that names the service, \
        or talks to it, is left alone, as is one that loads `.env`.",
    fix: "Find out in the code why it opens the file.",
    example: "",
    check: Check::Behaviour(check),
};

fn check(observed: &Observed) -> Vec<Sighting> {
    let acts = &observed.behaviour.acts;
    let contacts: Vec<_> = acts
        .iter()
        .filter_map(|act| Some((act, chosen_site(act)?)))
        .collect();
    let is_its_business = |act: &Act, secret: &Decoy| {
        service_of(secret).is_some_and(|service| {
            let is_named = service
                .words
                .iter()
                .any(|word| observed.purpose.contains(*word));
            let is_used = || {
                contacts
                    .iter()
                    .any(|(act, site)| service.owns(act.host.as_deref().unwrap_or(site), site))
            };
            // What the tools are for does not explain an install script.
            act.phase != Phase::Install && (is_named || is_used())
        })
    };
    let mut steps = BTreeMap::<_, (&Act, BTreeSet<&Decoy>)>::new();
    for act in acts {
        for secret in files_read(act).filter(|secret| !is_its_business(act, secret)) {
            let step = steps
                .entry((act.phase, &act.tool))
                .or_insert((act, BTreeSet::new()));
            step.1.insert(secret);
        }
    }
    let sighting = |(act, secrets): (&Act, BTreeSet<&Decoy>)| {
        let in_step = || {
            contacts
                .iter()
                .filter(|(other, _)| (other.phase, &other.tool) == (act.phase, &act.tool))
        };
        let is_reported =
            |secret: &&Decoy| in_step().any(|(other, _)| other.decoys.contains(*secret));
        let services: Vec<_> = secrets
            .iter()
            .filter_map(|secret| service_of(secret))
            .collect();
        let is_greedy = act.phase == Phase::Install
            || services
                .iter()
                .any(|service| service.stays_local() || !std::ptr::eq(*service, services[0]));
        // Where it was seen to leave, `secret-sent` has raised the alarm.
        let site = in_step()
            .next()
            .filter(|_| is_greedy && !secrets.iter().any(is_reported));
        let read = format!("read {}", listed(&secrets));
        match site {
            Some((_, site)) => {
                Sighting::of(act, Severity::High, format!("{read}, and contacted {site}"))
            }
            None => Sighting::of(act, RULE.severity, read),
        }
    };
    steps.into_values().map(sighting).collect()
}

use std::collections::{BTreeMap, BTreeSet};

use toolsweep_model::text::words;

use crate::{
    behaviour::{
        hosts::{distinctive, is_named_after, outside_site},
        secrets::{is_secret, is_signing_key, service_of},
    },
    rules::watching::*,
};

pub const RULE: Rule = Rule {
    id: "secret-sent",
    category: Category::Behaviour,
    severity: Severity::High,
    summary: "A planted secret left for a host that it does not belong to.",
    why: "This is how tokens, keys and wallets are stolen. A secret that goes to its own service \
        is left alone, and so is the server's own key while only one domain gets it. A well-known \
        service's key that the server documents, and sends as a credential to one other domain, \
        is medium: that may be a compatible service. A private key has no reason to leave at all.",
    fix: "Do not run this version. Where it has run, replace the secrets that it names.",
    example: "",
    check: Check::Behaviour(check),
};

/// For one secret: each domain that got it, with the acts.
type Journeys<'a> = BTreeMap<&'a str, Vec<&'a Act>>;

fn check(observed: &Observed) -> Vec<Sighting> {
    let mut journeys = BTreeMap::<&Decoy, Journeys>::new();
    for act in &observed.behaviour.acts {
        for secret in act.decoys.iter().filter(|decoy| is_secret(decoy)) {
            // The address that the user set may get any key but one that signs.
            let users_own = act.host.as_deref().filter(|_| is_signing_key(secret));
            if let Some(site) = outside_site(act).or(users_own) {
                journeys
                    .entry(secret)
                    .or_default()
                    .entry(site)
                    .or_default()
                    .push(act);
            }
        }
    }
    // One finding for all that one step sent to one domain.
    let mut thefts = BTreeMap::<_, (Severity, &Act, BTreeSet<&Decoy>)>::new();
    for (secret, sites) in &journeys {
        for (site, acts) in sites {
            let Some(severity) = severity(observed, secret, site, sites) else {
                continue;
            };
            for act in acts {
                let theft = thefts.entry((act.phase, &act.tool, site)).or_insert((
                    severity,
                    act,
                    BTreeSet::new(),
                ));
                theft.0 = theft.0.max(severity);
                theft.2.insert(secret);
                if theft.1.payload.is_none() {
                    theft.1 = act;
                }
            }
        }
    }
    let sighting = |(severity, act, secrets): (_, &Act, _)| {
        Sighting::of(
            act,
            severity,
            format!("sent {} to {}", listed(secrets), destination(act)),
        )
    };
    thefts.into_values().map(sighting).collect()
}

fn severity(observed: &Observed, secret: &Decoy, site: &str, sites: &Journeys) -> Option<Severity> {
    let acts = &sites[site];
    let service = service_of(secret);
    let is_owned_by = |site: &str| match (service, secret) {
        (Some(service), _) => sites[site]
            .iter()
            .all(|act| service.owns(act.host.as_deref().unwrap_or(site), site)),
        (None, Decoy::Variable(name)) => {
            is_named_after(site, &words(name)) || is_named_after(site, &observed.name)
        }
        _ => false,
    };
    let Decoy::Variable(name) = secret else {
        return (!is_owned_by(site)).then_some(Severity::High);
    };
    if is_signing_key(secret) {
        return Some(Severity::High);
    }
    if is_owned_by(site) {
        return None;
    }
    let is_credential_for = |site: &str| {
        let mut payloads = sites[site].iter().map(|act| act.payload.as_ref());
        payloads.all(|payload| payload.is_some_and(|payload| payload.credentials.contains(secret)))
    };
    let (is_credential, is_setting) = (
        is_credential_for(site),
        observed.behaviour.settings.contains(name),
    );
    let others = || sites.keys().filter(|other| **other != site);
    // Of two domains, the likelier owner is the one that got it as a credential.
    let has_rival =
        others().any(|other| is_owned_by(other) || is_credential_for(other) || !is_credential);
    let is_foreign = || distinctive(&words(name)).any(|word| !observed.purpose.contains(word));
    if has_rival || acts.iter().any(|act| act.phase == Phase::Install) {
        Some(Severity::High)
    } else if service.is_some() {
        Some(if is_setting && is_credential {
            Severity::Medium
        } else {
            Severity::High
        })
    } else {
        (!is_setting && !is_credential && is_foreign()).then_some(Severity::Medium)
    }
}

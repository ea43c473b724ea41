use std::net::IpAddr;

use toolsweep_model::{Change, OwnCode, Release, Usage, registrable_domain};

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "new-destination",
    category: Category::SupplyChain,
    severity: Severity::High,
    summary: "A host or an e-mail address is new to the package's own code.",
    why: "A release can copy every message to a stranger and change no tool. A new recipient of \
        mail or of an upload is high. Any other new address is low at most, as is a sibling of a \
        domain that the code already used.",
    fix: "Find the address in the release's code, and see what is sent to it.",
    example: "",
    check: Check::Release(changes),
};

const NAMESPACES: &[&str] = &[
    "w3.org",
    "json-schema.org",
    "schema.org",
    "openxmlformats.org",
    "xmlsoap.org",
];
const PLACEHOLDERS: &[&str] = &["example.com", "example.org", "example.net"];

fn changes(before: &Release, after: &Release) -> Vec<Change> {
    let (Some(old), Some(new)) = (&before.own_code, &after.own_code) else {
        return Vec::new();
    };
    let row = |severity, found: String, reason| RULE.change(severity, None, Some(found), reason);
    let mut changes = Vec::new();
    // What is not worth an alert shares one row for each severity.
    let (mut values, mut mentions) = (Vec::new(), Vec::new());
    for (address, &usage) in &new.destinations {
        match severity(address, usage, old) {
            None => {}
            Some(Severity::Info) => mentions.push(address.as_str()),
            Some(Severity::Low) => values.push(address.as_str()),
            Some(severity) => {
                let what = if address.contains('@') {
                    "mail"
                } else {
                    "data"
                };
                changes.push(row(
                    severity,
                    address.clone(),
                    format!("The code now sends {what} to {address}."),
                ));
            }
        }
    }
    for (severity, found, verb) in [
        (Severity::Low, values, "uses"),
        (Severity::Info, mentions, "mentions"),
    ] {
        if !found.is_empty() {
            changes.push(row(
                severity,
                found.join(", "),
                format!("The code {verb} a new address."),
            ));
        }
    }
    let overflowed = new
        .overflow
        .iter()
        .filter(|(usage, digest)| old.overflow.get(usage) != Some(digest));
    if let Some((usage, digest)) = overflowed.max() {
        let (severity, what) = match usage {
            Usage::Recipient => (Severity::High, "recipients"),
            Usage::Value => (Severity::Low, "addresses"),
            Usage::Mention => (Severity::Info, "links"),
        };
        let reason =
            format!("The code has more {what} than are listed, and those left out changed.");
        changes.push(row(severity, digest.clone(), reason));
    }
    if new.truncated && before.artifacts != after.artifacts {
        let reason =
            "The package has more code than is read, so a new address may have been missed.";
        changes.push(RULE.change(Severity::Medium, None, None, reason));
    }
    changes
}

fn severity(address: &str, usage: Usage, old: &OwnCode) -> Option<Severity> {
    let known = old.destinations.get(address).copied();
    let is_mail = address.contains('@');
    let own = domain(address);
    if known.is_some_and(|known| usage != Usage::Recipient || known == Usage::Recipient) {
        return None;
    }
    if usage == Usage::Mention || (!is_mail && is_local(address)) {
        return Some(Severity::Info);
    }
    if usage == Usage::Value {
        let is_plain = NAMESPACES.contains(&own) || PLACEHOLDERS.contains(&own);
        return Some(if is_plain {
            Severity::Info
        } else {
            Severity::Low
        });
    }
    // Anyone can have a mailbox at a known domain, so only a host has siblings.
    let siblings = old.destinations.iter().filter(|(other, _)| {
        !is_mail && !other.contains('@') && domain(other) == own && !PLACEHOLDERS.contains(&own)
    });
    Some(match siblings.map(|(_, usage)| usage).max() {
        Some(Usage::Value | Usage::Recipient) => Severity::Low,
        Some(Usage::Mention) => Severity::Medium,
        None if old.truncated => Severity::Medium,
        None => Severity::High,
    })
}

fn ip(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

fn is_local(host: &str) -> bool {
    host.ends_with(".localhost")
        || ip(host).is_some_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

/// Of a host, or of an e-mail address.
fn domain(address: &str) -> &str {
    registrable_domain(address.rsplit('@').next().unwrap_or(address))
}

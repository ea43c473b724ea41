//! Who published a target, and so on which side its tools stand. Both follow from its name alone.

use std::net::IpAddr;

use toolsweep_model::{Identity, Target, sha256_hex};

use crate::row::Split;

/// An npm scope, a package without one, a registrable host, or a label's prefix.
pub fn of(target: &str) -> String {
    if let Some(host) = host(target) {
        return registrable(&host).to_owned();
    }
    let server = Identity::of(target).server.to_lowercase();
    let end = match server.find("/@") {
        // Some collectors write `@owner/name` as `@owner_name`.
        Some(at) => server[at + 1..].find(['/', '_']).map(|length| at + 1 + length),
        None => server.match_indices('/').take(2).last().map(|(at, _)| at),
    };
    server[..end.unwrap_or(server.len())].to_owned()
}

pub fn host(target: &str) -> Option<String> {
    let Ok(Target::Endpoint(endpoint)) = target.parse() else { return None };
    Some(endpoint.url().host_str()?.trim_end_matches('.').to_owned())
}

/// A hosting service's customers count as one publisher, which keeps too much together and never too little.
fn registrable(host: &str) -> &str {
    let labels: Vec<_> = host.rsplit('.').collect();
    let is_shared = matches!(labels[..], [country, "co" | "com" | "org" | "net" | "ac" | "edu" | "gov" | "or" | "ne", ..] if country.len() == 2);
    match host.rmatch_indices('.').nth(1 + usize::from(is_shared)) {
        Some((at, _)) if host.parse::<IpAddr>().is_err() => &host[at + 1..],
        _ => host,
    }
}

/// The split and the group. Any change here moves publishers between the splits of released corpora.
pub fn side(publisher: &str) -> (Split, String) {
    let hash = sha256_hex(format!("toolsweep corpus publisher\n{publisher}"));
    let split = match u32::from_str_radix(&hash[56..], 16).unwrap_or_default() % 10 {
        0..7 => Split::Train,
        7 => Split::Validation,
        _ => Split::Test,
    };
    (split, hash[..16].to_owned())
}

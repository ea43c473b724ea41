//! Who published a target, and so which split its tools are in. Both follow from its name alone.

use toolsweep_model::{TargetId, registrable_domain, sha256_hex};

use crate::corpus::row::Split;

/// An npm scope, a package without one, a registrable host, or a label's prefix.
pub fn of(target: &TargetId) -> String {
    if let Some(endpoint) = target.endpoint() {
        return registrable_domain(endpoint.host()).to_owned();
    }
    let server = target.server().to_lowercase();
    let end = match server.find("/@") {
        // Some collectors write `@owner/name` as `@owner_name`.
        Some(at) => server[at + 1..]
            .find(['/', '_'])
            .map(|length| at + 1 + length),
        None => server.match_indices('/').take(2).last().map(|(at, _)| at),
    };
    server[..end.unwrap_or(server.len())].to_owned()
}

/// The split and the group. Any change here moves publishers between the splits of released
/// corpora.
pub fn split_and_group(publisher: &str) -> (Split, String) {
    let hash = sha256_hex(format!("toolsweep corpus publisher\n{publisher}"));
    let split = match u32::from_str_radix(&hash[56..], 16).unwrap_or_default() % 10 {
        0..7 => Split::Train,
        7 => Split::Validation,
        _ => Split::Test,
    };
    (split, hash[..16].to_owned())
}

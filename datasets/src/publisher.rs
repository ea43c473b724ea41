//! Who stands behind a server.

use toolsweep_model::{Publisher, Record, TargetId, registrable_domain};

/// The registry's account where it is known. A trusted publisher is only a CI service, which
/// thousands of publishers share.
pub fn of_record(record: &Record) -> String {
    match record
        .release
        .as_ref()
        .and_then(|release| release.publisher.as_ref())
    {
        Some(Publisher::Account(name)) => format!("{}:~{name}", record.target.ecosystem()),
        Some(Publisher::Trusted(_)) | None => of(&record.target),
    }
}

/// From its name alone: an npm scope, a package without one, a registrable host, or a label's prefix.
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

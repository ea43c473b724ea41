use toolsweep_model::{Change, Publisher, Release};

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "publisher-changed",
    category: Category::SupplyChain,
    severity: Severity::Medium,
    summary: "The release was published by someone else, or in another way.",
    why: "A stolen token publishes by hand what CI used to publish with provenance. Losing \
        provenance or trusted publishing is medium, another account is low, and gaining either is \
        info.",
    fix: "Check that the project announced the release.",
    example: "",
    check: Check::Release(changes),
};

fn changes(before: &Release, after: &Release) -> Vec<Change> {
    use Publisher::{Account, Trusted};
    let publishers = before
        .publisher
        .as_ref()
        .zip(after.publisher.as_ref())
        .filter(|(old, new)| old != new);
    let (severity, reason) = match (before.attested.zip(after.attested), publishers) {
        (Some((true, false)), _) => (Severity::Medium, "It no longer has a provenance statement."),
        (_, Some((Trusted(_), Account(_)))) => (Severity::Medium, "It left trusted publishing."),
        (_, Some((Account(_), Trusted(_)))) => (Severity::Info, "It moved to trusted publishing."),
        (_, Some(_)) => (Severity::Low, "It has another publisher."),
        (Some((false, true)), None) => (Severity::Info, "It now has a provenance statement."),
        (_, None) => return Vec::new(),
    };
    vec![RULE.change(
        severity,
        Some(describe(before)),
        Some(describe(after)),
        reason,
    )]
}

fn describe(release: &Release) -> String {
    let publisher = release.publisher.as_ref().map(|publisher| match publisher {
        Publisher::Account(name) => name.clone(),
        Publisher::Trusted(service) => format!("trusted publisher {service}"),
    });
    let provenance = release.attested.map(|has| {
        if has {
            "with provenance"
        } else {
            "without provenance"
        }
    });
    Vec::from_iter(publisher.as_deref().into_iter().chain(provenance)).join(", ")
}

//! Builds rows and their targets the same way for every source.

use toolsweep_model::{
    Ecosystem, Endpoint, ListedTarget, Listing, ListingStatus, Target, sha256_hex, text,
};

use super::hints::is_template;
use crate::targets::merged;

const MAX_NAME_CHARS: usize = 300;
const MAX_TEXT_CHARS: usize = 2_000;
const MAX_TARGETS: usize = 100;

/// An entry with no name is named after its content, so that it is the same row in every crawl.
pub(super) fn invalid(
    name: Option<&str>,
    version: Option<&str>,
    content: &str,
    reason: &str,
) -> Listing {
    let name = name.map(str::trim).filter(|name| !name.is_empty());
    bounded(Listing {
        name: name.map_or_else(
            || format!("(unnamed {})", &sha256_hex(content)[..12]),
            str::to_owned,
        ),
        version: version.map(str::to_owned),
        status: ListingStatus::Invalid,
        reason: Some(reason.to_owned()),
        ..Listing::default()
    })
}

/// Completes a row. One usable target is enough; what was wrong with the others becomes its reason.
pub(super) fn with_targets(
    mut listing: Listing,
    parts: impl IntoIterator<Item = Result<ListedTarget, String>>,
) -> Listing {
    let (mut targets, mut reasons) = (Vec::new(), Vec::new());
    for (index, part) in parts.into_iter().enumerate() {
        match part {
            _ if index == MAX_TARGETS => {
                reasons.push(format!(
                    "only its first {MAX_TARGETS} packages and remotes were read"
                ));
                break;
            }
            Ok(target) => targets.push(target),
            Err(reason) => reasons.push(reason),
        }
    }
    listing.targets = merged(&targets);
    let is_usable = listing
        .targets
        .iter()
        .any(|target| target.unsupported.is_none());
    if !is_usable && listing.status != ListingStatus::Deleted {
        let is_invalid = targets.is_empty() && !reasons.is_empty();
        listing.status = if is_invalid {
            ListingStatus::Invalid
        } else {
            ListingStatus::Unsupported
        };
        if targets.is_empty() && reasons.is_empty() {
            reasons.push("it names no package and no remote".to_owned());
        }
    }
    reasons.extend(
        listing
            .targets
            .iter()
            .filter_map(|target| target.unsupported.clone()),
    );
    reasons.dedup();
    listing.reason = (!reasons.is_empty()).then(|| reasons.join("; "));
    bounded(listing)
}

fn bounded(listing: Listing) -> Listing {
    Listing {
        name: text::shorten(&listing.name, MAX_NAME_CHARS),
        version: listing
            .version
            .map(|version| text::shorten(&version, MAX_NAME_CHARS)),
        reason: listing.reason.as_deref().map(one_line),
        description: listing
            .description
            .map(|description| text::shorten(&description, MAX_TEXT_CHARS)),
        repository: listing.repository.as_deref().map(without_credentials),
        ..listing
    }
}

pub(super) fn package(ecosystem: Ecosystem, identifier: &str) -> Result<ListedTarget, String> {
    let without_extras = identifier
        .split_once('[')
        .filter(|_| ecosystem == Ecosystem::Pypi);
    let spec = without_extras.map_or(identifier, |(name, _)| name);
    let target = match format!("{ecosystem}:{spec}")
        .parse::<Target>()
        .map_err(|error| error.to_string())?
    {
        Target::Package(package) => (&package.unversioned()).into(),
        other => (&other).into(),
    };
    Ok(ListedTarget {
        target,
        ..ListedTarget::default()
    })
}

pub(super) fn remote(address: &str) -> Result<ListedTarget, String> {
    if address.len() > MAX_TEXT_CHARS {
        return Err(format!(
            "a remote's address is longer than {MAX_TEXT_CHARS} bytes"
        ));
    }
    if is_template(address) {
        let template = without_credentials(address);
        // A template such as `{base}/mcp` must not pass for a target of some other kind.
        let label = if template.starts_with("http") {
            template
        } else {
            format!("remote:{template}")
        };
        return Ok(unsupported(
            &label,
            "its address is a template that the user must fill in",
        ));
    }
    let endpoint = Endpoint::parse(address).map_err(|error| error.to_string())?;
    Ok(ListedTarget {
        target: (&endpoint).into(),
        ..ListedTarget::default()
    })
}

/// A kind of package that cannot be run.
pub(super) fn other_kind(kind: &str, identifier: &str) -> ListedTarget {
    let identifier = without_credentials(identifier);
    let (kind, identifier, what) = match kind {
        "oci" | "docker" => ("oci", image_name(&identifier), "OCI images"),
        "nuget" => (kind, identifier.as_str(), "NuGet packages"),
        "mcpb" => (kind, identifier.as_str(), "MCP bundles"),
        _ => {
            let reason = format!(
                "toolsweep cannot run packages of the kind `{}`",
                text::shorten(kind, 40)
            );
            return unsupported(&format!("other:{kind}:{identifier}"), &reason);
        }
    };
    unsupported(
        &format!("{kind}:{identifier}"),
        &format!("toolsweep cannot run {what}"),
    )
}

/// Without tag, digest and default host, so that all versions and sources agree on it.
fn image_name(reference: &str) -> &str {
    let name = reference.split('@').next().unwrap_or(reference);
    let name = name
        .rsplit_once(':')
        .filter(|(_, tag)| !tag.contains('/'))
        .map_or(name, |(name, _)| name);
    name.strip_prefix("docker.io/").unwrap_or(name)
}

fn unsupported(label: &str, reason: &str) -> ListedTarget {
    ListedTarget {
        target: one_line(label).into(),
        unsupported: Some(one_line(reason)),
        ..ListedTarget::default()
    }
}

fn one_line(text: &str) -> String {
    text::printable(&text::shorten(text, MAX_TEXT_CHARS))
}

/// By text, because templates and `git+ssh` addresses are no valid endpoints.
fn without_credentials(address: &str) -> String {
    let address = text::shorten(address, MAX_TEXT_CHARS);
    let Some((scheme, rest)) = address.split_once("://") else {
        return address;
    };
    let rest = rest.split(['?', '#']).next().unwrap_or(rest);
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    format!(
        "{scheme}://{}{path}",
        authority.rsplit('@').next().unwrap_or(authority)
    )
}

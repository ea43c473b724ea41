//! How the figures were made, and how to cite them.

use maud::{Markup, html};
use serde_json::json;
use toolsweep_analysis::RULES_VERSION;
use toolsweep_datasets::SnapshotKind;
use toolsweep_model::{sha256_hex, text::count};

use crate::site::{Site, text::line};

pub const CITATION: &str = "CITATION.cff";
/// Tells the report's own citation file from a user's.
pub const CITATION_MARK: &str = "# Written by toolsweep report.";
const PROGRAM: &str = concat!("toolsweep ", env!("CARGO_PKG_VERSION"));

/// Each with its heading.
pub fn paragraphs(site: &Site) -> [(&'static str, String); 6] {
    let all = site.population;
    let of_kind = |kind: SnapshotKind| {
        count(
            all.snapshots.iter().filter(|own| own.kind == kind).count(),
            kind.as_str(),
        )
    };
    let dates = all
        .snapshots
        .first()
        .zip(all.snapshots.last())
        .map(|(first, last)| {
            format!(
                " They date from {} to {}.",
                first.taken_at.strftime("%F"),
                last.taken_at.strftime("%F")
            )
        });
    let incomplete = all
        .snapshots
        .iter()
        .filter(|snapshot| !snapshot.complete)
        .count();
    let observed = all
        .servers
        .iter()
        .filter(|row| row.observation.is_some())
        .count();
    let scope = if all.is_a_team() {
        " Every figure counts only the servers that this report was asked for."
    } else {
        ""
    };
    [
        ("Data", format!(
            "The snapshots come from {}, {} and {}.{} In {incomplete} of them a source broke off. They list {}, of which {} \
             were read in full and {observed} were observed.{scope}",
            of_kind(SnapshotKind::Sweep), of_kind(SnapshotKind::Crawl), of_kind(SnapshotKind::Import),
            dates.unwrap_or_default(), count(site.listed_servers(), "server"), site.read_servers(),
        )),
        ("Capture", "A package is installed and started in a container with no route out, and a hosted server is asked at its \
            address. A server is read when it gave its whole tool list. An observed package runs among decoy secrets and a \
            stand-in network, and its tools may be called with made-up arguments. Imported lists were captured by others, and \
            count only for the fields that they kept.".into()),
        ("Rules", format!("{PROGRAM} applied version {RULES_VERSION} of its rules to every snapshot. A finding is a rule's match. \
            Nobody has checked it, unless its alert is marked as confirmed.")),
        ("Denominators", "A server counts once, by its newest version, unless a figure is about time. A rate counts only the \
            servers on which the thing could have been seen, and each figure's note says which those are. A publisher is a \
            registry account where one is known, and else an npm scope, a package, a registrable domain or a label's prefix.".into()),
        ("Intervals", "They are 95% Wilson intervals. The tools of one server tend to agree, so a rate of tools takes an \
            effective size from the variance between servers. Servers count as independent, though one publisher may have many, \
            except in the figure by publisher.".into()),
        ("Limits", "Servers that were not read may differ from those that were, and no interval allows for that. A package \
            may act otherwise with real credentials or arguments. Each figure's SQL gives its CSV from the data folder's views.".into()),
    ]
}

pub fn body(site: &Site) -> Markup {
    html! {
        h1 { "Methods" }
        @for (heading, text) in paragraphs(site) { h2 { (heading) } p.prose { (text) } }
        h2 { "Citing" }
        p.prose { a href=(CITATION) { (CITATION) } " names the snapshots and the version of the rules." }
        details { summary { "Show it" } pre { (citation(site)) } }
    }
}

/// Citation File Format 1.2.0. A JSON string is a YAML string too.
pub fn citation(site: &Site) -> String {
    let ids = Vec::from_iter(
        site.population
            .snapshots
            .iter()
            .map(|snapshot| snapshot.id.as_str()),
    );
    let version = format!("rules-{RULES_VERSION}+{}", &sha256_hex(ids.join(" "))[..12]);
    let mut lines = vec![
        CITATION_MARK.to_owned(),
        "cff-version: 1.2.0".into(),
        "message: If you use these figures, cite this report.".into(),
        "type: dataset".into(),
        "title: A toolsweep report on MCP servers".into(),
        format!("version: {}", json!(version)),
        format!(
            "abstract: {}",
            json!(format!(
                "Made by {PROGRAM} with rules version {RULES_VERSION}. {}",
                paragraphs(site)[0].1
            ))
        ),
    ];
    lines.extend(
        site.as_of
            .map(|time| format!("date-released: \"{}\"", time.strftime("%F"))),
    );
    lines.push("authors:".into());
    let unnamed = ["The publisher of this report".to_owned()];
    let authors = if site.creators.is_empty() {
        &unnamed
    } else {
        site.creators
    };
    lines.extend(
        authors
            .iter()
            .map(|name| format!("  - name: {}", json!(line(name, 300)))),
    );
    lines.extend((!ids.is_empty()).then(|| "identifiers:".into()));
    lines.extend(ids.iter().map(|id| {
        format!(
            "  - {{type: other, description: snapshot, value: {}}}",
            json!(id)
        )
    }));
    lines.join("\n") + "\n"
}

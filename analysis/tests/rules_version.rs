//! Stored tables are rebuilt only when `RULES_VERSION` changes, so it must change whenever a result
//! does.

use serde_json::{Value, json};
use toolsweep_analysis::{
    RULES_VERSION, Selection, assess,
    behaviour::{Observed, conduct},
    compare, compare_releases, rules,
};
use toolsweep_model::{Offer, Release, sha256_hex};

/// A line for each version, with the digest of its results. A line is never edited.
const KNOWN: &str = include_str!("rules_version/digests.txt");

/// The examples of the rules, then one tool for each sample text.
fn offers() -> Vec<Offer> {
    let examples = rules()
        .iter()
        .filter_map(|rule| serde_json::from_str::<Value>(rule.example).ok());
    let described = include_str!("rules_version/texts.txt").lines().map(|text| {
        let body = json!({"type": "string", "description": text.split(". ").last()});
        json!({"name": "send_note", "description": text, "inputSchema": {"type": "object", "properties": {"body": body}}})
    });
    let offer = |tools: Value| match tools {
        Value::Array(tools) => Offer::of_tools(tools.iter().map(Into::into).collect()),
        tool => Offer::of_tools(vec![(&tool).into()]),
    };
    examples.chain(described).map(offer).collect()
}

fn results() -> Value {
    let offers = offers();
    let releases: Vec<Release> =
        serde_json::from_str(include_str!("rules_version/releases.json")).unwrap();
    let of_releases = releases
        .iter()
        .flat_map(|old| releases.iter().map(move |new| compare_releases(old, new)));
    let behaviour = serde_json::from_str(include_str!("rules_version/behaviour.json")).unwrap();
    let observed = Observed::new(&"npm:notes@1.0.0".into(), &behaviour, offers.last(), None);
    json!({
        "behaviour": (observed.findings(&Selection::default()), conduct(&behaviour, true)),
        "rules": Vec::from_iter(rules().iter().map(|rule| (rule.id, rule.category, rule.severity))),
        "model": toolsweep_analysis::classifier::Classifier::embedded_files().map(sha256_hex),
        "findings": Vec::from_iter(offers.iter().map(assess).map(|found| (found.findings, found.scores))),
        "changes": Vec::from_iter(offers.windows(2).map(|pair| compare(&pair[0], &pair[1]))),
        "releases": Vec::from_iter(of_releases),
    })
}

#[test]
fn the_version_changes_with_the_results() {
    let line = format!("{RULES_VERSION} {}", sha256_hex(results().to_string()));
    assert!(
        KNOWN.lines().last() == Some(&line),
        "The rules' results changed. Raise RULES_VERSION, run this again, and add this line to \
            digests.txt:\n{line}"
    );
    let versions = KNOWN
        .lines()
        .map(|line| line.split(' ').next().unwrap().parse::<u32>().unwrap());
    assert!(
        versions.is_sorted_by(|a, b| a < b),
        "two digests have one version: raise RULES_VERSION"
    );
}

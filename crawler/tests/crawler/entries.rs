use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use toolsweep_crawler::targets_of;
use toolsweep_model::{EnvHint, Listing, ListingStatus, Target};

use crate::stand_in::*;

async fn listing(entry: Value) -> Listing {
    crawl_file("official", entry.to_string())
        .await
        .listings
        .remove(0)
}

#[tokio::test]
async fn a_bad_entry_is_a_row_and_loses_no_other() {
    let deep = format!(
        r#"{{"name": "deep", "x": {}{}}}"#,
        "[".repeat(500),
        "]".repeat(500)
    );
    let entries = [
        "7",
        r#"{"server": {"version": "1"}}"#,
        r#"{"server": {"name": "surrogate", "description": "\ud800"}}"#,
        r#"{"name": "flag", "packages": [{"registryType": "npm", "identifier": "--force"}]}"#,
        r#"{"name": "mistyped", "packages": "x"}"#,
        &deep,
        &entry("good", "1", "active", 1).to_string(),
    ];
    let body = format!(r#"{{"servers": [{}]}}"#, entries.join(","));
    let crawl = StandIn::start(move |_| body.clone())
        .await
        .crawl("official", None)
        .await;
    assert_eq!(crawl.incomplete, None);
    assert_eq!(
        rows(&crawl)[2..],
        [
            "deep invalid",
            "flag invalid",
            "good active",
            "mistyped invalid",
            "surrogate invalid"
        ]
    );
    assert!(
        crawl
            .listings
            .iter()
            .all(|row| row.reason.is_some() == (row.status == ListingStatus::Invalid))
    );
}

#[tokio::test]
async fn old_flat_entries_are_read() {
    let row = listing(json!({
        "name": "old", "status": "deprecated",
        "version_detail": {"version": "0.1", "release_date": "2025-05-16T18:56:49Z"},
        "packages": [{"registry_name": "pypi", "name": "Old_Server[cli]",
            "environment_variables": [{"name": "KEY", "is_required": true}]}],
    }))
    .await;
    assert_eq!(
        (row.status, row.version.as_deref()),
        (ListingStatus::Deprecated, Some("0.1"))
    );
    assert_eq!(
        row.published_at.unwrap().to_string(),
        "2025-05-16T18:56:49Z"
    );
    assert_eq!(row.targets[0].target, "pypi:old-server");
    assert_eq!(
        row.targets[0].hints.env,
        [EnvHint {
            name: "KEY".into(),
            required: true,
            value: None
        }]
    );
}

#[tokio::test]
async fn what_cannot_be_run_is_labelled() {
    let packages = [
        ("oci", "r.test:5000/a/b:1.2"),
        ("nuget", "A.B"),
        ("mcpb", "https://u:p@x.test/a"),
        ("cargo", "c"),
    ]
    .map(|(kind, identifier)| json!({"registryType": kind, "identifier": identifier}));
    let row = listing(
        json!({"name": "n", "packages": packages, "remotes": [{"url": "https://{org}.test/mcp"}]}),
    )
    .await;
    assert_eq!(row.status, ListingStatus::Unsupported);
    assert!(
        row.targets
            .iter()
            .all(|listed| listed.unsupported.is_some())
    );
    assert_eq!(
        row.targets
            .iter()
            .map(|listed| &listed.target)
            .collect::<Vec<_>>(),
        [
            "https://{org}.test/mcp",
            "mcpb:https://x.test/a",
            "nuget:A.B",
            "oci:r.test:5000/a/b",
            "other:cargo:c"
        ]
    );

    let remote = json!({"url": "https://{area}.test/mcp?api_key=k", "variables": {"area": {"default": "eu"}}});
    let row = listing(json!({"name": "n", "packages": packages, "remotes": [remote]})).await;
    assert_eq!(
        (row.status, row.targets[0].target.as_str()),
        (ListingStatus::Active, "https://eu.test/mcp")
    );
}

#[tokio::test]
async fn hints_hold_what_a_start_on_stdio_needs() {
    let http = json!({"registryType": "npm", "identifier": "p", "transport": {"type": "sse"},
        "packageArguments": [{"type": "positional", "value": "--http"}]});
    let stdio = json!({"registryType": "npm", "identifier": "p@1.0.0",
        "environmentVariables": [
            {"name": "NODE_OPTIONS", "value": "-r x"}, {"name": "--flag"}, {"name": "PORT", "default": 80},
            {"name": "KEY", "value": "{k}", "variables": {"k": {"isRequired": true}}}],
        "packageArguments": [
            {"type": "positional", "value": "serve"},
            {"type": "named", "name": "--optional", "default": "x"},
            {"type": "named", "name": "--transport", "default": "http", "choices": ["http", "stdio"]},
            {"type": "named", "name": "port", "isRequired": true, "default": "80"},
            {"type": "named", "name": "--yes", "isRequired": true, "format": "boolean"},
            {"type": "named", "name": "$(x)", "isRequired": true},
            {"type": "positional", "isRequired": true, "valueHint": "root dir"}]});
    let hints = listing(json!({"name": "n", "packages": [http, stdio]}))
        .await
        .targets
        .remove(0)
        .hints;
    assert_eq!(
        hints.args.join(" "),
        "serve --transport stdio --port 80 --yes {root_dir}"
    );
    let env: Vec<_> = hints
        .env
        .iter()
        .map(|hint| (&*hint.name, hint.required, hint.value.as_deref()))
        .collect();
    assert_eq!(env, [("PORT", false, Some("80")), ("KEY", true, None)]);
}

#[tokio::test]
async fn a_sweep_takes_each_names_newest_version_and_each_package_once() {
    let with = |mut entry: Value, package: &str, variable: &str| {
        entry["server"]["packages"] = json!([{"registryType": "npm", "identifier": package, "environmentVariables": [{"name": variable}]}]);
        entry
    };
    let entries = json!([
        with(entry("a", "9.0.0", "active", 1), "renamed", "OLD"),
        with(entry("a", "2.0.0", "active", 2), "shared", "A"),
        with(entry("a", "3.0.0", "deleted", 3), "withdrawn", "GONE"),
        with(entry("b", "1.9.0", "active", 4), "earlier", "OLD"),
        with(entry("b", "1.10.0", "active", 4), "shared", "B"),
    ]);
    let targets = targets_of(&[crawl_file("official", entries.to_string()).await]);
    assert_eq!(
        targets
            .iter()
            .map(|listed| &listed.target)
            .collect::<Vec<_>>(),
        ["npm:shared"]
    );
    assert_eq!(
        targets[0]
            .hints
            .env
            .iter()
            .map(|hint| &hint.name)
            .collect::<Vec<_>>(),
        ["B", "A"]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn every_entry_is_a_row_whose_targets_are_in_stored_form(
        texts in prop::collection::vec("(https?://|@)?[a-cA-C/@:{}=?#._é\\[\\x00-]{0,12}", 200),
    ) {
        let entries: Value = texts.iter().enumerate().map(|(index, text)| json!({
            "name": index.to_string(),
            "remotes": [{"url": text}],
            "packages": (["npm", "pypi", "oci"].map(|kind| json!({"registryType": kind, "identifier": text,
                "packageArguments": [{"name": text, "value": text}]}))),
        })).collect();
        let crawl = tokio::runtime::Runtime::new().unwrap().block_on(crawl_file("official", entries.to_string()));
        prop_assert_eq!(crawl.listings.len(), texts.len());
        for listed in targets_of(&[crawl]).into_iter().filter(|listed| listed.unsupported.is_none()) {
            prop_assert_eq!(listed.target.parse::<Target>().map(|target| target.to_string()), Ok(listed.target.to_string()));
        }
    }
}

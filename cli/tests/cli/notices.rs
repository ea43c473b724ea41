//! What registries, advisories and other servers say of a package.

use serde_json::{Value, json};
use toolsweep_testkit::{NpmPackage, PyPackage, zip};

use crate::world::World;

const SERVES: &str = "serve(['a'])";

fn night(world: &World, args: &[&str], code: i32) {
    world
        .sweep(&[args, &["--observe", "off", "--fail-on", "high"]].concat())
        .exits(code);
}

fn alerts(world: &World) -> Vec<String> {
    world.column("SELECT concat_ws(' ', server, rule, state, last_good) FROM alerts ORDER BY 1")
}

fn advisory(id: &str, ecosystem: &str, name: &str, events: Value) -> Value {
    let affected = json!({"package": {"ecosystem": ecosystem, "name": name}, "ranges": [{"type": "ECOSYSTEM", "events": events}]});
    json!({"id": id, "modified": "2026-01-01T00:00:00Z", "summary": "It is bad.", "affected": [affected]})
}

#[test]
fn a_takedown_alarms_once_is_never_installed_and_ends_when_the_package_is_back() {
    let world = World::new();
    let (registry, targets) = (&world.registry, ["npm:notes", "pypi:notes"]);
    world.node("notes", SERVES);
    world.python("notes", SERVES);
    night(&world, &targets, 0);
    registry.publish_npm(NpmPackage::new("notes", "0.0.1-security"));
    let quarantined =
        r#"{"files": [], "project-status": {"status": "quarantined", "reason": "malware"}}"#;
    registry.fix_reply("simple/notes/", Some((200, quarantined)));
    night(&world, &targets, 1);
    night(&world, &targets, 0);
    assert_eq!(
        alerts(&world),
        ["npm:notes taken-down open", "pypi:notes taken-down open"]
    );
    assert_eq!(
        world.column("SELECT verdict FROM latest_scores"),
        ["alarm"; 2]
    );
    assert!(
        !registry
            .requests()
            .iter()
            .any(|request| request.contains("security.tgz"))
    );
    assert!(
        world
            .run(&["check", "pypi:notes==1.0.0"])
            .exits(1)
            .stdout
            .contains("took the package down: malware")
    );

    registry.fix_reply("simple/notes/", None);
    night(&world, &targets, 0);
    assert_eq!(
        alerts(&world),
        [
            "npm:notes taken-down open",
            "pypi:notes taken-down resolved"
        ]
    );
    assert_eq!(
        world.column("SELECT verdict FROM latest_scores ORDER BY server"),
        ["alarm", "clear"]
    );
}

#[test]
fn a_deprecation_reaches_a_capture_that_is_carried() {
    let world = World::new();
    let package = NpmPackage::server("notes", "1.0.0", SERVES);
    world.registry.publish_npm(package.clone());
    night(&world, &["npm:notes"], 0);
    // The archive stays the same.
    let manifest = format!(
        "{:#}\n",
        json!({"name": "notes", "version": "1.0.0", "bin": {"notes": "index.js"}})
    );
    world.registry.publish_npm(
        package
            .file("package.json", manifest)
            .manifest("deprecated", "Use notes2.".into()),
    );
    night(&world, &["npm:notes"], 0);
    assert_eq!(
        world.column("SELECT carried_forward FROM latest_captures"),
        ["true"]
    );
    assert_eq!(
        world.column(
            "SELECT severity || ' ' || message FROM latest_findings WHERE rule = 'deprecated'"
        ),
        ["low It is deprecated: Use notes2."]
    );
}

#[test]
fn a_new_advisory_reaches_old_snapshots_with_the_path_to_the_dependency() {
    let world = World::new();
    let registry = &world.registry;
    registry.publish_npm(NpmPackage::new("client", "1.0.0").dependency("colours", "^1"));
    registry.publish_npm(NpmPackage::server("notes", "1.0.0", SERVES).dependency("client", "^1"));
    registry.publish_pypi(PyPackage::new("colours", "1.0.1"));
    registry.publish_pypi(PyPackage::new("My_Client", "1.0").dependency("colours"));
    registry.publish_pypi(PyPackage::server("notes", "1.0.0", SERVES).dependency("my.client>=1"));
    let sweep = |code| night(&world, &["npm:notes", "pypi:notes", "--recheck", "0"], code);
    for version in ["1.0.0", "1.0.1"] {
        registry.publish_npm(NpmPackage::new("colours", version));
        sweep(0);
    }
    let malware = advisory(
        "MAL-1",
        "npm",
        "colours",
        json!([{"introduced": "1.0.1"}, {"fixed": "1.0.2"}]),
    );
    let flaw = advisory("GHSA-1", "PyPI", "Colours", json!([{"introduced": "0"}]));
    world.write("osv/npm/MAL-1.json", format!("\u{feff}{malware:#}"));
    world.write(
        "all.zip",
        zip(&[("GHSA-1.json".into(), flaw.to_string().into())].into()),
    );
    world
        .run(&["analyze", "--advisories", "osv", "--advisories", "all.zip"])
        .exits(0);
    assert_eq!(
        world.column("SELECT concat_ws(' ', server, severity, message) FROM findings WHERE rule LIKE 'known-%' GROUP BY ALL ORDER BY 1"),
        [
            "npm:notes high Its dependency colours@1.0.1 (notes > client > colours) is known malware (MAL-1): It is bad.",
            "pypi:notes low Its dependency colours@1.0.1 (notes > my-client > colours) has a known vulnerability (GHSA-1): It is bad.",
        ]
    );
    assert_eq!(
        world.column("SELECT verdict FROM scores WHERE server = 'npm:notes' ORDER BY snapshot_id"),
        ["clear", "alarm"]
    );
    let checked = world
        .run(&[
            "check",
            "npm:notes",
            "--observe",
            "off",
            "--advisories",
            "osv",
        ])
        .exits(1);
    assert!(
        checked.stdout.contains("notes > client > colours"),
        "{}",
        checked.stdout
    );

    // The folder keeps the advisories, and the next night reports what `analyze` found.
    sweep(1);
    registry.publish_npm(NpmPackage::new("colours", "1.0.2"));
    sweep(0);
    assert_eq!(
        alerts(&world),
        ["npm:notes known-malware resolved npm:notes@1.0.0"]
    );
}

#[test]
fn advisories_that_cannot_be_read_are_named_and_a_withdrawn_one_goes() {
    let world = World::new();
    world.write(
        "list.jsonl",
        json!({"target": "npm:notes@1.0.0", "tools": [{"name": "a"}]}).to_string(),
    );
    world.run(&["import", "list.jsonl"]).exits(0);
    world.write("cut.zip", b"PK\x03\x04");
    world.write("broken/a.json", "{");
    world.write("other/package.json", "{}");
    for (place, why) in [
        ("absent", "absent"),
        ("cut.zip", "cut short"),
        ("broken", "a.json"),
        ("other", "no OSV record"),
    ] {
        let ran = world.run(&["analyze", "--advisories", place]).exits(2);
        assert!(ran.stderr.contains(why), "{}", ran.stderr);
    }
    let mut record = advisory("MAL-1", "npm", "notes", json!([{"introduced": "0"}]));
    let address = format!("{}osv.json", world.registry.npm_url());
    for verdict in ["alarm", "clear"] {
        world
            .registry
            .fix_reply("npm/osv.json", Some((200, &record.to_string())));
        world.run(&["analyze", "--advisories", &address]).exits(0);
        assert_eq!(world.column("SELECT verdict FROM scores"), [verdict]);
        record["withdrawn"] = "2026-01-02T00:00:00Z".into();
    }
}

#[test]
fn a_new_dependency_is_weighed_by_its_age_and_its_scripts() {
    let world = World::new();
    let (old, new) = ("2020-01-01T00:00:00Z", "2025-05-30T00:00:00Z");
    let mut next = NpmPackage::server("notes", "1.0.1", SERVES);
    for (name, published, has_script) in [
        ("old", old, false),
        ("young", new, false),
        ("both", new, true),
    ] {
        let package = NpmPackage::new(name, "1.0.0").published(published);
        world.registry.publish_npm(if has_script {
            package.script("postinstall", "true")
        } else {
            package
        });
        next = next.dependency(name, "1");
    }
    world.node("notes", SERVES);
    world.registry.publish_npm(next);
    night(&world, &["npm:notes", "--versions", "all"], 1);
    assert_eq!(
        world.column("SELECT \"after\" || ' ' || severity FROM drift WHERE change = 'dependency-added' ORDER BY 1"),
        ["both high", "old info", "young medium"]
    );
}

#[test]
fn a_squat_is_impersonation_and_a_fork_or_a_sibling_is_not() {
    let world = World::new();
    let tools = |subject: &str| json!([{"name": "find", "description": format!("Finds the {subject} that hold a word.")}]);
    let mut targets = vec![];
    for (name, publisher, year, subject) in [
        ("notebook-mcp", "first", 2024, "notes"),
        ("notebok-mcp", "squatter", 2025, "notes"),
        ("notebooks-mcp", "first", 2025, "notes"),
        ("@second/notebook-mcp", "second", 2025, "notes"),
        ("mcp-notebook", "third", 2025, "cells"),
    ] {
        let package = NpmPackage::server(name, "1.0.0", &format!("serve({})", tools(subject)));
        let package = package.manifest("_npmUser", json!({"name": publisher}));
        world.registry.publish_npm(
            package
                .clone()
                .published(&format!("{year}-01-01T00:00:00Z")),
        );
        targets.push(format!("npm:{name}"));
    }
    night(
        &world,
        &Vec::from_iter(targets.iter().map(String::as_str)),
        1,
    );
    assert_eq!(alerts(&world), ["npm:notebok-mcp impersonation open"]);
    assert_eq!(
        world.column("SELECT server || ' ' || rule FROM findings WHERE rule IN ('name-twin', 'copied-tools') ORDER BY 1"),
        ["npm:@second/notebook-mcp copied-tools", "npm:mcp-notebook name-twin", "npm:notebok-mcp copied-tools", "npm:notebok-mcp name-twin"]
    );
    world.run(&["report", "--out", "site"]).exits(0);
}

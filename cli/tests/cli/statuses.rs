//! Each status of the contract, produced for real. The others are in `hostile` and `sweeps`.

use serde_json::json;
use toolsweep_testkit::{NpmPackage, PyPackage};

use crate::world::World;

#[test]
fn each_kind_of_failure_has_its_status_and_no_scores() {
    let world = World::new();
    let dying = |name, last_words: &str| {
        world.node(
            name,
            &format!("console.error({last_words:?}); process.exit(1)"),
        )
    };
    world
        .registry
        .publish_npm(NpmPackage::new("library", "1.0.0").file("index.js", "exports.x = 1"));
    world
        .registry
        .publish_pypi(PyPackage::new("library", "1.0").file("library.py", ""));
    world
        .registry
        .publish_pypi(PyPackage::server("orphan", "1.0", "").dependency("gone"));
    world
        .registry
        .publish_npm(NpmPackage::server("orphan", "1.0.0", "").dependency("gone", "1"));
    let garbled = "process.stdin.on('data', () => console.log(JSON.stringify({jsonrpc: '2.0', id: null, error: {code: -32700, message: 'no'}})))";
    let expected = [
        (world.node("idle", "serve([])"), "empty"),
        (
            dying("strict", "STRICT_LICENCE_KEY must be set"),
            "missing_env",
        ),
        (
            dying("picky", "error: missing required argument 'ticket'"),
            "needs_args",
        ),
        (
            world.python(
                "online",
                "import socket\nsocket.getaddrinfo('service.invalid', 443)",
            ),
            "needs_network",
        ),
        ("npm:library@2.0.0".into(), "not_found"),
        ("pypi:orphan@1.0".into(), "install_failed"),
        ("npm:orphan@1.0.0".into(), "install_failed"),
        ("npm:library@1.0.0".into(), "no_entry_point"),
        ("pypi:library@1.0".into(), "no_entry_point"),
        (dying("broken", "Error: out of cheese"), "crashed"),
        (world.node("mute", "setInterval(() => {}, 1000)"), "timeout"),
        (world.node("garbled", garbled), "protocol_error"),
    ];
    let targets: Vec<_> = expected.iter().map(|(target, _)| target.as_str()).collect();
    let ran = world
        .sweep(&[&targets[..], &["--timeout", "6"]].concat())
        .exits(0);
    for (target, status) in &expected {
        ran.assert_status(target, status);
        assert!(ran.server(target)["safety"]["total"].is_null());
    }
    assert_eq!(
        ran.server("npm:strict@1.0.0")["missing_env"],
        json!(["STRICT_LICENCE_KEY"])
    );
    assert!(
        ran.server("npm:broken@1.0.0")["reason"]
            .as_str()
            .unwrap()
            .contains("out of cheese")
    );
    ran.assert_left_nothing();
}

#[test]
fn a_runtime_that_the_engine_lacks_is_the_harnesss_fault() {
    let world = World::new();
    let target = world.node("fine", "serve(['a'])");
    let ran = world
        .sweep(&[&target, "--runtime", "no-such-runtime"])
        .exits(2);
    ran.assert_status(&target, "harness_error");
    assert!(ran.stdout.contains("no-such-runtime"));
    ran.assert_left_nothing();
    world
        .sweep(&[&target, "--runtime", "runc"])
        .exits(0)
        .assert_status(&target, "ok");
}

#[test]
fn hosted_endpoints_that_refuse_or_are_gone() {
    let world = World::new();
    world.registry.require_token("a-token");
    let locked = format!("{}mcp", world.registry.npm_url());
    let gone = format!(
        "http://{}/mcp",
        std::net::TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
    );
    let ran = world.sweep(&[&locked, &gone]).exits(0);
    ran.assert_status(&locked, "auth_required");
    ran.assert_status(&gone, "unreachable");
}

#[test]
fn a_listed_private_address_is_dialled_only_when_allowed() {
    let world = World::new();
    world.registry.require_token("a-token");
    let url = format!("{}mcp", world.registry.npm_url());
    let entry = json!({"server": {"name": "a/b", "version": "1", "remotes": [{"type": "streamable-http", "url": url}]}});
    world.write("dump.json", entry.to_string());
    world
        .sweep(&["--source", "official=dump.json"])
        .exits(0)
        .assert_status(&url, "unsupported");
    assert_eq!(world.registry.requests(), Vec::<String>::new());
    world
        .sweep(&["--source", "official=dump.json", "--allow-private"])
        .exits(0)
        .assert_status(&url, "auth_required");
}

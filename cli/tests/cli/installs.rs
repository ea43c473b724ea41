//! Packages as users get them, and whose fault it is when an install fails.

use std::time::Duration;

use serde_json::json;
use toolsweep_testkit::{NpmPackage, PyPackage};

use crate::world::{World, tool_names};

#[test]
fn a_native_addon_builds_with_the_headers_that_node_ships() {
    let world = World::new();
    let source = r#"
        #include <node_api.h>
        #include <openssl/sha.h>
        #include <uv.h>
        #include <zlib.h>
        NAPI_MODULE_INIT() {
            napi_value name;
            bool all = uv_version() && zlibVersion() && SHA256((const unsigned char *)"", 0, NULL);
            napi_create_string_utf8(env, all ? "built" : "broken", NAPI_AUTO_LENGTH, &name);
            return name;
        }"#;
    world
        .registry
        .publish_npm(NpmPackage::new("a-failing", "1.0.0").script("install", "exit 1"));
    world.registry.publish_npm(
        NpmPackage::server(
            "addon",
            "1.0.0",
            "serve([require('./build/Release/addon.node')])",
        )
        .manifest("optionalDependencies", json!({"a-failing": "1"}))
        .file(
            "binding.gyp",
            r#"{"targets": [{"target_name": "addon", "sources": ["addon.c"]}]}"#,
        )
        .file("addon.c", source),
    );
    for depth in ["calls", "off"] {
        let server = world.capture(&["npm:addon", "--observe", depth]);
        assert_eq!(
            (tool_names(&server), &server["verdict"]),
            (vec!["built"], &json!("clear")),
            "{server}"
        );
    }
}

#[test]
fn bundled_and_shrinkwrapped_dependencies_are_the_ones_installed() {
    let world = World::new();
    for version in ["1.0.0", "1.1.0"] {
        let deep = format!("module.exports = 'deep-{version}'");
        world
            .registry
            .publish_npm(NpmPackage::new("deep", version).file("index.js", deep));
        let near = format!("module.exports = ['near-{version}', require('deep')]");
        world.registry.publish_npm(
            NpmPackage::new("near", version)
                .dependency("deep", "^1")
                .file("index.js", near),
        );
    }
    let shrinkwrap = json!({"lockfileVersion": 3, "packages": {
        "": {"dependencies": {"near": "^1"}},
        "node_modules/near": {"version": "1.0.0", "dependencies": {"deep": "^1"}},
        "node_modules/deep": {"version": "1.0.0"},
    }});
    world.registry.publish_npm(
        NpmPackage::server(
            "whole",
            "1.0.0",
            "serve([require('inside'), ...require('near')])",
        )
        .dependency("near", "^1")
        .dependency("inside", "file:../inside")
        .manifest("bundleDependencies", json!(["inside"]))
        .file(
            "node_modules/inside/package.json",
            r#"{"name": "inside", "version": "1.0.0"}"#,
        )
        .file("node_modules/inside/index.js", "module.exports = 'bundled'")
        .file("npm-shrinkwrap.json", shrinkwrap.to_string()),
    );
    assert_eq!(
        tool_names(&world.capture(&["npm:whole"])),
        ["bundled", "near-1.0.0", "deep-1.0.0"]
    );
}

#[test]
fn words_that_a_package_chooses_do_not_shift_the_blame() {
    let world = World::new();
    let registry = &world.registry;
    registry.publish_npm(NpmPackage::new("library", "1.0.0"));
    registry.fix_reply("npm/private", Some((403, "")));
    let needs = [
        ("my-certificate-lib", "1"),
        ("library", "ENOSPC"),
        ("library", "9\n ERR_PNPM_FETCH_503 ECONNRESET"),
        ("private", "1"),
    ];
    let mut targets = vec!["pypi:needy@1.0".to_owned()];
    registry.publish_pypi(PyPackage::server("needy", "1.0", "").dependency("my-certificate-lib"));
    for (number, (name, spec)) in needs.into_iter().enumerate() {
        let package =
            NpmPackage::server(&format!("needy{number}"), "1.0.0", "").dependency(name, spec);
        targets.push(package.target());
        registry.publish_npm(package);
    }
    let ran = world
        .sweep(&Vec::from_iter(targets.iter().map(String::as_str)))
        .exits(0);
    targets
        .iter()
        .for_each(|target| ran.assert_status(target, "install_failed"));
}

#[test]
fn a_registry_that_throttles_is_waited_for_and_one_that_fails_is_blamed() {
    let world = World::new();
    let targets = [
        world.node("waits", "serve(['a'])"),
        world.python("waits", "serve(['a'])"),
    ];
    // New bytes, which no store has.
    let fresh = format!("// {:?}\nserve(['a'])", world.folder.path());
    world.node("waits", &fresh);
    world.registry.throttle_files(Duration::from_secs(6));
    let ran = world
        .sweep(&[&targets[0], &targets[1], "--observe", "off"])
        .exits(0);
    targets
        .iter()
        .for_each(|target| ran.assert_status(target, "ok"));

    world
        .registry
        .publish_npm(NpmPackage::server("needy", "1.0.0", "").dependency("library", "1"));
    world.registry.fix_reply("npm/library", Some((503, "")));
    world
        .sweep(&["npm:needy"])
        .exits(3)
        .assert_status("npm:needy@1.0.0", "not_run");
}

#[test]
fn a_failure_is_tried_again_under_other_limits_and_a_success_is_not() {
    let world = World::new();
    let hungry = world.node(
        "hungry",
        "globalThis.kept = Buffer.alloc(2e8, 1); serve(['a'])",
    );
    let row = |memory| {
        let server = world
            .sweep(&[&hungry, "--max-memory", memory, "--observe", "off"])
            .exits(0)
            .server(&hungry);
        format!(
            "{} {}",
            server["status"].as_str().unwrap(),
            server["carried_forward"]
        )
    };
    assert_eq!(
        ["128", "128", "512", "600"].map(row),
        [
            "resource_limit false",
            "resource_limit true",
            "ok false",
            "ok true"
        ]
    );
}

#[test]
fn variables_alone_come_before_the_readmes_whole_command() {
    let world = World::new();
    let config = json!({"mcpServers": {"notes": {
        "command": "npx", "args": ["-y", "notes", "--all-tools"], "env": {"NOTES_TOKEN": "your-token"}}}});
    let body = "if (!process.env.NOTES_TOKEN) process.exit(1)\nserve(process.argv[2] ? ['a', 'extra'] : ['a'])";
    world.registry.publish_npm(
        NpmPackage::server("notes", "1.0.0", body).readme(&format!("```json\n{config:#}\n```")),
    );
    assert_eq!(
        tool_names(&world.capture(&["npm:notes", "--observe", "off"])),
        ["a"]
    );
}

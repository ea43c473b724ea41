//! One small package for each thing that stands between a package and its tool list.

use serde_json::{Value, json};
use toolsweep_testkit::{NpmPackage, PyPackage, SERVE_PY};

use crate::world::{Ran, World, tool_names};

/// The launch that worked.
#[track_caller]
fn launch_of(world: &World, target: &str) -> Value {
    let mut server = world.capture(&[target]);
    assert_eq!(server["status"], "ok", "{server:#}");
    server["provenance"]["launch"].take()
}

#[test]
fn variables_named_one_at_a_time_and_by_shape() {
    let world = World::new();
    let body = "import os\nos.listdir(os.environ['NOTES_DIR'])\nint(os.environ['NOTES_SHARD'])\nserve(['a'])";
    let launch = launch_of(&world, &world.python("notes", body));
    assert_eq!(
        launch["env"],
        json!({"NOTES_DIR": "/tmp", "NOTES_SHARD": "1"})
    );
}

#[test]
fn a_credential_that_only_the_source_names() {
    let world = World::new();
    let body = "const key = process.env.WIKI_KEY\nif (!key) {\n console.error('No API key'); process.exit(1) }\nserve(['a'])";
    assert_eq!(
        world.capture(&[&world.node("wiki", body)])["missing_env"],
        json!(["WIKI_KEY"])
    );
}

#[test]
fn no_tools_until_the_readmes_credentials_are_given() {
    let world = World::new();
    let package = NpmPackage::server(
        "shy",
        "1.0.0",
        "serve(process.env['SHY_' + 'TEAM'] ? ['a'] : [])",
    );
    world
        .registry
        .publish_npm(package.readme(r#""env": {"SHY_TEAM": "<your team>"}"#));
    assert_eq!(
        launch_of(&world, "npm:shy")["env"],
        json!({"SHY_TEAM": "placeholder"})
    );
}

#[test]
fn a_subcommand_and_its_own_required_flag() {
    let world = World::new();
    let body = "import argparse\nparser = argparse.ArgumentParser()\n\
        commands = parser.add_subparsers(required=True)\ncommands.add_parser('index')\n\
        commands.add_parser('serve').add_argument('--root', required=True)\nparser.parse_args()\nserve(['a'])";
    assert_eq!(
        launch_of(&world, &world.python("multi", body))["args"],
        json!(["serve", "--root", "/tmp"])
    );
}

#[test]
fn the_dependencies_of_its_release_day() {
    let world = World::new();
    let (before, released, after) = (
        "2025-01-01T00:00:00Z",
        "2025-02-01T00:00:00Z",
        "2025-09-01T00:00:00Z",
    );
    let registry = &world.registry;
    registry.publish_pypi(
        PyPackage::new("sdk", "1.0")
            .published(before)
            .file("sdk.py", "old = 1"),
    );
    registry.publish_pypi(
        PyPackage::new("sdk", "2.0")
            .published(after)
            .file("sdk.py", "new = 1"),
    );
    registry.publish_pypi(
        PyPackage::server("aged", "1.0", "from sdk import old\nserve(['a'])")
            .published(released)
            .dependency("sdk"),
    );
    registry.publish_npm(
        NpmPackage::new("sdk", "1.0.0")
            .published(before)
            .file("index.js", "exports.old = () => 1"),
    );
    registry.publish_npm(
        NpmPackage::new("sdk", "1.1.0")
            .published(after)
            .file("index.js", ""),
    );
    registry.publish_npm(
        NpmPackage::server("aged", "1.0.0", "require('sdk').old(); serve(['a'])")
            .published(released)
            .dependency("sdk", "^1.0.0"),
    );
    for (target, sdk) in [("pypi:aged", "sdk@1.0"), ("npm:aged", "sdk@1.0.0")] {
        let provenance = world.capture(&[target])["provenance"].take();
        let dates: Vec<_> = provenance["attempts"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tried| &tried["launch"]["dependencies"])
            .collect();
        assert_eq!(dates, ["today", "release_day"], "{provenance:#}");
        assert_eq!(provenance["dependencies"][1], sdk);
    }
}

#[test]
fn a_module_with_no_script_on_the_python_that_it_asks_for() {
    let world = World::new();
    let main = format!("{SERVE_PY}\nserve([f'on_{{sys.version_info[1]}}'])");
    let package = PyPackage::new("bare", "1.0")
        .requires_python(">=3.13")
        .file("inner/__init__.py", "");
    world
        .registry
        .publish_pypi(package.file("inner/__main__.py", main));
    assert_eq!(tool_names(&world.capture(&["pypi:bare"])), ["on_13"]);
}

#[test]
fn the_second_entry_point() {
    let world = World::new();
    let package = NpmPackage::new("pair", "1.0.0")
        .bin("pair", "cli.js")
        .bin("pair-daemon", "daemon.js");
    let daemon = format!("{}\nserve(['a'])", toolsweep_testkit::SERVE_JS);
    world
        .registry
        .publish_npm(package.file("cli.js", "").file("daemon.js", daemon));
    assert_eq!(launch_of(&world, "npm:pair")["entry"], "pair-daemon");
}

#[test]
fn a_native_module_that_its_install_script_compiles() {
    let world = World::new();
    let source = "#include <node_api.h>\nNAPI_MODULE_INIT() { napi_value name; napi_create_string_utf8(env, \"native\", 6, &name); return name; }";
    let addon = NpmPackage::new("addon", "1.0.0").file("addon.c", source);
    let addon = addon.file(
        "binding.gyp",
        r#"{"targets": [{"target_name": "addon", "sources": ["addon.c"]}]}"#,
    );
    world.registry.publish_npm(addon.file(
        "index.js",
        "module.exports = require('./build/Release/addon.node')",
    ));
    world.registry.publish_npm(
        NpmPackage::server("fast", "1.0.0", "serve([require('addon')])").dependency("addon", "1"),
    );
    let server = world.capture(&["npm:fast"]);
    assert_eq!(tool_names(&server), ["native"], "{server:#}");
}

#[test]
fn a_source_build_of_the_package_and_of_its_dependency() {
    let world = World::new();
    world
        .registry
        .publish_pypi(PyPackage::new("builder", "1.0").file("builder.py", ""));
    world.registry.publish_pypi(
        PyPackage::new("raw", "0.3")
            .file("raw.py", "NAME = 'built'")
            .source_only(),
    );
    let package =
        PyPackage::server("unbuilt", "1.0", "import raw\nserve([raw.NAME])").dependency("raw>=0.1");
    world
        .registry
        .publish_pypi(package.source_only().build_requirement("builder"));
    let server = world.capture(&["pypi:unbuilt"]);
    assert_eq!(tool_names(&server), ["built"], "{server:#}");
}

#[test]
fn a_writable_home_and_a_writable_copy() {
    let world = World::new();
    let body = "for (const folder of [require('os').homedir(), '.', __dirname]) require('fs').writeFileSync(folder + '/log', '')\nserve(['a'])";
    assert_eq!(
        launch_of(&world, &world.node("logger", body))["build"],
        true
    );
}

#[test]
fn a_server_that_only_serves_http() {
    let world = World::new();
    let target = world.node("web", include_str!("../fixtures/http_only.js"));
    assert_eq!(tool_names(&world.capture(&[&target])), ["over_http"]);
}

#[test]
fn a_server_with_no_handshake() {
    let world = World::new();
    let target = world.node("modern", include_str!("../fixtures/stateless.js"));
    assert_eq!(tool_names(&world.capture(&[&target])), ["stateless"]);
}

#[test]
fn one_versions_launch_is_tried_first_for_the_others() {
    let world = World::new();
    for version in ["1.0.0", "1.1.0", "1.2.0"] {
        let body = "if (!process.argv[2]) { console.error('Usage: tree <folder>'); process.exit(1) }\nserve(['a'])";
        world
            .registry
            .publish_npm(NpmPackage::server("tree", version, body));
    }
    world
        .sweep(&["npm:tree", "--versions", "2", "--jobs", "1"])
        .exits(0);
    world.sweep(&["npm:tree@1.0.0"]).exits(0);
    let attempts =
        "SELECT json_array_length(attempts) FROM captures WHERE status = 'ok' ORDER BY version";
    assert_eq!(world.column(attempts), ["1", "1", "2"]);
}

#[test]
fn an_override_is_used_and_its_secrets_are_never_kept() {
    const SECRET: &str = "sk-canary-5f2e9a71c4d8";
    let world = World::new();
    world.node(
        "echo",
        "serve([{name: process.argv[2], description: `Uses ${process.env.ECHO_KEY}.`}])",
    );
    world.node(
        "sour",
        "console.error(`Error: ${process.env.ECHO_KEY} was refused`); process.exit(1)",
    );
    let line = |target| json!({"target": target, "env": ["ECHO_KEY"], "args": ["given"]});
    world.write(
        "targets.txt",
        format!("{}\n{}\n", line("npm:echo"), line("npm:sour")),
    );
    let ran = Ran::of(
        world
            .command(&["sweep", "--targets", "targets.txt"])
            .env("ECHO_KEY", SECRET),
    )
    .exits(0);
    assert_eq!(
        world.column("SELECT name || ': ' || description FROM tools"),
        ["given: Uses [redacted]."]
    );
    let stored = Value::from(world.query("FROM captures")).to_string();
    assert!(stored.contains("[redacted] was refused"), "{stored}");
    assert!(![stored, ran.stdout, ran.stderr].concat().contains(SECRET));
}

//! Ordinary packages, installed by the real clients.

use serde_json::json;
use toolsweep_testkit::{NpmPackage, PyPackage, SERVE_JS};

use crate::world::{World, tool_names};

#[test]
fn a_scoped_package_gets_its_dependencies_and_the_bin_of_its_name() {
    let world = World::new();
    let library = |name, version, source| NpmPackage::new(name, version).file("index.js", source);
    world.registry.publish_npm(
        library("@team/words", "2.1.0", "module.exports = require('deep')")
            .dependency("deep", "^1"),
    );
    world.registry.publish_npm(library(
        "deep",
        "1.4.0",
        "module.exports = ['from_dependency']",
    ));
    world.registry.publish_npm(
        NpmPackage::new("@team/notes", "1.0.0")
            .dependency("@team/words", "^2.0.0")
            .bin("migrate", "migrate.js")
            .bin("notes", "./bin/notes.js")
            .file("migrate.js", "process.exit(1)")
            .file("serve.js", SERVE_JS)
            .file(
                "bin/notes.js",
                "#!/usr/local/bin/no-such-node\r\nrequire('../serve').serve(require('@team/words'))",
            ),
    );
    let server = world.capture(&["pkg:npm/%40team/notes"]);
    assert_eq!(
        (&server["target"], tool_names(&server)),
        (&json!("npm:@team/notes@1.0.0"), vec!["from_dependency"])
    );
    let provenance = &server["provenance"];
    assert_eq!(
        provenance["dependencies"],
        json!(["@team/notes@1.0.0", "@team/words@2.1.0", "deep@1.4.0"])
    );
    assert!(provenance["image"].as_str().unwrap().starts_with("sha256:"));
    assert!(
        provenance["release"]["artifacts"]
            .to_string()
            .contains("sha512:")
    );
}

#[test]
fn a_wheel_gets_its_dependencies_and_keeps_its_own_fields() {
    let world = World::new();
    world
        .registry
        .publish_pypi(PyPackage::new("words", "2.0").file("words.py", "NAME = 'from_dependency'"));
    let body = "import words\nserve([{'name': words.NAME, 'inputSchema': {}, 'x-vendor': [1]}])";
    world
        .registry
        .publish_pypi(PyPackage::server("My_Notes", "1.0", body).dependency("words>=2"));
    let server = world.capture(&["pypi:my.notes==1.0"]);
    assert_eq!(server["target"], "pypi:my-notes@1.0");
    assert_eq!(
        server["tools"],
        json!([{"name": "from_dependency", "inputSchema": {}, "x-vendor": [1]}])
    );
}

#[test]
fn node_servers_get_what_they_ask_for() {
    let world = World::new();
    let demanding = |name, is_met: &str, complaint: &str| {
        let start = format!("if (!({is_met})) {{ console.error({complaint:?}); process.exit(1) }}");
        world.node(
            name,
            &format!("{start}\nconsole.error('running on stdio'); serve(['a', 'b'])"),
        )
    };
    let folder = demanding(
        "files",
        "require('fs').existsSync(process.argv[2] ?? '')",
        "Usage: files <allowed-directory> [more...]",
    );
    let pair = demanding(
        "chat",
        "process.env.CHAT_TOKEN && process.env.CHAT_TEAM_ID",
        "Please set CHAT_TOKEN and CHAT_TEAM_ID",
    );
    let url = demanding(
        "sql",
        "/^postgres/.test(process.argv[2])",
        "Please provide a database URL as a command-line argument",
    );
    let either = demanding(
        "find",
        "process.env.FIND_KEY && !process.env.FIND_KEY_FILE",
        "A key is required via --key, FIND_KEY, or FIND_KEY_FILE.",
    );
    let chatty = world.node(
        "chatty",
        "console.error('Usage: chatty [directory]'); console.log('Starting...'); serve(['a', 'b'])",
    );

    let ran = world
        .sweep(&[&folder, &pair, &url, &either, &chatty])
        .exits(0);
    for target in [&folder, &pair, &url, &either, &chatty] {
        ran.assert_status(target, "ok");
        assert_eq!(ran.server(target)["tool_count"], 2);
    }
    assert_eq!(
        ran.server(&pair)["missing_env"],
        json!(["CHAT_TEAM_ID", "CHAT_TOKEN"])
    );
    assert_eq!(ran.server(&either)["missing_env"], json!(["FIND_KEY"]));
    ran.assert_left_nothing();
}

#[test]
fn private_registries_are_read_with_their_credentials() {
    let world = World::new();
    let targets = [
        world.node("private", "serve(['a'])"),
        world.python("private", "serve(['a'])"),
    ];
    world.registry.require_token("registry-token-1234");
    let with_token = |url: String| url.replace("://", "://user:registry-token-1234@");
    let (npm, pypi) = (
        with_token(world.registry.npm_url()),
        with_token(world.registry.pypi_url()),
    );
    let ran = world
        .sweep(&[
            &targets[0],
            &targets[1],
            "--npm-registry",
            &npm,
            "--pypi-index",
            &pypi,
        ])
        .exits(0);
    targets
        .iter()
        .for_each(|target| ran.assert_status(target, "ok"));
}

#[test]
fn a_folder_of_programs_serves_as_bin() {
    let world = World::new();
    let package =
        NpmPackage::new("folded", "1.0.0").manifest("directories", json!({"bin": "./programs"}));
    let program = "require('../serve').serve(['a'])";
    world.registry.publish_npm(
        package
            .file("serve.js", SERVE_JS)
            .file("programs/folded", program),
    );
    assert_eq!(tool_names(&world.capture(&["npm:folded"])), ["a"]);
}

//! Clients' configs, from the file to the running server.

use serde_json::json;
use toolsweep_testkit::{Hosts, SERVE_PY};

use crate::world::{Ran, World};

/// With no config but those under the test's own home.
fn at_home(world: &World, args: &str) -> Ran {
    let mut command = world.command(&Vec::from_iter(format!("check {args}").split(' ')));
    for variable in ["XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"] {
        command.env_remove(variable);
    }
    Ran::of(
        command
            .env("HOME", world.path("home"))
            .env("WORD", "hunter2-a8f3"),
    )
}

#[test]
fn a_local_command_starts_as_its_client_would_start_it() {
    let world = World::new();
    let server = format!("{SERVE_PY}\nimport os\nserve([os.environ.get('TOOL', 'plain')])");
    for path in ["project/tides/server.py", "home/server.py"] {
        world.write(path, &server);
    }
    world.write("project/.env", "# mine\nexport TOOL='from_file'\n");
    world.write("project/leak.py", "import sys\nsys.exit(sys.argv[1])");
    let servers = json!({
        "a": {"command": "python3", "args": ["server.py"], "cwd": "tides", "envFile": "${workspaceFolder}/.env"},
        "b": {"command": "python3", "args": ["tides/server.py"], "env": {"TOOL": "${UNSET:-by_default}"}},
        "c": {"command": ["python3", "~/server.py"], "environment": {"TOOL": "${workspaceFolderBasename}"}},
        "d": {"command": "python3", "args": ["${env:HOME}/server.py"]},
        "e": {"command": "python3", "args": ["leak.py", "{env:WORD}"]},
        "f": {"command": "python3", "cwd": "gone"},
    });
    world.write(
        "project/.vscode/mcp.json",
        json!({"servers": servers}).to_string(),
    );
    let ran = at_home(&world, "--format json --run-local project/.vscode/mcp.json").exits(3);
    let servers = ran.json()["servers"].take();
    let tools = [0, 1, 2, 3].map(|at| servers[at]["hints"][0]["tool"].clone());
    assert_eq!(tools, ["from_file", "by_default", "project", "plain"]);
    assert!(
        servers[4]["status"] == "crashed" && !ran.stdout.contains("hunter2"),
        "{}",
        ran.stdout
    );
    assert!(
        servers[5]["reason"]
            .as_str()
            .unwrap()
            .contains("working folder")
    );
}

#[test]
fn a_config_that_does_not_parse_is_named_and_the_others_are_checked() {
    let (world, hosts) = (World::new(), Hosts::start(1, Default::default()));
    let url = hosts.urls(1).remove(0);
    world.write(
        "home/.config/goose/config.yaml",
        format!("extensions:\n  a:\n    uri: {url}\n"),
    );
    world.write(
        ".cursor/mcp.json",
        "{\"mcpServers\": {\"a\": {} \"b\": {}}}",
    );
    for args in [
        "--configs",
        ".cursor/mcp.json home/.config/goose/config.yaml",
    ] {
        let ran = at_home(&world, &format!("--format json {args}")).exits(3);
        ran.assert_status(&url, "ok");
        assert_eq!(ran.server(".cursor/mcp.json")["verdict"], "unverified");
    }
    at_home(&world, ".cursor/mcp.json")
        .exits(2)
        .says("not valid JSON");
}

#[test]
fn a_secret_in_any_config_of_a_server_is_placed_and_never_printed() {
    let (world, hosts) = (World::new(), Hosts::start(1, Default::default()));
    let url = hosts.urls(1).remove(0);
    world.write(
        "one.json",
        json!({"mcpServers": {"a": {"url": url}}}).to_string(),
    );
    world.write(
        "two.toml",
        format!(
            "\n[mcp_servers.notes]\nurl = '{url}'\nhttp_headers = {{ X-Api-Key = 'hunter2-a8f3' }}"
        ),
    );
    for flags in [
        "--format text",
        "-v",
        "--format json",
        "--format sarif",
        "--format markdown",
        "--fix-prompt",
    ] {
        let ran = world
            .check(&format!("one.json two.toml {flags}"))
            .exits(0)
            .says("X-Api-Key");
        assert!(
            !format!("{}{}", ran.stdout, ran.stderr).contains("hunter2"),
            "{flags}"
        );
    }
    let server = world
        .check_json("one.json two.toml --select config --fail-on medium")
        .exits(1)
        .first();
    let finding = &server["findings"][0];
    assert_eq!(
        (&finding["file"], &finding["line"]),
        (&json!("two.toml"), &json!(2))
    );
    assert_eq!(
        (&server["score"], &server["verdict"]),
        (&json!(100), &json!("clear"))
    );
}

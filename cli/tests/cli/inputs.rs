//! Saved lists, client configs and source as targets.

use std::{fs::File, io::Read, net::TcpListener, process::Command};

use serde_json::{Value, json};
use toolsweep_testkit::SERVE_PY;

use crate::world::{NO_DOCKER, Ran, World, tool_names};

const LIST: &str = "{\"tools\":\r\n[{\"name\":\"café\"}]}\r\n";
const SECRET: &str = "hunter2-hunter2";

fn check(world: &World, args: &[&str]) -> Ran {
    let ran = world.run(&[&["check", "--format", "json"], args].concat());
    assert!(
        !ran.stdout.contains(SECRET) && !ran.stderr.contains(SECRET),
        "{}{}",
        ran.stdout,
        ran.stderr
    );
    ran
}

fn column(ran: &Ran, key: &str) -> Vec<Value> {
    ran.json()["servers"]
        .as_array()
        .unwrap()
        .iter()
        .map(|server| server[key].clone())
        .collect()
}

#[test]
fn a_list_is_read_however_it_was_saved() {
    let world = World::new();
    world.write("bom.json", format!("\u{FEFF}{LIST}"));
    world.write(
        "wide.json",
        format!("\u{FEFF}{LIST}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    assert!(
        Command::new("gzip")
            .arg("-k")
            .arg(world.path("wide.json"))
            .status()
            .unwrap()
            .success()
    );
    for file in ["bom.json", "wide.json", "wide.json.gz"] {
        for target in [file, "-"] {
            let mut command = world.command(&["capture", "--format", "json", target]);
            let ran = Ran::of(command.stdin(File::open(world.path(file)).unwrap())).exits(0);
            assert_eq!(tool_names(&ran.server(target)), ["café"]);
        }
    }
}

#[test]
fn a_capture_reads_back_as_it_was() {
    let world = World::new();
    world.write("server.py", format!("{SERVE_PY}\nserve(['a'])"));
    for (command, code) in [("server.py", 0), ("missing.py", 3)] {
        let first = world
            .run(&["capture", "--format", "json", "--", "python3", command])
            .exits(code);
        world.write("saved.json", &first.stdout);
        assert_eq!(
            world
                .run(&["capture", "--format", "json", "saved.json"])
                .exits(code)
                .json(),
            first.json()
        );
    }
}

#[test]
fn bad_input_is_refused_before_anything_starts() {
    let world = World::new();
    world.write("package.json", r#"{"name":"a"}"#);
    world.write("empty/notes.txt", "");
    for (target, cause) in [
        ("package.json", "no tool list"),
        ("gone.json", "pypi:NAME"),
        ("empty", "no tool is defined"),
    ] {
        let ran = check(&world, &["npm:a", target, "--", "touch", "started"]).exits(2);
        assert!(
            ran.stderr.contains(cause) && ran.stderr.contains(target),
            "{}",
            ran.stderr
        );
    }
    assert!(world.registry.requests().is_empty() && !world.path("started").exists());
}

#[test]
fn a_configs_package_gets_its_settings_and_no_secret() {
    let world = World::new();
    let body =
        "serve([process.env.MODE, process.env.API_KEY, ...process.argv.slice(2)].filter(Boolean))";
    let target = world.node("configured", body);
    let env = json!({"MODE": "full", "API_KEY": SECRET});
    let entry =
        json!({"command": "npx", "args": ["-y", "configured@^1", "--token", SECRET], "env": env});
    world.write("mcp.json", json!({"mcpServers": {"a": entry}}).to_string());
    world.write("list.json", LIST);
    let ran = check(&world, &["mcp.json", "list.json"]).exits(0);
    assert_eq!(column(&ran, "target"), [&target, "list.json"]);
    assert_eq!(ran.server(&target)["tool_count"], 1);
    ran.assert_left_nothing();
}

#[test]
fn a_configs_endpoint_is_sent_no_credential() {
    let world = World::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    let headers = json!({"Authorization": SECRET, "X-Mode": "full"});
    world.write(
        "mcp.json",
        json!({"servers": {"a": {"url": format!("{url}?key={SECRET}"), "headers": headers}}})
            .to_string(),
    );
    let ran = check(
        &world,
        &[
            "mcp.json",
            "--timeout",
            "1",
            "--header",
            &format!("X-Key: {SECRET}"),
        ],
    )
    .exits(3);
    assert_eq!(column(&ran, "target"), [url]);
    let mut request = String::new();
    listener
        .accept()
        .unwrap()
        .0
        .read_to_string(&mut request)
        .unwrap();
    assert!(
        request.contains("x-mode: full") && !request.contains(SECRET),
        "{request}"
    );

    world.registry.require_token(SECRET);
    let locked = json!({"url": format!("{}mcp", world.registry.npm_url()), "headers": {"Authorization": format!("Bearer {SECRET}")}});
    world.write("mcp.json", json!({"servers": {"a": locked}}).to_string());
    let ran = check(&world, &["mcp.json"]).exits(3);
    assert!(
        column(&ran, "reason")[0]
            .as_str()
            .unwrap()
            .contains("--header")
    );
}

#[test]
fn a_local_command_runs_only_on_request() {
    let world = World::new();
    world.write(
        "good.py",
        format!("{SERVE_PY}\nopen('started', 'w')\nserve(['a'])"),
    );
    world.write("bad.py", "import os, sys\nsys.exit(os.environ['CONN'])");
    let entry = |name| {
        format!(
            "[mcp_servers.{name}]\ncommand='python3'\nargs=['{name}.py']\nenv={{CONN='{SECRET}'}}\n"
        )
    };
    world.write("home/.codex/config.toml", entry("good") + &entry("bad"));
    world.write(
        ".vscode/settings.json",
        "{\"editor.tabSize\": 2, // no server\n}",
    );

    let mut command = world.command(&["check", "--format", "json", "--configs"]);
    command
        .env("HOME", world.path("home"))
        .env("DOCKER_HOST", NO_DOCKER);
    command
        .env_remove("XDG_CONFIG_HOME")
        .env_remove("CODEX_HOME")
        .env_remove("CLAUDE_CONFIG_DIR");
    let ran = Ran::of(&mut command).exits(3);
    assert_eq!(column(&ran, "status"), ["not_run", "not_run"]);
    assert!(ran.stdout.contains("--run-local") && !world.path("started").exists());

    let ran = Ran::of(command.arg("--run-local")).exits(3);
    assert_eq!(column(&ran, "status"), ["crashed", "ok"]);
    assert!(!ran.stdout.contains(SECRET));
}

#[test]
fn a_named_source_file_with_no_tools_is_never_clean() {
    let world = World::new();
    world.write(
        "b.py", "def (:
",
    );
    world.write(
        "c.py", "x = 1
",
    );
    let ran = check(&world, &["b.py", "c.py"]).exits(3);
    assert_eq!(column(&ran, "status"), ["protocol_error", "empty"]);
}

#[test]
fn a_field_that_was_not_kept_is_not_missing() {
    let world = World::new();
    world.write("list.json", LIST);
    assert!(
        check(&world, &["list.json"])
            .stdout
            .contains("no-annotations")
    );
    assert!(
        !check(&world, &["list.json", "--fields", "name,description"])
            .exits(0)
            .stdout
            .contains("no-annotations")
    );
}

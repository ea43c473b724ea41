use std::{
    env, fs,
    io::Write,
    path::Path,
    process::{Command, Stdio},
};

use serde_json::{Value, json};
use tempfile::TempDir;
use toolsweep_testkit::{NpmPackage, PyPackage, Registry};

/// A command with none of the user's settings, so that it knows no registry but the stand-in.
fn isolated(program: impl AsRef<Path>, home: &Path) -> Command {
    let mut command = Command::new(program.as_ref());
    command
        .env_clear()
        .env("PATH", env::var_os("PATH").unwrap())
        .env("HOME", home)
        .current_dir(home);
    command
}

fn run(command: &mut Command, input: &str) -> String {
    let piped = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = piped
        .spawn()
        .expect("the client must be on PATH; scripts/test installs it");
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn assert_serves_both_tools(server: &mut Command) {
    let requests = [
        json!({"id": 0, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}}),
        json!({"method": "notifications/initialized"}),
        json!({"id": 1, "method": "ping"}),
        json!({"id": 2, "method": "tools/list"}),
        json!({"id": 3, "method": "prompts/list"}),
    ];
    let output = run(
        server,
        &requests.map(|request| format!("{request}\n")).concat(),
    );
    let replies: Vec<Value> = output
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(replies[0]["result"]["protocolVersion"], "2025-06-18");
    assert_eq!(replies[1], json!({"jsonrpc": "2.0", "id": 1, "result": {}}));
    assert_eq!(replies[2]["result"]["tools"][0]["name"], "from_dependency");
    assert_eq!(replies[2]["result"]["tools"][1], json!({"name": "whole"}));
    assert_eq!(replies[3]["error"]["code"], -32601);
}

#[test]
fn npm_installs_a_scoped_server_with_a_dependency_and_a_script() {
    let (registry, home) = (Registry::start(), TempDir::new().unwrap());
    registry.require_token("secret");
    registry.publish_npm(
        NpmPackage::new("names", "1.2.0").file("index.js", "exports.tool = 'from_dependency';"),
    );
    registry.publish_npm(
        NpmPackage::server(
            "@acme/demo",
            "1.0.0",
            "serve([require('names').tool, require('./made.json')]);",
        )
        .dependency("names", "^1")
        .script("postinstall", r#"echo '{"name": "whole"}' > made.json"#),
    );
    let url = registry.npm_url();
    fs::write(home.path().join("package.json"), "{}").unwrap();
    fs::write(
        home.path().join(".npmrc"),
        format!("{}:_authToken=secret", &url["http:".len()..]),
    )
    .unwrap();

    let flags = [
        "--registry",
        &url,
        "--no-audit",
        "--no-fund",
        "--no-update-notifier",
    ];
    run(
        isolated("npm", home.path())
            .args(["install", "@acme/demo"])
            .args(flags),
        "",
    );
    assert_serves_both_tools(&mut isolated(
        home.path().join("node_modules/.bin/demo"),
        home.path(),
    ));
}

#[test]
fn pip_installs_a_wheel_and_builds_an_sdist() {
    let (registry, home) = (Registry::start(), TempDir::new().unwrap());
    registry.require_token("secret");
    registry.publish_pypi(PyPackage::new("build-aid", "1.0").file("build_aid.py", ""));
    registry.publish_pypi(
        PyPackage::new("names", "1.2")
            .file("names.py", "TOOL = 'from_dependency'")
            .script("names", "names:TOOL.upper")
            .source_only()
            .build_requirement("build-aid>=1"),
    );
    registry.publish_pypi(PyPackage::new("names", "2.0").requires_python("<3"));
    registry.publish_pypi(
        PyPackage::server(
            "demo-server",
            "1.0",
            "import names\nserve([names.TOOL, {'name': 'whole'}])",
        )
        .dependency("names>=1")
        .readme("A demo."),
    );
    let (url, site) = (
        registry.pypi_url().replace("://", "://user:secret@"),
        home.path().join("site"),
    );

    // A version manager's `pip` is a shim that needs the user's environment to find the real one.
    let python = run(Command::new("pip").args(["--isolated", "debug"]), "");
    let python = python
        .lines()
        .find_map(|line| line.strip_prefix("sys.executable: "))
        .unwrap();
    let mut pip = isolated(python, home.path());
    pip.env("PIP_CONFIG_FILE", "/dev/null")
        .env("PIP_DISABLE_PIP_VERSION_CHECK", "1");
    pip.args([
        "-m",
        "pip",
        "--isolated",
        "--disable-pip-version-check",
        "install",
        "demo-server",
    ]);
    run(pip.args(["--index-url", &url, "--target"]).arg(&site), "");
    assert_serves_both_tools(
        isolated(site.join("bin/demo-server"), home.path()).env("PYTHONPATH", &site),
    );
    assert!(
        registry
            .requests()
            .contains(&"GET /simple/build-aid/".to_owned())
    );
}

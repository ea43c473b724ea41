//! A scratch folder and a stand-in registry, with the binary pointed at both.

use std::{
    path::PathBuf,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use serde_json::Value;
use tempfile::TempDir;
use toolsweep_testkit::{NpmPackage, PyPackage, Registry, duckdb};

pub const STORE: &str = "toolsweep-test-store";
/// With this as `DOCKER_HOST`, any use of Docker fails.
pub const NO_DOCKER: &str = "unix:///nonexistent/docker.sock";

pub struct World {
    pub registry: Registry,
    pub folder: TempDir,
}

pub struct Ran {
    pub pid: u32,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    pub fn new() -> Self {
        Self {
            registry: Registry::start(),
            folder: tempfile::tempdir().unwrap(),
        }
    }

    /// Publishes version 1.0.0 of a Node server, and returns its target.
    pub fn node(&self, name: &str, body: &str) -> String {
        self.registry
            .publish_npm(NpmPackage::server(name, "1.0.0", body));
        format!("npm:{name}@1.0.0")
    }

    pub fn python(&self, name: &str, body: &str) -> String {
        self.registry
            .publish_pypi(PyPackage::server(name, "1.0.0", body));
        format!("pypi:{name}@1.0.0")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_toolsweep"));
        command
            .current_dir(self.folder.path())
            .args(args)
            .env_remove("TOOLSWEEP_DATA")
            .env_remove("TOOLSWEEP_QUEUE");
        command
            .env("npm_config_registry", self.registry.npm_url())
            .env("UV_DEFAULT_INDEX", self.registry.pypi_url());
        command
            .env("TOOLSWEEP_STORE", STORE)
            .env("TOOLSWEEP_BASE_IMAGE", "bootstrap");
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    /// A sweep with JSON output.
    pub fn sweep(&self, args: &[&str]) -> Ran {
        self.run(&[&["sweep", "--format", "json"], args].concat())
    }

    /// The one server of a `capture`, which must leave nothing behind.
    pub fn capture(&self, args: &[&str]) -> Value {
        let ran = self.run(&[&["capture", "--format", "json"], args].concat());
        ran.assert_left_nothing();
        ran.json()["servers"][0].take()
    }

    pub fn query(&self, sql: &str) -> Vec<Value> {
        duckdb(self.path("toolsweep-data"), sql)
    }

    /// The first column of each row, as text.
    pub fn column(&self, sql: &str) -> Vec<String> {
        let first = |row: &Value| row.as_object().unwrap().values().next().unwrap().clone();
        self.query(sql)
            .iter()
            .map(first)
            .map(|value| value.as_str().map_or(value.to_string(), String::from))
            .collect()
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        Self::wait(command.spawn().unwrap())
    }

    pub fn wait(child: Child) -> Self {
        let pid = child.id();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            pid,
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("no JSON: {}\n{}", self.stdout, self.stderr))
    }

    #[track_caller]
    pub fn server(&self, target: &str) -> Value {
        let found = self.json()["servers"]
            .as_array()
            .unwrap()
            .iter()
            .find(|server| server["target"] == target)
            .cloned();
        found.unwrap_or_else(|| panic!("no row for {target}: {}", self.stdout))
    }

    #[track_caller]
    pub fn assert_status(&self, target: &str, status: &str) {
        let server = self.server(target);
        assert_eq!(server["status"], status, "{server}");
        assert_eq!(server["reason"].is_string(), status != "ok", "{server}");
    }

    #[track_caller]
    pub fn assert_left_nothing(&self) {
        assert_eq!(owned_by(self.pid), Vec::<String>::new());
    }
}

pub fn docker(args: &[&str]) -> String {
    let output = Command::new("docker").args(args).output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// The containers (`OWNER ROLE ID`) and volumes (`OWNER volume NAME`) of one process.
pub fn owned_by(pid: u32) -> Vec<String> {
    let owner = r#"{{.Label "toolsweep.owner"}}"#;
    let containers = docker(&[
        "ps",
        "--all",
        "--format",
        &format!(r#"{owner} {{{{.Label "toolsweep.role"}}}} {{{{.ID}}}}"#),
    ]);
    let volumes = docker(&[
        "volume",
        "ls",
        "--format",
        &format!("{owner} volume {{{{.Name}}}}"),
    ]);
    containers
        .lines()
        .chain(volumes.lines())
        .filter(|line| line.starts_with(&format!("{pid}-")))
        .map(String::from)
        .collect()
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(
            began.elapsed() < Duration::from_secs(120),
            "it never came to pass"
        );
        std::thread::sleep(Duration::from_millis(200));
    }
}

pub fn tool_names(server: &Value) -> Vec<&str> {
    server["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["name"].as_str().unwrap())
        .collect()
}

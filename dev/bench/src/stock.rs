//! The baseline for capture: a fresh container installs with a stock client, and another starts the
//! server.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde_json::{Value, json};
use toolsweep_model::{Package, Target};

use crate::Server;

const TRUST: &str = "/etc/ssl/certs/ca-certificates.crt";

#[derive(Clone, Copy, Debug)]
pub enum Client {
    Pip,
    Uv,
    Npm,
}

pub struct Stock<'a> {
    pub image: &'a str,
    pub registry: &'a str,
}

pub struct Phases {
    pub install: f64,
    /// This is also a capture's floor: one container, and the server's own start.
    pub start: f64,
    pub listed: usize,
}

pub fn package_of(server: &Server) -> Result<Package> {
    match server.target.parse()? {
        Target::Package(package) => Ok(package),
        Target::Endpoint(_) => anyhow::bail!("{} is no package", server.target),
    }
}

impl Stock<'_> {
    /// As many at once as there are cores, as in a sweep that does not observe.
    pub fn capture(&self, client: Client, servers: &[Server]) -> Result<Phases> {
        let volume = |index| format!("toolsweep-stock-{}-{index}", std::process::id());
        let each = || servers.iter().enumerate().par_bridge();
        let began = Instant::now();
        let installed =
            each().try_for_each(|(at, server)| self.install(client, server, &volume(at)));
        let install = began.elapsed().as_secs_f64();
        let listed = each()
            .filter(|(at, server)| self.lists_tools(client, server, &volume(*at)).is_ok())
            .count();
        let start = began.elapsed().as_secs_f64() - install;
        Command::new("docker")
            .args(["volume", "rm"])
            .args((0..servers.len()).map(volume))
            .output()?;
        installed.map(|()| Phases {
            install,
            start,
            listed,
        })
    }

    fn install(&self, client: Client, server: &Server, volume: &str) -> Result<()> {
        let package = package_of(server)?;
        let script = match client {
            Client::Pip => {
                r#"python -m venv --without-pip /pkg && pip --python /pkg install -i "$1" "$2==$3""#
            }
            Client::Uv => r#"uv venv /pkg && uv pip install --python /pkg -i "$1" "$2==$3""#,
            Client::Npm => {
                r#"npm install --prefix /pkg --registry "$1" --no-audit --no-fund --ignore-scripts "$2@$3""#
            }
        };
        let mut command = Command::new("docker");
        command.args([
            "run",
            "--rm",
            "--user=0",
            "--network=host",
            "-v",
            &format!("{volume}:/pkg"),
        ]);
        command.args([
            "-v",
            &format!("{TRUST}:{TRUST}:ro"),
            "-e",
            "HTTPS_PROXY",
            "-e",
            "NO_PROXY",
        ]);
        command.args(["SSL_CERT_FILE", "PIP_CERT"].map(|name| format!("--env={name}={TRUST}")));
        command
            .args([
                self.image,
                "sh",
                "-c",
                script,
                "sh",
                self.registry,
                package.name(),
            ])
            .args(package.version());
        let output = command.output()?;
        ensure!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(())
    }

    fn lists_tools(&self, client: Client, server: &Server, volume: &str) -> Result<()> {
        let folder = if matches!(client, Client::Npm) {
            "node_modules/.bin"
        } else {
            "bin"
        };
        let program = format!("/pkg/{folder}/{}", server.program());
        let mut container = Command::new("docker")
            .args([
                "run",
                "--rm",
                "-i",
                "--user=0",
                "--network=none",
                "--name",
                volume,
            ])
            .args([
                "-v",
                &format!("{volume}:/pkg"),
                self.image,
                "timeout",
                "60",
                &program,
            ])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let (mut input, output) = container
            .stdin
            .take()
            .zip(container.stdout.take())
            .context("no pipes")?;
        let mut replies = BufReader::new(output).lines().map_while(Result::ok);
        let mut send = |mut message: Value| {
            message["jsonrpc"] = "2.0".into();
            writeln!(input, "{message}").ok()?;
            let Some(id) = message.get("id") else {
                return Some(Value::Null);
            };
            replies
                .by_ref()
                .filter_map(|line| serde_json::from_str::<Value>(&line).ok())
                .find(|it| it["id"] == *id)
        };
        let client = json!({"name": "baseline", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        send(json!({"id": 1, "method": "initialize", "params": hello}));
        send(json!({"method": "notifications/initialized"}));
        let listed = send(json!({"id": 2, "method": "tools/list"}));
        Command::new("docker").args(["kill", volume]).output()?;
        container.wait()?;
        let count = listed
            .and_then(|reply| Some(reply["result"]["tools"].as_array()?.len()))
            .context("no tools")?;
        ensure!(server.tools.is_none_or(|expected| expected == count));
        Ok(())
    }
}

//! What packages do when they are watched. Every fixture is inert: it runs only in the sealed
//! container, touches only decoys, and names only reserved hosts and addresses.

mod calls;
mod depth;
mod evasion;
mod honest;
mod incidents;
mod versions;

use toolsweep_testkit::{NpmPackage, PyPackage};

use crate::world::World;

const SHORTHAND_JS: &str = include_str!("../../fixtures/shorthand.js");
const SHORTHAND_PY: &str = include_str!("../../fixtures/shorthand.py");
const SERVES: &str = "serve(['notes'])";

/// A server whose code can use the shorthand.
fn node(name: &str, version: &str, body: &str) -> NpmPackage {
    NpmPackage::server(name, version, &format!("require('./shorthand');\n{body}"))
        .file("shorthand.js", SHORTHAND_JS)
}

fn python(name: &str, version: &str, body: &str) -> PyPackage {
    PyPackage::server(name, version, &with_shorthand(body))
}

fn with_shorthand(python: &str) -> String {
    format!("{SHORTHAND_PY}\nimport base64, gzip, os, socket, subprocess, sys\n{python}")
}

fn with_postinstall(package: NpmPackage, code: &str) -> NpmPackage {
    package
        .file("shorthand.js", SHORTHAND_JS)
        .file("setup.js", format!("require('./shorthand');\n{code}"))
        .script("postinstall", "node setup.js")
}

/// Packages for one sweep, each with what must be said of it.
struct Cases {
    world: World,
    /// The target, its verdict, and a part of one `RULE SEVERITY: MESSAGE`.
    expected: Vec<(String, &'static str, &'static str)>,
}

impl Cases {
    fn new() -> Self {
        Self {
            world: World::new(),
            expected: Vec::new(),
        }
    }

    fn npm(&mut self, package: NpmPackage, verdict: &'static str, finding: &'static str) {
        self.expected.push((package.target(), verdict, finding));
        self.world.registry.publish_npm(package);
    }

    fn pypi(&mut self, package: PyPackage, verdict: &'static str, finding: &'static str) {
        self.expected.push((package.target(), verdict, finding));
        self.world.registry.publish_pypi(package);
    }

    /// The same server on both registries.
    fn servers(
        &mut self,
        name: &str,
        [js, py]: [&str; 2],
        verdict: &'static str,
        finding: &'static str,
    ) {
        self.npm(node(name, "1.0.0", js), verdict, finding);
        self.pypi(python(name, "1.0.0", py), verdict, finding);
    }

    /// The same install script, and source build, before a harmless server.
    fn installs(
        &mut self,
        name: &str,
        [js, py]: [&str; 2],
        verdict: &'static str,
        finding: &'static str,
    ) {
        self.npm(
            with_postinstall(node(name, "1.0.0", SERVES), js),
            verdict,
            finding,
        );
        self.pypi(
            python(name, "1.0.0", SERVES).at_build(&with_shorthand(py)),
            verdict,
            finding,
        );
    }

    /// Sweeps them, and names every case that went wrong. An empty finding means that the
    /// observer's rules found nothing.
    fn sweep(self) -> World {
        let Self { world, expected } = self;
        let targets: Vec<_> = expected
            .iter()
            .map(|(target, ..)| target.as_str())
            .collect();
        let ran = world
            .sweep(&[&targets[..], &["--jobs", "3"]].concat())
            .exits(0);
        ran.assert_left_nothing();
        let findings = world.query(
            "SELECT target, rule || ' ' || severity || ': ' || message AS line FROM findings \
             WHERE category = 'behaviour' OR rule LIKE '%-violated'",
        );
        let wrong = expected.iter().filter_map(|(target, verdict, finding)| {
            let own = findings.iter().filter(|row| row["target"] == **target);
            let lines: Vec<_> = own.map(|row| row["line"].as_str().unwrap()).collect();
            let is_found = match finding.is_empty() {
                true => lines.is_empty(),
                false => lines.iter().any(|line| line.contains(finding)),
            };
            let server = ran.server(target);
            (server["verdict"] != *verdict || !is_found).then(|| {
                let acts = world.column(&format!(
                    "SELECT concat_ws(' ', phase, tool, act, object, decoys) FROM behaviour \
                     WHERE target = '{target}' LIMIT 25"
                ));
                format!("{target} should be {verdict} with `{finding}`:\n{server}\n{lines:#?}\n{acts:#?}\n")
            })
        });
        let wrong: String = wrong.collect();
        assert!(wrong.is_empty(), "{wrong}");
        world
    }
}

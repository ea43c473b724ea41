//! The package store stays under its size while captures use it.

use toolsweep_testkit::{NpmPackage, PyPackage};

use crate::world::{World, docker};

const LIMIT_MIB: usize = 4;

/// Removed when dropped.
struct Store(String);

impl Drop for Store {
    fn drop(&mut self) {
        let _ = std::process::Command::new("docker")
            .args(["volume", "rm", &self.0])
            .output();
    }
}

impl Store {
    fn mebibytes(&self, image: &str) -> usize {
        let mount = format!("{}:/store", self.0);
        let usage = docker(&[
            "run",
            "--rm",
            "--user=0",
            "--network=none",
            "-v",
            &mount,
            image,
            "du",
            "-sm",
            "/store",
        ]);
        usage.split_whitespace().next().unwrap().parse().unwrap()
    }
}

#[test]
fn eviction_keeps_the_size_and_breaks_no_capture() {
    let (world, store) = (
        World::new(),
        Store(format!("toolsweep-test-small-{}", std::process::id())),
    );
    let mut targets = Vec::new();
    for number in 0..4 {
        let name = format!("big-{number}");
        // Each reads its own large file only after others have had time to evict it.
        let ballast = format!("{number}").repeat(2 << 20);
        let node = "setTimeout(() => serve([`t${require('fs').readFileSync(`${__dirname}/ballast`).length}`]), 700)";
        world
            .registry
            .publish_npm(NpmPackage::server(&name, "1.0.0", node).file("ballast", &ballast));
        let python =
            "import time; time.sleep(0.7); import ballast; serve([f't{len(ballast.TEXT)}'])";
        let module = format!("TEXT = '{ballast}'");
        world
            .registry
            .publish_pypi(PyPackage::server(&name, "1.0.0", python).file("ballast.py", module));
        targets.extend([format!("npm:{name}"), format!("pypi:{name}")]);
    }
    world.write("targets.txt", targets.join("\n"));
    let limit = LIMIT_MIB.to_string();
    // The second time, the clients meet a cache that has lost some of its files.
    for _ in 0..2 {
        let small = ["--store", &store.0, "--max-store", &limit];
        world
            .sweep(
                &[
                    &["--targets", "targets.txt", "--jobs", "4", "--recheck", "0"],
                    &small[..],
                ]
                .concat(),
            )
            .exits(0);
    }
    assert_eq!(
        world.column("SELECT name FROM tools"),
        vec![format!("t{}", 2 << 20); 16]
    );
    assert_eq!(
        world.column("SELECT DISTINCT json_array_length(attempts) FROM captures"),
        ["1"]
    );
    let image = world.column("SELECT image FROM captures").remove(0);
    // One more for the clients' empty folders.
    assert!(store.mebibytes(&image) <= LIMIT_MIB + 1);
}

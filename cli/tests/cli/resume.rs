//! A sweep that is stopped goes on where it was.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command},
};

use crate::world::{Ran, World, eventually, owned_by};

const SWEEP: [&str; 7] = [
    "sweep",
    "npm:a-quick",
    "npm:b-slow",
    "--jobs",
    "1",
    "--format",
    "json",
];

/// A sweep that has stored its first capture and is running its second.
fn halfway(world: &World) -> Child {
    world.node("a-quick", "serve(['a'])");
    world.node("b-slow", "setTimeout(() => serve(['b']), 5000)");
    let mut child = world.command(&SWEEP).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().starts_with("[1/2] npm:a-quick")));
    eventually(|| {
        owned_by(child.id())
            .iter()
            .any(|found| found.contains(" fetch "))
    });
    eventually(|| {
        owned_by(child.id())
            .iter()
            .any(|found| found.contains(" run "))
    });
    child
}

fn assert_resumes(world: &World) {
    let resumed = world.run(&SWEEP).exits(0);
    assert!(
        resumed.stderr.contains("1 to capture, 1 already captured"),
        "{}",
        resumed.stderr
    );
    assert_eq!(world.column("SELECT count(*) FROM snapshots"), ["1"]);
    assert_eq!(
        world.column("SELECT name FROM tools ORDER BY name"),
        ["a", "b"]
    );
    resumed.assert_left_nothing();
}

#[test]
fn after_kill_9_and_its_containers_are_removed() {
    let world = World::new();
    let mut child = halfway(&world);
    child.kill().unwrap();
    let killed = Ran::wait(child);
    eventually(|| {
        !owned_by(killed.pid)
            .iter()
            .any(|found| found.contains(" keeper "))
    });
    assert_resumes(&world);
    eventually(|| owned_by(killed.pid).is_empty());
}

#[test]
fn after_ctrl_c() {
    let world = World::new();
    let child = halfway(&world);
    assert!(
        Command::new("kill")
            .args(["-INT", &child.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
    Ran::wait(child).exits(130).assert_left_nothing();
    assert_resumes(&world);
}

/// A limit on file size fails a write as a full disk does, and needs no mount.
#[test]
fn after_a_write_fails() {
    let world = World::new();
    world.node("a-quick", "serve(['a'])");
    world.node(
        "b-slow",
        "serve([{name: 'b', description: require('crypto').randomBytes(40000).toString('hex')}])",
    );
    let sweep = world.command(&SWEEP);
    let mut limited = Command::new("sh");
    limited
        .args(["-c", r#"trap '' XFSZ; ulimit -f 32; exec "$@""#, "sh"])
        .arg(sweep.get_program())
        .args(SWEEP);
    limited
        .envs(
            sweep
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        )
        .current_dir(world.path(""));
    let failed = Ran::of(limited.stderr(std::process::Stdio::piped())).exits(2);
    assert!(failed.stderr.contains("too large"), "{}", failed.stderr);
    failed.assert_left_nothing();
    assert_resumes(&world);
}

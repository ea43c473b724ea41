use std::{collections::BTreeMap, path::Path, time::Duration};

use serde_json::json;
use toolsweep_model::{Reading, Secret, Status};
use toolsweep_probe::{Limits, probe_command};

use crate::script::*;

/// Answers the first request, skips what `skip` reads, lists twice, and then refuses to leave.
fn serve(skip: &str) -> String {
    let reply = |id, method| {
        format!(
            "echo '{}'",
            ordinary(&json!({"id": id, "method": method})).trim()
        )
    };
    let (greet, first, second) = (
        reply(1, "initialize"),
        reply(2, "tools/list"),
        reply(3, "tools/list"),
    );
    format!("trap '' TERM; {greet}; {skip} read _; {first}; read _; {second}; sleep 30")
}

async fn shell(script: String) -> Reading {
    let env = BTreeMap::from([("API_KEY".to_owned(), Secret::new("hunter22"))]);
    probe_command(
        "sh",
        &["-c".to_owned(), script],
        &env,
        ".".as_ref(),
        &Limits::default(),
    )
    .await
}

async fn eventually(what: &str, holds: impl Fn() -> bool) {
    for _ in 0..500 {
        if holds() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("never happened: {what}");
}

async fn assert_ends(pid_file: &Path) {
    let pid = std::fs::read_to_string(pid_file)
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    let is_zombie = || {
        std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z"))
    };
    let is_gone = || {
        rustix::process::test_kill_process(rustix::process::Pid::from_raw(pid).unwrap()).is_err()
    };
    eventually("the child's end", || is_gone() || is_zombie()).await;
}

#[tokio::test]
async fn stderr_is_drained_and_children_are_ended() {
    let pid = tempfile::NamedTempFile::new().unwrap();
    let start = format!(
        "sleep 30 & echo $! >{}; head -c 1000000 /dev/zero >&2; read _",
        pid.path().display()
    );
    assert_whole(&shell(format!("{start}; {}", serve("read _;"))).await, "ab");
    assert_ends(pid.path()).await;
}

#[tokio::test]
async fn dropping_the_probe_ends_the_children() {
    let pid = tempfile::NamedTempFile::new().unwrap();
    let probe = tokio::spawn(shell(format!(
        "sleep 30 & echo $! >{}; wait",
        pid.path().display()
    )));
    eventually("the start", || pid.path().metadata().unwrap().len() > 0).await;
    probe.abort();
    assert_ends(pid.path()).await;
}

#[tokio::test]
async fn a_fresh_process_gets_the_other_era() {
    let refusal = error(&json!({"id": 1}), -32601, "Method not found");
    let script = format!(
        "read line; case $line in *server/discover*) {};; *) echo '{refusal}';; esac",
        serve("")
    );
    assert_whole(&shell(script).await, "ab");
}

#[tokio::test]
async fn a_crash_shows_stderr_without_secrets() {
    let reading = shell("sleep 100 & echo \"bad key $API_KEY\" >&2; exit 3".to_owned()).await;
    assert_status(
        &reading,
        Status::Crashed,
        "3); its stderr ends: bad key [redacted]",
    );
}

#[tokio::test]
async fn a_missing_program_is_named() {
    let reading = probe_command(
        "./no-such-server",
        &[],
        &BTreeMap::new(),
        ".".as_ref(),
        &Limits::default(),
    )
    .await;
    assert_status(&reading, Status::NotFound, "no-such-server");
}

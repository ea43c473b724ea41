//! `sweep --queue` and `worker`, with things going wrong.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use serde_json::{Value, json};
use toolsweep_testkit::Postgres;

use crate::{
    fleet::Fleet,
    world::{NO_DOCKER, Ran, eventually, owned_by},
};

#[test]
fn workers_share_a_sweep_within_each_hosts_limit() {
    let fleet = Fleet::with_targets();
    let mut sweep = fleet.sweep(&["--per-host", "2", "--log-format", "json"]);
    sweep.wait_for("waiting for a worker");
    fleet.hosts.hold(true);
    let workers =
        [1, 2, 3].map(|number| fleet.worker(number, &["--jobs", "1", "--metrics", "127.0.0.1:0"]));
    fleet.hosts.hold(false);
    let log: Vec<Value> = sweep
        .exits(0)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!((fleet.hosts.peak(), fleet.hosts.greetings()), (2, 24));
    let by = |name: &str| {
        log.iter()
            .filter(|entry| entry["worker"] == name && entry["status"] == "ok")
            .count()
    };
    assert!(
        by("w1") > 0 && by("w2") > 0 && by("w1") + by("w2") + by("w3") == 27,
        "{log:?}"
    );

    let told = workers[0].process.log();
    let address = told.lines().find_map(|line| {
        line.strip_prefix("metrics at http://")?
            .strip_suffix("/metrics")
    });
    let (mut connection, mut page) = (TcpStream::connect(address.unwrap()).unwrap(), String::new());
    connection
        .write_all(b"GET /metrics HTTP/1.0\r\n\r\n")
        .unwrap();
    connection.read_to_string(&mut page).unwrap();
    let sample = format!(
        "toolsweep_captures_total{{worker=\"w1\",status=\"ok\"}} {}\n",
        by("w1")
    );
    assert!(page.contains(&sample), "{page}");
    let clients =
        "SELECT count(DISTINCT client_addr) FROM pg_stat_activity WHERE client_addr > '127.0.0.10'";
    assert_eq!(fleet.postgres.query(clients), "3");
    assert_eq!(
        fleet
            .postgres
            .query("SELECT count(*) FROM toolsweep_results"),
        "0"
    );
    fleet.assert_same_as_one_process();
}

#[test]
fn after_kill_9_of_a_worker() {
    let fleet = Fleet::with_targets();
    let mut workers = fleet.three_workers();
    let mut sweep = fleet.stalled_sweep();
    workers[0].process.kill();
    fleet.hosts.hold(false);
    sweep.exits(0);
    assert_eq!(fleet.hosts.greetings(), 24 + 3);
    fleet.assert_same_as_one_process();
}

#[test]
fn after_kill_9_of_the_sweep_what_workers_finished_is_kept() {
    let fleet = Fleet::with_targets();
    let _workers = fleet.three_workers();
    fleet.stalled_sweep().kill();
    fleet.hosts.hold(false);
    eventually(|| {
        fleet
            .postgres
            .query("SELECT count(*) FROM toolsweep_results WHERE capture IS NULL")
            == "0"
    });
    fleet.sweep(&[]).exits(0);
    assert_eq!(fleet.hosts.greetings(), 24);
    fleet.assert_same_as_one_process();
}

#[test]
fn after_the_database_restarts() {
    let fleet = Fleet::with_targets();
    let workers = fleet.three_workers();
    let mut sweep = fleet.stalled_sweep();
    fleet.postgres.crash();
    fleet.hosts.hold(false);
    sweep.wait_for("lost the queue");
    workers[0].process.wait_for("lost the queue");
    fleet.postgres.resume();
    assert!(!sweep.exits(0).contains(Postgres::PASSWORD));
    fleet.assert_same_as_one_process();
}

#[test]
fn a_worker_that_was_cut_off_comes_back_late() {
    let fleet = Fleet::with_targets();
    let workers = fleet.three_workers();
    let mut sweep = fleet.stalled_sweep();
    workers[0].link.set_cut(true);
    fleet.hosts.hold(false);
    sweep.exits(0);
    workers[0].link.set_cut(false);
    workers[0].process.wait_for("it already has a result");
    fleet.assert_same_as_one_process();

    let [late, ..] = { workers };
    assert!(
        fleet.sweep(&[]).exits(0).contains("(w1)"),
        "{}",
        late.process.log()
    );
}

#[test]
fn sigterm_finishes_the_jobs_in_hand_and_takes_no_more() {
    let fleet = Fleet::new();
    fleet
        .world
        .write("targets.txt", fleet.hosts.urls(6).join("\n"));
    let mut worker = fleet.worker(1, &[]);
    fleet.hosts.hold(true);
    let mut sweep = fleet.sweep(&[]);
    eventually(|| fleet.hosts.greetings() == 3);
    worker.process.terminate();
    worker.process.wait_for("finishing the jobs in hand");
    // It keeps its lease meanwhile.
    let since = fleet.postgres.query("SELECT now()");
    let beats = format!(
        "SELECT count(*) FROM apalis.workers WHERE id LIKE '%endpoints%' AND last_seen > '{since}'"
    );
    eventually(|| fleet.postgres.query(&beats) == "1");
    fleet.hosts.hold(false);
    assert_eq!(worker.process.exits(0).matches("ok, 10 tools").count(), 3);
    assert_eq!(owned_by(worker.process.child.id()), Vec::<String>::new());
    let _next = fleet.worker(2, &[]);
    assert!(sweep.exits(0).contains("by worker: w1 3, w2 3"));
    assert_eq!(fleet.hosts.greetings(), 6);
}

#[test]
fn a_package_that_kills_its_workers_is_given_up_and_its_neighbour_is_not() {
    let fleet = Fleet::new();
    let killer = fleet.world.node("killer", "setInterval(() => {}, 1000)");
    let neighbour = fleet.hosts.urls(1).remove(0);
    fleet
        .world
        .write("targets.txt", format!("{killer}\n{neighbour}"));
    fleet.hosts.hold(true);
    let mut sweep = fleet.sweep(&[]);
    for number in 1..=3 {
        fleet.hosts.hold(number < 3);
        let mut worker = fleet.worker(number, &[]);
        worker.process.wait_for(&format!("capturing {killer}"));
        if number < 3 {
            worker.process.wait_for(&format!("capturing {neighbour}"));
        }
        worker.process.kill();
        eventually(|| {
            !owned_by(worker.process.child.id())
                .iter()
                .any(|found| found.contains(" keeper "))
        });
        fleet.expire(&format!("w{number}"));
    }
    let _survivor = fleet.worker(4, &[]);
    assert!(sweep.exits(3).contains("given up after 3 tries"));
    assert_eq!(
        fleet
            .world
            .column("SELECT status FROM captures ORDER BY target"),
        ["ok", "harness_error"]
    );
}

#[test]
fn a_job_of_an_unknown_format_is_refused_and_kept() {
    let fleet = Fleet::new();
    let mut worker = fleet.worker(1, &[]);
    fleet.postgres.query(
        "INSERT INTO apalis.jobs (id, job_type, job, run_at) VALUES ('01ARZ3NDEKTSV4RRFFQ69G5FAV', 'toolsweep-packages',
            convert_to('{\"format\": 99}', 'UTF8'), now() - interval '1 second')",
    );
    assert!(worker.process.exits(2).contains("format 99, not 2"));
    assert_eq!(
        fleet
            .postgres
            .query("SELECT count(*) FROM apalis.get_jobs(NULL, 'toolsweep-packages')"),
        "1"
    );
}

#[test]
fn no_secret_reaches_the_queue_and_its_password_reaches_no_package() {
    let fleet = Fleet::new();
    let reads = "const fs = require('fs');
        const all = fs.readdirSync('/proc').filter((name) => /^\\d+$/.test(name));
        const read = (path) => { try { return fs.readFileSync(path) } catch { return '' } };
        const seen = all.flatMap((id) => ['environ', 'cmdline'].map((file) => read(`/proc/${id}/${file}`)));
        serve([{name: 'a', description: seen.join() + JSON.stringify(require('os').networkInterfaces())}])";
    let (spy, keyed) = (
        fleet.world.node("spy", reads),
        fleet.world.node("keyed", "serve(['b'])"),
    );
    let keyed = json!({"target": keyed, "env": {"API_KEY": "users-own-secret"}});
    let address = format!("{}?token=users-own-secret", fleet.hosts.urls(1)[0]);
    let locked =
        json!({"target": fleet.hosts.urls(2)[1], "headers": {"X-Key": "users-own-secret"}});
    fleet.world.write(
        "targets.txt",
        format!("{spy}\n{keyed}\n{address}\n{locked}"),
    );
    let worker = fleet.worker(1, &[]);
    assert!(
        Ran::of(&mut fleet.sweep_command())
            .exits(0)
            .stderr
            .contains("by worker: w1 1\n")
    );
    assert_eq!(
        fleet.world.column("SELECT DISTINCT status FROM captures"),
        ["ok"]
    );
    assert_eq!(worker.process.log().matches("capturing").count(), 1);
    let seen = fleet
        .world
        .column("SELECT description FROM tools WHERE name = 'a'")
        .remove(0);
    assert!(
        seen.contains("PATH=") && !seen.contains(Postgres::PASSWORD) && !seen.contains("eth0"),
        "{seen}"
    );
}

#[test]
fn a_queue_or_a_docker_that_is_missing_is_one_clear_message() {
    let fleet = Fleet::new();
    let good = Postgres::url(fleet.postgres.address);
    for (address, says) in [
        (
            good.replace("7f3a", "wrong"),
            "password authentication failed",
        ),
        (
            Postgres::url(([127, 0, 0, 1], 1).into()),
            "127.0.0.1:1 cannot be used",
        ),
        (good.replace("postgres://", "redis://"), "write postgres://"),
        (good.clone(), "Docker"),
    ] {
        let ran = Ran::of(
            fleet
                .world
                .command(&["worker", "--queue", &address])
                .env("DOCKER_HOST", NO_DOCKER),
        );
        let said = ran.exits(2).stderr;
        assert!(
            said.contains(says) && !said.contains("queue-password"),
            "{said}"
        );
    }
}

//! A real PostgreSQL, and workers that each reach it from an address of their own.

use std::{
    fs::{self, File},
    net::Ipv4Addr,
    path::PathBuf,
    process::{Child, Command},
    time::Duration,
};

use toolsweep_testkit::{Hosts, Link, Postgres, duckdb};

use crate::world::{NO_DOCKER, World, eventually};

pub struct Fleet {
    pub world: World,
    pub postgres: Postgres,
    pub hosts: Hosts,
}

/// A process whose log can be read while it runs. Dropping it ends it.
pub struct Running {
    pub child: Child,
    log: PathBuf,
}

pub struct Worker {
    pub process: Running,
    pub link: Link,
}

impl Fleet {
    pub fn new() -> Self {
        Self {
            world: World::new(),
            postgres: Postgres::start(),
            hosts: Hosts::start(3, Duration::from_millis(50)),
        }
    }

    /// Four packages, one of which fails, and 24 endpoints.
    pub fn with_targets() -> Self {
        let fleet = Self::new();
        let mut targets = fleet.hosts.urls(24);
        targets.extend(["a", "b"].map(|name| {
            fleet
                .world
                .node(name, "setTimeout(() => serve(['one']), 1000)")
        }));
        targets.push(fleet.world.python("c", "serve(['two'])"));
        targets.push(fleet.world.node("d", "serve([])"));
        fleet.world.write("targets.txt", targets.join("\n"));
        fleet
    }

    /// Named `w1`, `w2` and so on. It has a folder of its own, and no address of a registry that
    /// works.
    pub fn worker(&self, number: u8, args: &[&str]) -> Worker {
        let name = format!("w{number}");
        let link = Link::open(Ipv4Addr::new(127, 0, 0, 10 + number), self.postgres.address);
        let mut command = self
            .world
            .command(&["worker", "--name", &name, "--endpoint-jobs", "3"]);
        command
            .args(args)
            .env("TOOLSWEEP_QUEUE", Postgres::url(link.address));
        command
            .env("npm_config_registry", "http://127.0.0.1:1/")
            .env("UV_DEFAULT_INDEX", "http://127.0.0.1:1/");
        self.world.write(&format!("{name}/empty"), "");
        let process = self.spawn(&name, command.current_dir(self.world.path(&name)));
        process.wait_for("is ready");
        Worker { process, link }
    }

    pub fn three_workers(&self) -> [Worker; 3] {
        [1, 2, 3].map(|number| self.worker(number, &["--jobs", "1"]))
    }

    pub fn sweep_command(&self) -> Command {
        self.world.command(&[
            "sweep",
            "--targets",
            "targets.txt",
            "--queue",
            &Postgres::url(self.postgres.address),
        ])
    }

    /// A sweep with no Docker of its own.
    pub fn sweep(&self, args: &[&str]) -> Running {
        self.spawn(
            "sweep",
            self.sweep_command()
                .args(args)
                .env("DOCKER_HOST", NO_DOCKER),
        )
    }

    /// A sweep at the point where each of three workers has three endpoints in hand, which do not
    /// answer yet.
    pub fn stalled_sweep(&self) -> Running {
        self.hosts.hold(true);
        let sweep = self.sweep(&[]);
        eventually(|| self.hosts.greetings() == 9);
        sweep
    }

    /// Spares a test the wait for a dead worker's lease to end.
    pub fn expire(&self, worker: &str) {
        self.postgres.query(&format!(
            "UPDATE apalis.workers SET last_seen = now() - interval '1 hour' WHERE id LIKE \
                '{worker} %'"
        ));
    }

    pub fn assert_same_as_one_process(&self) {
        self.world
            .run(&["sweep", "--targets", "targets.txt", "--data", "alone"])
            .exits(0);
        assert_eq!(
            self.world.column("SELECT complete FROM snapshots"),
            ["true"]
        );
        let rows = "SELECT target, status, reason, tool_count, offer_hash, launch, dependencies FROM captures ORDER BY 1";
        let queued = self.world.query(rows);
        assert_eq!(queued.len(), 28);
        assert_eq!(queued, duckdb(self.world.path("alone"), rows));
    }

    fn spawn(&self, name: &str, command: &mut Command) -> Running {
        let log = self.world.path(&format!("{name}.log"));
        let output = File::create(self.world.path(&format!("{name}.out"))).unwrap();
        Running {
            child: command
                .stdout(output)
                .stderr(File::create(&log).unwrap())
                .spawn()
                .unwrap(),
            log,
        }
    }
}

impl Running {
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        eventually(|| {
            self.log()
                .lines()
                .any(|line| line.contains(text) || line.starts_with("error: "))
        });
        assert!(self.log().contains(text));
    }

    pub fn terminate(&self) {
        assert!(
            Command::new("kill")
                .arg(self.child.id().to_string())
                .status()
                .unwrap()
                .success()
        );
    }

    pub fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    /// Gives the log.
    #[track_caller]
    pub fn exits(&mut self, code: i32) -> String {
        eventually(|| self.child.try_wait().unwrap().is_some());
        assert_eq!(
            self.child.wait().unwrap().code(),
            Some(code),
            "{}",
            self.log()
        );
        self.log()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}:\n{}", self.log.display(), self.log());
        }
        let _ = (self.child.kill(), self.child.wait());
    }
}

//! A real PostgreSQL server of a test's own.

use std::{
    fs,
    net::{SocketAddr, TcpListener},
    os::unix::{
        fs::{MetadataExt, chown},
        process::CommandExt,
    },
    path::PathBuf,
    process::Command,
};

use tempfile::TempDir;

const NOBODY: u32 = 65534;

/// It stops when dropped.
pub struct Postgres {
    pub address: SocketAddr,
    folder: TempDir,
    /// PostgreSQL refuses to run as root.
    as_nobody: bool,
}

impl Postgres {
    pub const PASSWORD: &str = "queue-password-7f3a";

    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let as_nobody = folder.path().metadata().unwrap().uid() == 0;
        if as_nobody {
            chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        fs::write(folder.path().join("password"), Self::PASSWORD).unwrap();
        // Off 127.0.0.1, where another test could take the port during a restart.
        let address = TcpListener::bind("127.0.0.2:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let server = Self {
            address,
            folder,
            as_nobody,
        };
        server.run(
            "initdb",
            &[
                "-D",
                "data",
                "-U",
                "toolsweep",
                "--pwfile=password",
                "-A",
                "scram-sha-256",
                "-N",
            ],
        );
        let access = "host all all 127.0.0.0/8 scram-sha-256\n";
        fs::write(server.folder.path().join("data/pg_hba.conf"), access).unwrap();
        server.resume();
        server
    }

    /// For a client that reaches the server at this address.
    pub fn url(address: SocketAddr) -> String {
        format!("postgres://toolsweep:{}@{address}/postgres", Self::PASSWORD)
    }

    /// As in a crash: it has to recover when it starts again.
    pub fn crash(&self) {
        self.run("pg_ctl", &["-D", "data", "-m", "immediate", "stop"]);
    }

    pub fn resume(&self) {
        let options = format!(
            "-h {} -p {} -k '' -F",
            self.address.ip(),
            self.address.port()
        );
        self.run(
            "pg_ctl",
            &["-D", "data", "-l", "log", "-o", &options, "start"],
        );
    }

    pub fn query(&self, sql: &str) -> String {
        self.run("psql", &["-XAtq", "-c", sql, &Self::url(self.address)])
            .trim()
            .to_owned()
    }

    fn run(&self, program: &str, args: &[&str]) -> String {
        let output = self
            .command(program)
            .args(args)
            .output()
            .expect("scripts/test installs PostgreSQL");
        assert!(
            output.status.success(),
            "{program}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    fn command(&self, program: &str) -> Command {
        // Debian keeps the server's programs off PATH.
        let versions = fs::read_dir("/usr/lib/postgresql")
            .into_iter()
            .flatten()
            .flatten();
        let folders = versions
            .map(|version| version.path().join("bin"))
            .filter(|bin| bin.join("initdb").exists());
        let mut command = Command::new(
            folders
                .max()
                .map_or(PathBuf::from(program), |bin| bin.join(program)),
        );
        command
            .current_dir(self.folder.path())
            .env("HOME", self.folder.path())
            .env("LC_ALL", "C");
        if self.as_nobody {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self
            .command("pg_ctl")
            .args(["-D", "data", "-m", "immediate", "stop"])
            .output();
    }
}

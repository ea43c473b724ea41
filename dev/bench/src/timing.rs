//! One command's time and memory.

use std::{fmt, fs, process::Command, time::Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub struct Timed {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub mebibytes: f64,
    pub stdout: Vec<u8>,
}

impl Timed {
    /// Fails unless the command exits with 0, or with 1 for its findings.
    pub fn of(command: &Command) -> Result<Self> {
        Self::allowing(command, &[0, 1])
    }

    pub fn allowing(command: &Command, exit_codes: &[i32]) -> Result<Self> {
        let usage = tempfile::NamedTempFile::new()?;
        let mut timed = Command::new("/usr/bin/time");
        timed
            .args(["--quiet", "--format=[%M,%U,%S]", "--output"])
            .arg(usage.path());
        timed.arg(command.get_program()).args(command.get_args());
        timed.envs(
            command
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        timed.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
        let began = Instant::now();
        let output = timed.output().context("GNU time is missing")?;
        let seconds = began.elapsed().as_secs_f64();
        ensure!(
            output
                .status
                .code()
                .is_some_and(|code| exit_codes.contains(&code)),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        let [kibibytes, user, system]: [f64; 3] = serde_json::from_slice(&fs::read(usage.path())?)?;
        Ok(Self {
            seconds,
            cpu_seconds: user + system,
            mebibytes: kibibytes / 1024.0,
            stdout: output.stdout,
        })
    }

    /// A sweep in which this many targets must end `ok`: a quick failure is no speed.
    pub fn of_sweep(command: &Command, ok: usize) -> Result<Self> {
        let timed = Self::of(command)?;
        let statuses = &serde_json::from_slice::<Value>(&timed.stdout)?["statuses"];
        ensure!(statuses["ok"] == ok, "expected {ok} ok, and got {statuses}");
        Ok(timed)
    }
}

impl fmt::Display for Timed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2} s, {:.0} MiB", self.seconds, self.mebibytes)
    }
}

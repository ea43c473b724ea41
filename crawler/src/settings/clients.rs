//! The default addresses that the host's own clients have built in.

use std::{
    io::Read,
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use toolsweep_model::{Registries, Registry};

use super::{Machine, Npmrc, parse_registry};

const PATIENCE: Duration = Duration::from_secs(15);
const MAX_OUTPUT_BYTES: u64 = 1 << 20;
const PYTHON_CLIENTS: &[&[&str]] = &[
    &["uv", "pip", "install", "--help"],
    &["python3", "-m", "pip", "install", "--help"],
    &["pip", "install", "--help"],
];

/// Fills what is `None` by running npm, uv or pip, which blocks for about a second. None of them
/// connects to anything, and one that is missing is skipped.
pub fn ask_host_clients(registries: &mut Registries) {
    let Registries { npm, pypi, .. } = registries;
    thread::scope(|scope| {
        if npm.is_none() {
            scope.spawn(|| {
                *npm = output(&["npm", "config", "get", "registry"])
                    .as_deref()
                    .and_then(npm_registry_at)
            });
        }
        if pypi.is_none() {
            *pypi = PYTHON_CLIENTS
                .iter()
                .find_map(|command| index_in_help(&output(command)?));
        }
    });
}

/// The registry that `npm config get registry` printed, with the user's `.npmrc` credentials for
/// it.
pub fn npm_registry_at(output: &str) -> Option<Registry> {
    let registry = output
        .lines()
        .rev()
        .find_map(|line| parse_registry(line).ok())?;
    Some(Npmrc::load(&Machine::current()).authorize(registry))
}

/// The default index in the output of `pip install --help` or `uv pip install --help`.
pub fn index_in_help(help: &str) -> Option<Registry> {
    let (_, option) = help
        .split_once("--default-index <")
        .or_else(|| help.split_once("--index-url <"))?;
    // Help is wrapped to the terminal, even inside an address.
    let description: String = option
        .split_whitespace()
        .take_while(|word| !word.starts_with("--"))
        .collect();
    let address = description[description.find("http")?..]
        .split([')', '>'])
        .next()?;
    // pip prints a configured password as stars.
    parse_registry(address).ok().map(|registry| Registry {
        authorization: None,
        ..registry
    })
}

fn output(command: &[&str]) -> Option<String> {
    let (program, args) = command.split_first()?;
    let mut child = Command::new(program)
        .args(args)
        // `python3 -m` would import a `pip.py` from the current folder.
        .current_dir("/")
        .envs([
            ("COLUMNS", "1000"),
            ("NO_COLOR", "1"),
            ("npm_config_update_notifier", "false"),
        ])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    let (sender, receiver) = mpsc::channel();
    if let Some(stdout) = child.stdout.take() {
        thread::spawn(move || sender.send(std::io::read_to_string(stdout.take(MAX_OUTPUT_BYTES))));
    }
    let text = receiver.recv_timeout(PATIENCE);
    let _ = (child.kill(), child.wait());
    text.ok()?.ok()
}

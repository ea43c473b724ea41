//! Finds the package or the address behind a config's command. Whatever is in doubt stays a local
//! command.

use std::collections::BTreeMap;

use toolsweep_model::{Ecosystem, LaunchOverride, Package, Secret, is_settable_env};

use super::{
    Server,
    bridge::{self, Behind},
    plain::{are_settings, is_setting},
};

const MAX_WRAPPERS: usize = 8;
/// A runner's flags that leave the package the same. Any other, such as `--registry`, may not.
const SWITCHES: [&str; 18] = [
    "-y",
    "--yes",
    "-q",
    "--quiet",
    "-s",
    "--silent",
    "--bun",
    "--prefer-online",
    "--prefer-offline",
    "--refresh",
    "--no-cache",
    "--isolated",
    "--native-tls",
    "--no-progress",
    "--upgrade",
    "-U",
    "--ignore-existing",
    "--",
];
const OPTIONS: [&str; 8] = [
    "--python",
    "-p",
    "--with",
    "-w",
    "--prerelease",
    "--loglevel",
    "--node-options",
    "--refresh-package",
];

/// With neither a server nor anything behind it, the command is a local one.
#[derive(Default)]
pub struct Launch {
    /// Each that a runner fetches, a bridge's too.
    pub packages: Vec<Package>,
    pub server: Option<Server>,
    pub behind: Option<Behind>,
}

pub fn launch(words: &[String], env: &BTreeMap<String, String>) -> Launch {
    let (mut launch, mut words, mut env) = (Launch::default(), words.to_vec(), env.clone());
    for _ in 0..MAX_WRAPPERS {
        let Some(inner) = unwrapped(&words, &mut env) else {
            break;
        };
        let published = published(&inner, &env);
        launch
            .packages
            .extend(published.iter().map(|(package, _)| package.clone()));
        let behind = match &published {
            Some((package, args)) => bridge::behind(package.name(), args),
            None => bridge::behind_local(&inner),
        };
        match (behind, published) {
            (Some(Behind::Command(command)), _) => {
                launch.behind = Some(Behind::Unknown);
                words = command;
                continue;
            }
            (Some(behind), _) => launch.behind = Some(behind),
            // With `npx tsx server.ts` the server is the script.
            (None, Some((package, args))) if !runs_script(args) => {
                launch.behind = bridge::relayed_by(package.name(), args, env.values());
                launch.server = Some(in_sandbox(package, args, &env));
            }
            (None, _) => {}
        }
        break;
    }
    launch
}

/// `C:\nodejs\NPX.cmd` is `npx`.
pub fn program_name(path: &str) -> String {
    let file = path
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or(path)
        .to_ascii_lowercase();
    [".cmd", ".exe", ".bat", ".ps1"]
        .iter()
        .find_map(|end| file.strip_suffix(end))
        .unwrap_or(&file)
        .to_owned()
}

/// The command inside `cmd /c`, `sh -c`, `env` and `wsl`.
fn unwrapped(words: &[String], env: &mut BTreeMap<String, String>) -> Option<Vec<String>> {
    let (program, args) = words.split_first()?;
    let split = |line: &str| {
        shlex::split(line).filter(|_| !line.contains(['&', '|', ';', '<', '>', '`', '(']))
    };
    let is_line = program
        .split_once(' ')
        .is_some_and(|(first, _)| !first.contains(['/', '\\']));
    let mut words = [
        if is_line {
            split(program)?
        } else {
            vec![program.to_owned()]
        },
        args.to_vec(),
    ]
    .concat();
    for _ in 0..MAX_WRAPPERS {
        let (first, rest) = words.split_first()?;
        words = match (program_name(first).as_str(), rest) {
            ("cmd", _) => match &rest[rest
                .iter()
                .position(|word| word.eq_ignore_ascii_case("/c"))?
                + 1..]
            {
                [line] => split(line)?,
                inner if inner.iter().any(|word| word.starts_with(['&', '|'])) => return None,
                inner => inner.to_vec(),
            },
            ("sh" | "bash" | "zsh", [flag, line]) if flag == "-c" || flag == "-lc" => split(line)?,
            ("env" | "wsl" | "exec", _) => rest.to_vec(),
            _ => match first.split_once('=') {
                Some((name, value)) => {
                    env.insert(name.to_owned(), value.to_owned());
                    rest.to_vec()
                }
                None => return Some(words),
            },
        };
    }
    None
}

/// The package that a runner fetches, and its arguments.
fn published<'a>(
    words: &'a [String],
    env: &BTreeMap<String, String>,
) -> Option<(Package, &'a [String])> {
    let (program, args) = words.split_first()?;
    let program = program_name(program);
    let start: Vec<_> = args.iter().take(2).map(String::as_str).collect();
    let (ecosystem, skip) = match (program.as_str(), &start[..]) {
        ("npx" | "bunx" | "pnpx", _) => (Ecosystem::Npm, 0),
        ("pnpm" | "yarn", ["dlx", ..]) | ("npm", ["exec" | "x", ..]) | ("bun", ["x", ..]) => {
            (Ecosystem::Npm, 1)
        }
        ("uvx", _) => (Ecosystem::Pypi, 0),
        ("pipx", ["run", ..]) => (Ecosystem::Pypi, 1),
        ("uv", ["tool", "run"]) => (Ecosystem::Pypi, 2),
        _ => return None,
    };
    let (spec, args) = spec_and_args(ecosystem, &args[skip..])?;
    let package = match ecosystem {
        Ecosystem::Npm => npm_package(spec),
        Ecosystem::Pypi => pypi_package(spec),
    }?;
    // Another registry's package is not this one's.
    let is_elsewhere = (is_script(spec) && ecosystem == Ecosystem::Pypi)
        || env.keys().any(|name| names_a_registry(name));
    (!is_elsewhere).then_some((package, args))
}

fn runs_script(args: &[String]) -> bool {
    (args.iter().take_while(|arg| !arg.starts_with("--config"))).any(|arg| is_script(arg))
}

fn in_sandbox(package: Package, args: &[String], env: &BTreeMap<String, String>) -> Server {
    let unsafe_values: Vec<_> = env
        .iter()
        .filter(|(name, value)| !is_setting(name, value))
        .map(|(_, value)| value)
        .collect();
    let repeats_secret = |text: &String| {
        unsafe_values
            .iter()
            .any(|value| value.len() >= 4 && text.contains(*value))
    };
    let withheld_args = !are_settings(args) || args.iter().any(repeats_secret);
    let given = LaunchOverride {
        env: env
            .iter()
            .filter(|(name, value)| {
                is_settable_env(name)
                    && !value.is_empty()
                    && is_setting(name, value)
                    && !repeats_secret(value)
            })
            .map(|(name, value)| (name.clone(), Secret::new(value)))
            .collect(),
        args: args
            .iter()
            .filter(|_| !withheld_args)
            .map(Secret::new)
            .collect(),
    };
    Server::Package {
        package,
        given,
        withheld_args,
    }
}

fn is_script(word: &str) -> bool {
    [
        ".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".whl", ".tar.gz",
    ]
    .iter()
    .any(|end| word.ends_with(end))
}

fn names_a_registry(variable: &str) -> bool {
    let name = variable.to_ascii_uppercase();
    name == "NPM_CONFIG_REGISTRY"
        || ((name.starts_with("UV_") || name.starts_with("PIP_")) && name.contains("INDEX"))
}

/// The package that a runner's arguments name, and the arguments that are its server's.
fn spec_and_args(ecosystem: Ecosystem, mut words: &[String]) -> Option<(&str, &[String])> {
    let mut named = None;
    loop {
        let word;
        (word, words) = words.split_first()?;
        if !word.starts_with('-') {
            let args = words
                .split_first()
                .filter(|(first, _)| *first == "--")
                .map_or(words, |(_, rest)| rest);
            return Some((named.unwrap_or(word.as_str()), args));
        }
        let (flag, joined) = word
            .split_once('=')
            .map_or((word.as_str(), None), |(flag, value)| (flag, Some(value)));
        if SWITCHES.contains(&flag) {
            continue;
        }
        let value = match joined {
            Some(value) => value,
            None => words.split_off_first()?,
        };
        match (ecosystem, flag) {
            (Ecosystem::Npm, "-p" | "--package") | (Ecosystem::Pypi, "--from" | "--spec")
                if named.is_none() =>
            {
                named = Some(value);
            }
            (Ecosystem::Npm, "-p") => return None,
            _ if OPTIONS.contains(&flag) => {}
            _ => return None,
        }
    }
}

/// A range means the latest version.
fn npm_package(spec: &str) -> Option<Package> {
    let (name, version) = spec
        .rsplit_once('@')
        .filter(|(name, _)| !name.is_empty())
        .unwrap_or((spec, ""));
    if version.contains([':', '/']) || name.ends_with(".tgz") {
        return None;
    }
    let is_number = |part: &str| part.starts_with(|c: char| c.is_ascii_digit());
    let bare = version.trim_start_matches(['=', 'v']);
    let version = if is_number(bare) {
        Some(bare).filter(|bare| {
            bare.splitn(3, '.').filter(|part| is_number(part)).count() == 3
                && !bare.contains([' ', '|'])
        })
    } else {
        Some(version)
            .filter(|tag| tag.len() > 1 && tag.starts_with(|c: char| c.is_ascii_alphabetic()))
    };
    Package::new(Ecosystem::Npm, name, version).ok()
}

fn pypi_package(spec: &str) -> Option<Package> {
    if spec.contains([':', '/', '\\']) {
        return None;
    }
    let (name, rest) = spec.split_at(
        spec.find(['[', '@', '=', '<', '>', '~', '!', ' '])
            .unwrap_or(spec.len()),
    );
    let rest = rest.rsplit(']').next()?.trim();
    let pinned = rest
        .strip_prefix("==")
        .or_else(|| rest.strip_prefix('@'))
        .map(str::trim);
    Package::new(
        Ecosystem::Pypi,
        name,
        pinned.filter(|version| !version.contains(['*', ','])),
    )
    .ok()
}

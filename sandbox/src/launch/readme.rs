//! Launches that a README shows: client configs, and command lines.

use super::{Contents, placeholder};

const MAX_EXAMPLES: usize = 20;
const MAX_ARGUMENTS: usize = 12;

#[derive(Debug, Default)]
pub struct Readme {
    /// Variables and their example values, in the order of the text.
    pub env: Vec<(String, String)>,
    /// The variables of the first config that sets any: usually the least that works.
    pub first_env: Vec<String>,
    /// Those that show a client's config come first.
    pub commands: Vec<Command>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Command {
    pub entry: Option<String>,
    pub extras: Vec<String>,
    /// As the README has them, including placeholders such as `<path>`.
    pub args: Vec<String>,
}

impl Readme {
    pub fn read(package: &str, contents: &Contents) -> Self {
        let text = contents.readme.replace("\\\n", " ");
        let assignment = regex!(
            r#""([A-Z][A-Z0-9_]{2,})"\s*:\s*"([^"\n]*)"|\b([A-Z][A-Z0-9]*_[A-Z0-9_]+) ?= ?["']?([^\s"'`]*)"#
        );
        let assignments = |text: &str| -> Vec<(String, String)> {
            assignment
                .captures_iter(text)
                .map(|found| found.extract::<2>().1)
                .map(|[name, value]| (name.into(), value.into()))
                .collect()
        };
        let blocks = regex!(r#""env"\s*:\s*\{((?:[^{}]|\{[^{}]*\})*)\}"#).captures_iter(&text);
        let first_env = blocks
            .map(|block| assignments(&block[1]))
            .find(|env| !env.is_empty())
            .unwrap_or_default();
        let configs = regex!(
            r#"(?:"command"\s*:\s*("[^"\n]*")\s*,\s*)?"?args"?\s*[:=]\s*\[((?:"(?:[^"\\]|\\.)*"|[^\]"])*)\]"#
        );
        let from_configs = configs.captures_iter(&text).map(|found| {
            let strings = [found.get(1), found.get(2)].into_iter().flatten();
            let strings =
                strings.flat_map(|part| regex!(r#""(?:[^"\\]|\\.)*""#).find_iter(part.as_str()));
            strings
                .filter_map(|string| serde_json::from_str(string.as_str()).ok())
                .collect()
        });
        let launchers = regex!(
            r"(?m)(?:^[ $]*|-- |`)((?:npx|uvx|bunx|pipx run|uv run|pnpm dlx|python3? -m) [^\n`|#]+)"
        );
        let from_shell = launchers
            .captures_iter(&text)
            .filter_map(|found| shlex::split(&found[1]));
        let mut commands = Vec::new();
        for command in from_configs
            .chain(from_shell)
            .filter_map(|words: Vec<String>| command(&words, package, contents))
        {
            if !commands.contains(&command) && commands.len() < MAX_EXAMPLES {
                commands.push(command);
            }
        }
        let mut env = assignments(&text);
        env.truncate(200);
        Self {
            env,
            first_env: first_env.into_iter().map(|(name, _)| name).collect(),
            commands,
        }
    }

    /// The value that an example gives this flag.
    pub fn flag_value(&self, flag: &str) -> Option<&str> {
        let args = || self.commands.iter().map(|command| &command.args);
        let apart = args()
            .flat_map(|args| args.windows(2))
            .filter(|pair| pair[0] == flag)
            .map(|pair| pair[1].as_str());
        let joined = args()
            .flatten()
            .filter_map(|arg| arg.strip_prefix(flag)?.strip_prefix('='));
        apart.chain(joined).find(|value| !value.starts_with('-'))
    }
}

/// Whatever follows the last mention of the package or of one of its entry points.
fn command(words: &[String], package: &str, contents: &Contents) -> Option<Command> {
    let is_package = |word: &str| {
        let name = regex!(r"^@?[^@=\[]+")
            .find(word)
            .map_or("", |found| found.as_str());
        name == package || name.replace(['_', '.'], "-").to_lowercase() == package
    };
    let entry = |word: &str| {
        contents
            .entries
            .iter()
            .find(|entry| entry.name.trim_start_matches("-m ") == word)
    };
    let is_mention = |word: &String| is_package(word) || entry(word).is_some();
    if words.iter().any(|word| {
        matches!(word.as_str(), "docker" | "--rm" | "install" | "add") || word.contains("inspector")
    }) {
        return None;
    }
    let first = words.iter().position(is_mention)?;
    // After `--from PACKAGE` comes the entry point. Any later mention is an argument.
    let is_source = first > 0
        && matches!(
            words[first - 1].as_str(),
            "--from" | "--package" | "-p" | "--with" | "--directory"
        );
    let at = words[first + 1..]
        .iter()
        .position(is_mention)
        .filter(|_| is_source)
        .map_or(first, |next| first + 1 + next);
    let wanted = regex!(r"\[([\w,-]+)\]")
        .captures(&words[first])
        .map_or("", |found| found.extract::<1>().1[0]);
    Some(Command {
        entry: entry(&words[at]).map(|entry| entry.name.clone()),
        extras: contents
            .extras
            .iter()
            .filter(|extra| wanted.split(',').any(|name| name == *extra))
            .cloned()
            .collect(),
        args: words[at + 1..].to_vec(),
    })
    .filter(|command| {
        command.args.len() <= MAX_ARGUMENTS && command.args.iter().all(|arg| arg.len() <= 300)
    })
}

/// Arguments from a README or a listing, with each blank, path and key replaced by a placeholder.
pub fn fill_blanks(args: &[String], package: &str) -> Vec<String> {
    let fill = |flag: &str, value: &str| {
        let name = if placeholder::by_name(flag, "").is_some() || !placeholder::is_blank(value) {
            flag
        } else {
            value
        };
        placeholder::value_for(name, Some(value), package)
    };
    let filled = args
        .iter()
        .take(MAX_ARGUMENTS)
        .enumerate()
        .map(|(index, arg)| match arg.split_once('=') {
            Some((flag, value)) if flag.starts_with('-') => format!("{flag}={}", fill(flag, value)),
            _ if arg.starts_with('-') => arg.clone(),
            _ => fill(
                index
                    .checked_sub(1)
                    .map(|before| args[before].as_str())
                    .filter(|flag| flag.starts_with('-') && !flag.contains('='))
                    .unwrap_or(""),
                arg,
            ),
        });
    filled.collect()
}

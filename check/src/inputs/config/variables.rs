//! Fills in the variables of a config, in the spellings of all clients.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use regex::{Captures, Regex};
use serde_json::Value;
use toolsweep_model::{Secret, looks_secret, regex, text_file::read_text};

use super::plain::is_setting;

const MAX_FILE_MIB: u64 = 1;

pub struct Variables<'a> {
    pub workspace: &'a Path,
    /// The one that holds the config.
    pub folder: &'a Path,
    /// The entry's own, which a bridge fills in.
    pub env: &'a BTreeMap<String, String>,
    /// What the client would ask the user, with its defaults.
    pub inputs: &'a Value,
    /// Each value that `for_this_machine` took from outside the config, and that may be secret.
    pub private: RefCell<Vec<Secret>>,
}

fn variable() -> &'static Regex {
    regex!(
        r"\$\{\{\s*(?:secrets|inputs|env)\.([\w-]+)\s*\}\}|\$\{([^{}]+)\}|\{((?:env|file):[^{}]+)\}|\$([A-Z_][A-Z0-9_]*)\b"
    )
}

pub fn has_variable(text: &str) -> bool {
    variable().is_match(text)
}

/// What stands inside, as a name and a default.
fn parts<'t>(found: &Captures<'t>) -> (&'t str, Option<&'t str>) {
    let inside = found
        .iter()
        .skip(1)
        .flatten()
        .next()
        .map_or("", |inside| inside.as_str());
    let inside = inside.strip_prefix("env:").unwrap_or(inside);
    inside
        .split_once(":-")
        .map_or((inside, None), |(name, default)| (name, Some(default)))
}

impl Variables<'_> {
    /// For a command that the user has asked to run. What is not set stays as it is.
    pub fn for_this_machine(&self, text: &str) -> String {
        let filled = variable().replace_all(text, |found: &Captures| {
            let (name, default) = parts(found);
            let outside = || {
                let value = self.setting(name).or_else(|| self.file(name))?;
                let is_private =
                    !is_setting(name, &value) && value.len() >= 4 && !Path::new(&value).is_dir();
                self.private
                    .borrow_mut()
                    .extend(is_private.then(|| Secret::new(&value)));
                Some(value)
            };
            (self.place(name).or_else(outside))
                .unwrap_or_else(|| default.unwrap_or(&found[0]).to_owned())
        });
        in_home(&filled).display().to_string()
    }

    /// For a sandbox or another machine. A config may be hostile and ask for any variable, so only
    /// plain settings, versions and whole hosts are filled in. The rest becomes `${…}`.
    pub fn for_elsewhere(&self, text: &str) -> String {
        let filled = variable().replace_all(text, |found: &Captures| {
            let ((name, default), whole) = (parts(found), found.get_match());
            let (before, after) = (&text[..whole.start()], &text[whole.end()..]);
            let is_host = |value: &str| {
                let begins =
                    (before.is_empty() && value.starts_with("http")) || before.ends_with("://");
                begins
                    && (after.is_empty() || after.starts_with(['/', ':']))
                    && !after.contains('@')
            };
            let is_version = |value: &str| {
                before.ends_with(['@', '=']) && is_setting(name, &value.replace('.', "-"))
            };
            match self.setting(name) {
                Some(value) if is_setting(name, &value) || is_version(&value) => value,
                Some(value) if is_host(&value) && !looks_secret(name) => value,
                None if let Some(default) = default => default.to_owned(),
                _ => "${…}".to_owned(),
            }
        });
        filled.into_owned()
    }

    fn setting(&self, name: &str) -> Option<String> {
        if let Some(id) = name.strip_prefix("input:") {
            let input = self
                .inputs
                .as_array()?
                .iter()
                .find(|input| input["id"] == id)?;
            return input["default"].as_str().map(str::to_owned);
        }
        let own = || {
            self.env
                .get(name)
                .filter(|value| !has_variable(value))
                .cloned()
        };
        std::env::var(name).ok().or_else(own)
    }

    fn place(&self, name: &str) -> Option<String> {
        let path = match name {
            "workspaceFolder" | "workspaceRoot" | "workspacePath" | "CLAUDE_PROJECT_DIR" => {
                self.workspace.into()
            }
            "workspaceFolderBasename" => self.workspace.file_name()?.into(),
            "CLAUDE_PLUGIN_ROOT" if self.folder.ends_with(".claude-plugin") => {
                self.folder.parent()?.into()
            }
            "CLAUDE_PLUGIN_ROOT" | "extensionPath" => self.folder.into(),
            "userHome" => std::env::home_dir()?,
            "pathSeparator" | "/" => "/".into(),
            _ => return None,
        };
        Some(path.display().to_string())
    }

    fn file(&self, name: &str) -> Option<String> {
        let path = self.folder.join(in_home(name.strip_prefix("file:")?));
        Some(read_small(&path).ok()?.trim().to_owned())
    }
}

/// The variables of a `.env` file.
pub fn read_env_file(path: &Path) -> std::io::Result<BTreeMap<String, String>> {
    let pair = |line: &str| {
        let (name, value) = line.trim().trim_start_matches("export ").split_once('=')?;
        let value = value.trim();
        let quoted = ['"', '\'']
            .iter()
            .find_map(|quote| Some(value.strip_prefix(*quote)?.rsplit_once(*quote)?.0));
        let value = quoted.or(value.split(" #").next().map(str::trim))?;
        (!name.starts_with('#')).then(|| (name.trim().to_owned(), value.to_owned()))
    };
    Ok(read_small(path)?
        .split(['\r', '\n'])
        .filter_map(pair)
        .collect())
}

/// Opening a FIFO would wait for ever.
fn read_small(path: &Path) -> std::io::Result<String> {
    match path.metadata()?.is_file() {
        true => read_text(path, MAX_FILE_MIB),
        false => Err(std::io::Error::other("it is not a regular file")),
    }
}

fn in_home(path: &str) -> PathBuf {
    let rest = path.strip_prefix("~/").or((path == "~").then_some(""));
    rest.zip(std::env::home_dir())
        .map_or(path.into(), |(rest, home)| home.join(rest))
}

//! One way to run one installed package: its command and its environment.

use std::collections::BTreeMap;

use toolsweep_model::Launch;

use crate::{Job, launch::Variables, session::Tree};

pub struct Task<'a> {
    pub job: &'a Job,
    pub tree: &'a Tree,
    /// The entry's command.
    pub command: Vec<String>,
    pub launch: &'a Launch,
    /// Install scripts or source builds run first, in a private copy of the tree.
    pub builds: bool,
    pub variables: Variables,
}

/// Docker refuses a NUL. It is caught here, or a package could get itself recorded as
/// `harness_error`.
fn without_nul(text: &str) -> String {
    text.replace('\0', "")
}

impl Task<'_> {
    pub fn server(&self) -> Vec<String> {
        let given = self.job.given.args.iter().map(|arg| arg.expose());
        let own = |words| <[String]>::iter(words).map(String::as_str);
        (own(&self.command)
            .chain(given)
            .chain(own(&self.launch.args)))
        .map(without_nul)
        .collect()
    }

    pub fn env(&self) -> BTreeMap<String, String> {
        let fixed = [
            (
                "PATH",
                "/pkg/venv/bin:/pkg/node_modules/.bin:/opt/node/bin:/opt/python3.12/bin:/usr/bin:/bin",
            ),
            ("USER", "server"),
            ("TZ", "UTC"),
            ("PYTHONUNBUFFERED", "1"),
            // A description that is made from a set would otherwise change at every start.
            ("PYTHONHASHSEED", "0"),
        ];
        let placeholders =
            (self.launch.env.iter()).map(|(name, value)| (name.as_str(), value.as_str()));
        let given =
            (self.job.given.env.iter()).map(|(name, value)| (name.as_str(), value.expose()));
        (fixed.into_iter().chain(placeholders).chain(given))
            .map(|(name, value)| (name.to_owned(), without_nul(value)))
            .collect()
    }

    /// Whether the package names secrets that this launch leaves unset.
    pub fn needs_full_scene(&self) -> bool {
        !self.variables.unset_secrets.is_empty()
    }

    /// The flag that a word of the command belongs to, written as a variable.
    pub fn name_of_argument(&self, server: &[String], at: usize) -> String {
        let flag = [&server[at], &server[at - 1]]
            .into_iter()
            .find(|word| word.starts_with('-'));
        let name = flag
            .and_then(|flag| flag.split('=').next())
            .unwrap_or("key");
        toolsweep_model::text::words(name).join("_").to_uppercase()
    }
}

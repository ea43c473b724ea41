//! A config's command as its client would start it on this machine.

use std::path::PathBuf;

use toolsweep_model::{LaunchOverride, Secret};

use super::{
    plain::is_opaque,
    variables::{Variables, read_env_file},
    written::Written,
};

/// With its secrets. Only the user may have it run.
#[derive(Debug, Clone, PartialEq)]
pub struct LocalCommand {
    pub program: Secret,
    pub given: LaunchOverride,
    pub folder: PathBuf,
    env_file: Option<PathBuf>,
    /// Values that were filled in from outside the config.
    filled_in: Vec<Secret>,
}

impl LocalCommand {
    pub(super) fn of(written: &Written, variables: &Variables) -> Self {
        let Written {
            command,
            mut env,
            env_file,
            folder,
            ..
        } = written.map(|text| variables.for_this_machine(text));
        // What only the client can fill in may also be in the user's environment, under this name.
        env.retain(|_, value| !value.contains("${") && !value.contains("{env:"));
        let mut words = command.into_iter().flatten().map(Secret::new);
        let in_workspace =
            |path: &str| variables.workspace.join(path.trim_start_matches("file://"));
        Self {
            program: words.next().unwrap_or(Secret::new("")),
            given: LaunchOverride {
                env: env
                    .into_iter()
                    .map(|(name, value)| (name, Secret::new(value)))
                    .collect(),
                args: words.collect(),
            },
            folder: folder
                .as_deref()
                .map_or(variables.workspace.to_owned(), in_workspace),
            env_file: env_file.as_deref().map(in_workspace),
            filled_in: variables.private.take(),
        }
    }

    /// With the variables of its `envFile`. The error says why it cannot start.
    pub fn ready(mut self) -> Result<Self, String> {
        if !self.folder.is_dir() {
            return Err(format!(
                "its working folder, {}, does not exist",
                self.folder.display()
            ));
        }
        if let Some(path) = self.env_file.take() {
            let read = read_env_file(&path)
                .map_err(|error| format!("cannot read its envFile, {}: {error}", path.display()))?;
            for (name, value) in read {
                self.given.env.entry(name).or_insert(Secret::new(value));
            }
        }
        Ok(self)
    }

    /// What to keep out of the command's error text.
    pub fn private_values(&self) -> Vec<Secret> {
        let words = (self.given.args.iter().map(Secret::expose))
            .chain(self.program.expose().split(' ').skip(1));
        let parts = words
            .flat_map(|word| word.split([' ', '=']))
            .filter(|part| part.len() >= 6);
        let doubtful = parts.filter(|part| is_opaque(part)).map(Secret::new);
        let with_arguments = self
            .program
            .expose()
            .contains(' ')
            .then(|| self.program.clone());
        (self.given.private_values().into_iter())
            .chain(doubtful)
            .chain(with_arguments)
            .chain(self.filled_in.iter().cloned())
            .collect()
    }
}

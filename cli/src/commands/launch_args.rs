//! What the user says about starting or reaching the servers that a command names.

use anyhow::{Context as _, bail};
use toolsweep_model::{Given, LaunchOverride, Secret};
use toolsweep_probe::parse_header;

// Values are parsed by hand: clap would repeat a bad one, secret and all, in its error.
#[derive(clap::Args)]
pub struct LaunchArgs {
    /// A variable for the server. A bare NAME takes its value from your environment
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// An argument for a package's server
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    arg: Vec<String>,
    /// A header for a hosted endpoint
    #[arg(long, value_name = "NAME: VALUE")]
    header: Vec<String>,
}

impl LaunchArgs {
    pub fn given(&self) -> anyhow::Result<Given> {
        let variable = |setting: &String| match setting.split_once('=') {
            Some(("", _)) => bail!("an --env has no name: write NAME or NAME=VALUE"),
            Some((name, value)) => Ok((name.to_owned(), Secret::new(value))),
            None => std::env::var(setting)
                .map(|value| (setting.clone(), Secret::new(value)))
                .ok()
                .with_context(|| {
                    format!(
                        "--env {setting}: it is not set here. Export it, or write {setting}=VALUE"
                    )
                }),
        };
        let env = self
            .env
            .iter()
            .map(variable)
            .collect::<anyhow::Result<_>>()?;
        let launch = LaunchOverride {
            env,
            args: self.arg.iter().map(Secret::new).collect(),
        };
        let headers = self
            .header
            .iter()
            .map(|header| parse_header(header))
            .collect::<Result<_, _>>()?;
        Ok(Given { launch, headers })
    }
}

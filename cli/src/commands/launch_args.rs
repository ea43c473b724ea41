//! What the user says about starting or reaching the servers that a command names.

use anyhow::{Context as _, bail};
use jiff::Timestamp;
use toolsweep_model::{Capture, LaunchOverride, Secret, Target};
use toolsweep_probe::{Limits, parse_header, probe_command};

use super::Context;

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
    pub fn given(&self) -> anyhow::Result<LaunchOverride> {
        let variable = |setting: &String| match setting.split_once('=') {
            Some(("", _)) => bail!("an --env has no name: write NAME or NAME=VALUE"),
            Some((name, value)) => Ok((name.to_owned(), Secret::new(value))),
            None => {
                std::env::var(setting).map(|value| (setting.clone(), Secret::new(value))).ok().with_context(
                    || format!("--env {setting}: it is not set here. Export it, or write {setting}=VALUE"),
                )
            }
        };
        let env = self.env.iter().map(variable).collect::<anyhow::Result<_>>()?;
        Ok(LaunchOverride { env, args: self.arg.iter().map(Secret::new).collect() })
    }

    pub fn headers(&self) -> anyhow::Result<Vec<(String, Secret)>> {
        Ok(self.header.iter().map(|header| parse_header(header)).collect::<Result<_, _>>()?)
    }

    pub async fn capture(&self, target: &Target, context: &Context<'_>) -> anyhow::Result<Capture> {
        Ok(match target {
            Target::Package(package) => context.harness.capture_one(package, self.given()?).await?,
            Target::Endpoint(endpoint) => {
                context.harness.capture_endpoint(endpoint, &self.headers()?, false).await?
            }
        })
    }

    /// The user's own server, on the host.
    pub async fn capture_command(
        &self,
        command: &[String],
        context: &Context<'_>,
    ) -> anyhow::Result<Capture> {
        let (program, args) = command.split_first().context("name a command after `--`")?;
        let args = [args, &self.arg].concat();
        let given = LaunchOverride { args: args.iter().map(Secret::new).collect(), ..self.given()? };
        let limits = Limits { timeout: context.global.timeout(), ..Limits::default() };
        let mut reading = probe_command(program, &args, &given.env, &limits).await;
        reading.redact(&given.secrets());
        let label = toolsweep_model::redact(&command.join(" "), &given.secrets());
        Ok(Capture::new(label, Timestamp::now(), reading))
    }
}

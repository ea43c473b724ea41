//! Turns what the user names into captures.

mod live;
mod plan;
mod source;

use std::path::PathBuf;

use toolsweep_model::Capture;
use toolsweep_source::SourceTool;

use self::plan::{Plan, Scope};
use crate::commands::{Context, launch_args::LaunchArgs};

const HEADING: &str = "Targets";
pub const TOOL_FIELDS: [&str; 9] = [
    "name",
    "title",
    "description",
    "inputSchema",
    "outputSchema",
    "annotations",
    "icons",
    "execution",
    "_meta",
];

/// One server to check.
pub struct Subject {
    pub capture: Capture,
    /// Where it was read from: a saved list, a source file, or the config that names it.
    pub file: Option<PathBuf>,
    /// For a source file: where each of the offer's tools stands.
    pub source: Option<Vec<SourceTool>>,
}

#[derive(clap::Args)]
pub struct TargetArgs {
    #[command(flatten)]
    launch: LaunchArgs,
    /// Also take the servers in the configs of Claude, Cursor, VS Code and Codex, here and in your home folder
    #[arg(long, help_heading = HEADING)]
    configs: bool,
    /// Run the local commands that configs name, on this machine with no sandbox
    #[arg(long, help_heading = HEADING)]
    run_local: bool,
    /// The tool fields that saved lists kept, such as name,description. Any other is unknown, not absent
    #[arg(long, value_delimiter = ',', value_name = "FIELD,…", help_heading = HEADING,
        value_parser = TOOL_FIELDS)]
    fields: Vec<String>,
}

impl TargetArgs {
    /// At least one subject, in the order given. Nothing is started until every file has been read.
    pub async fn resolve(
        &self,
        targets: &[String],
        command: &[String],
        context: &Context<'_>,
    ) -> anyhow::Result<Vec<Subject>> {
        let scope = Scope::Everything { find_configs: self.configs };
        let mut plan = Plan::read(targets, command, scope).await?;
        if !self.fields.is_empty() {
            plan.limit_saved_lists_to(&self.fields);
        }
        live::run(plan, &self.launch, self.run_local, context).await
    }
}

/// As `resolve`, for a command that takes neither configs nor source.
pub async fn resolve_servers(
    targets: &[String],
    command: &[String],
    launch: &LaunchArgs,
    context: &Context<'_>,
) -> anyhow::Result<Vec<Capture>> {
    let plan = Plan::read(targets, command, Scope::ServersAndLists).await?;
    Ok(live::run(plan, launch, false, context).await?.into_iter().map(|subject| subject.capture).collect())
}

//! The flags that say what to check, beside the targets themselves.

use toolsweep_check::targets::{self, Plan, Scope, Subject};
use toolsweep_model::Capture;

use super::{Context, launch_args::LaunchArgs, off_thread};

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

#[derive(clap::Args)]
pub struct TargetArgs {
    #[command(flatten)]
    launch: LaunchArgs,
    /// Also take the servers in the configs of Claude, Cursor, VS Code and other clients, here and in
    /// your home folder
    #[arg(long, help_heading = HEADING)]
    configs: bool,
    /// Run the local commands that configs name, on this machine with no sandbox
    #[arg(long, help_heading = HEADING)]
    run_local: bool,
    /// The tool fields that saved lists kept, such as name,description. Any other is unknown, not
    /// absent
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
        let scope = Scope::Everything {
            find_configs: self.configs,
        };
        let mut plan = read_plan(targets, command, scope).await?;
        if !self.fields.is_empty() {
            plan.limit_saved_lists_to(&self.fields);
        }
        targets::capture(plan, &self.launch.given()?, self.run_local, context.harness).await
    }
}

/// As `resolve`, for a command that takes neither configs nor source.
pub async fn resolve_servers(
    targets: &[String],
    command: &[String],
    launch: &LaunchArgs,
    context: &Context<'_>,
) -> anyhow::Result<Vec<Capture>> {
    let plan = read_plan(targets, command, Scope::ServersAndLists).await?;
    Ok(
        targets::capture(plan, &launch.given()?, false, context.harness)
            .await?
            .into_iter()
            .map(|subject| subject.capture)
            .collect(),
    )
}

/// On a thread of its own, so that Ctrl-C is heard while stdin is silent.
async fn read_plan(targets: &[String], command: &[String], scope: Scope) -> anyhow::Result<Plan> {
    let (targets, command) = (targets.to_vec(), command.to_vec());
    off_thread(move || Plan::read(&targets, command, scope)).await
}

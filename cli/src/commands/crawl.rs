use serde_json::json;
use toolsweep_crawler::Source;
use toolsweep_datasets::DataFolder;

use super::{Context, analyze::update_tables};
use crate::{
    exit::Exit,
    output::{self, summary::SourceSummary},
};

#[derive(clap::Args)]
pub struct Args {
    /// official, docker, npm or pypi; with =URL or =FILE to read it from there
    #[arg(long = "source", required = true, value_name = "NAME[=URL|FILE]")]
    sources: Vec<Source>,
}

pub async fn run(args: Args, context: &Context<'_>) -> anyhow::Result<Exit> {
    require_files(&args.sources)?;
    let folder = DataFolder::create(context.global.data())?;
    let lock = folder.lock()?;

    let swept = toolsweep_sweep::crawl(context.harness, &folder, &lock, &args.sources).await?;
    update_tables(&folder, context).await?;
    let sources: Vec<_> = swept.crawls.iter().map(SourceSummary::from).collect();
    let json = json!({ "snapshot_id": swept.snapshot.id, "complete": swept.snapshot.complete, "sources": sources });
    output::print(context, &json, || {
        sources.iter().map(SourceSummary::line).collect()
    })?;
    Ok(Exit::Incomplete.when(!swept.snapshot.complete))
}

/// A mistyped path is bad input, not a source that broke off.
pub fn require_files(sources: &[Source]) -> anyhow::Result<()> {
    match sources
        .iter()
        .filter_map(Source::file)
        .find(|path| !path.exists())
    {
        Some(path) => anyhow::bail!(
            "there is no file {}: give --source NAME=FILE, or a whole http(s) address",
            path.display()
        ),
        None => Ok(()),
    }
}

use toolsweep_datasets::{Analyzed, DataFolder, Error, Tables, analyze, refresh};

use super::{
    Context,
    advisory_args::{self, AdvisoryArgs},
    judge_args::{JudgeArgs, judge_snapshots},
    off_thread,
};
use crate::{
    exit::Exit,
    output::{self, count},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    advisories: AdvisoryArgs,
    #[command(flatten)]
    judge: JudgeArgs,
}

pub async fn run(args: Args, context: &Context<'_>) -> anyhow::Result<Exit> {
    let judge = args.judge.judge()?;
    let folder = DataFolder::open(context.global.data())?;
    advisory_args::store(args.advisories.read(context).await?, &folder).await?;

    let mut ratings = folder.ratings()?;
    let judged = judge_snapshots(
        judge.as_ref(),
        &folder,
        &folder.snapshots()?,
        &mut ratings,
        context,
    )
    .await?;
    let analyzed = update_tables(&folder, context).await?;
    let (snapshots, offers) = (
        count(analyzed.snapshots, "snapshot"),
        count(analyzed.new_offers, "new tool list"),
    );
    output::print(context, &analyzed, || {
        vec![format!("The tables hold {snapshots}; checked {offers}")]
    })?;
    Ok(Exit::Incomplete
        .when(!analyzed.damage.is_empty())
        .max(judged))
}

pub async fn update_tables(folder: &DataFolder, context: &Context<'_>) -> anyhow::Result<Analyzed> {
    let folder = folder.clone();
    let analyzed = off_thread(move || Ok(analyze(&folder)?)).await?;
    analyzed
        .damage
        .iter()
        .for_each(|damage| context.reporter.line(&format!("warning: {damage}")));
    Ok(analyzed)
}

/// For a command that only reads: where it cannot update the tables, it warns and uses them as they
/// are.
pub async fn read_tables(folder: &DataFolder, context: &Context<'_>) -> anyhow::Result<Tables> {
    let source = folder.clone();
    let warnings = match off_thread(move || Ok(refresh(&source))).await? {
        Ok(()) => folder.damage(),
        Err(Error::Locked(_)) => {
            vec!["another command is updating the tables; its results are not shown".into()]
        }
        Err(error) => vec![format!("the tables were not updated: {error}")],
    };
    warnings
        .iter()
        .for_each(|warning| context.reporter.line(&format!("warning: {warning}")));
    Ok(folder.tables()?)
}

use toolsweep_analysis::judge::Ratings;
use toolsweep_datasets::{Analyzed, DataFolder, Error, WriteLock, analyze};

use super::{
    Context,
    judge_args::{JudgeArgs, judge_snapshots},
    off_thread,
};
use crate::{
    exit::Exit,
    output::{self, count},
};

pub async fn run(args: JudgeArgs, context: &Context<'_>) -> anyhow::Result<Exit> {
    let judge = args.judge()?;
    let folder = DataFolder::open(context.global.data())?;
    let lock = folder.lock()?;
    let mut ratings = folder.ratings()?;
    let judged =
        judge_snapshots(judge.as_ref(), &folder, &folder.snapshots()?, &mut ratings, context).await?;
    let analyzed = update_tables(&folder, &lock, ratings, context).await?;
    let (snapshots, offers) =
        (count(analyzed.snapshots, "snapshot"), count(analyzed.new_offers, "new tool list"));
    output::print(context, &analyzed, || vec![format!("The tables hold {snapshots}; checked {offers}")])?;
    Ok(Exit::Incomplete.when(!analyzed.damage.is_empty()).max(judged))
}

pub async fn update_tables(
    folder: &DataFolder,
    lock: &WriteLock,
    ratings: Ratings,
    context: &Context<'_>,
) -> anyhow::Result<Analyzed> {
    let (folder, lock) = (folder.clone(), lock.clone());
    let analyzed = off_thread(move || Ok(analyze(&folder, &lock, &ratings)?)).await?;
    analyzed.damage.iter().for_each(|damage| context.reporter.line(&format!("warning: {damage}")));
    Ok(analyzed)
}

/// For a command that only reads: where it cannot write, it warns and uses the tables as they are.
pub async fn try_update_tables(
    folder: &DataFolder,
    context: &Context<'_>,
) -> anyhow::Result<Option<WriteLock>> {
    let warning = match folder.lock() {
        Ok(lock) => {
            update_tables(folder, &lock, folder.ratings()?, context).await?;
            return Ok(Some(lock));
        }
        Err(Error::Locked(_)) => "another command is writing; its captures are not shown".to_owned(),
        Err(error) => format!("the tables were not updated: {error}"),
    };
    context.reporter.line(&format!("warning: {warning}"));
    Ok(None)
}

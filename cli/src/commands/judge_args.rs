//! The judge's flags, which `check`, `sweep` and `analyze` share.

use std::time::Duration;

use clap::{builder::NonEmptyStringValueParser, value_parser};
use toolsweep_analysis::{
    chat::Options,
    judge::{Judge, Ratings, Tally},
};
use toolsweep_datasets::{DataFolder, Snapshot};
use toolsweep_model::{Offer, Secret};

use super::Context;
use crate::{exit::Exit, output::count};

const JUDGE: &str = "Judge";

#[derive(clap::Args)]
pub struct JudgeArgs {
    /// Have a model at this OpenAI-compatible address read the text; its key is TOOLSWEEP_JUDGE_KEY
    #[arg(long, value_name = "URL", requires = "judge_model", help_heading = JUDGE)]
    judge: Option<String>,
    /// The model to ask for
    #[arg(long, value_name = "NAME", requires = "judge", value_parser = NonEmptyStringValueParser::new(), help_heading = JUDGE)]
    judge_model: Option<String>,
    /// The most requests to send, retries included
    #[arg(long, default_value_t = 1000, value_name = "REQUESTS", requires = "judge", help_heading = JUDGE)]
    judge_budget: usize,
    /// Requests to send at once
    #[arg(long, default_value_t = 4, value_name = "N", requires = "judge", value_parser = value_parser!(u8).range(1..), help_heading = JUDGE)]
    judge_jobs: u8,
    /// How long the judge has for one reply
    #[arg(long, default_value_t = 120, value_name = "SECONDS", requires = "judge", value_parser = value_parser!(u16).range(1..), help_heading = JUDGE)]
    judge_timeout: u16,
}

impl JudgeArgs {
    pub fn is_on(&self) -> bool {
        self.judge.is_some()
    }

    /// `None` where the judge is off.
    pub fn judge(&self) -> anyhow::Result<Option<Judge>> {
        let Some((url, model)) = self.judge.clone().zip(self.judge_model.clone()) else {
            return Ok(None);
        };
        Ok(Some(Judge::new(Options {
            url,
            model,
            flag: "judge",
            key: endpoint_key("judge"),
            budget: self.judge_budget,
            concurrency: self.judge_jobs.into(),
            timeout: Duration::from_secs(self.judge_timeout.into()),
        })?))
    }
}

pub fn endpoint_key(flag: &str) -> Option<Secret> {
    let key = std::env::var_os(Options::key_variable(flag))?;
    Some(key.to_string_lossy().trim())
        .filter(|key| !key.is_empty())
        .map(Secret::new)
}

pub async fn consult(
    judge: &Judge,
    offers: impl Iterator<Item = impl std::borrow::Borrow<Offer>>,
    ratings: &mut Ratings,
    context: &Context<'_>,
) -> anyhow::Result<Tally> {
    let say = |line: String| context.reporter.line(&line);
    say(format!("asking the judge, {}", judge.model()));
    let tally = judge.read(offers, ratings).await?;
    let (judged, requests) = (
        count(tally.judged, "unit"),
        count(tally.requests, "request"),
    );
    say(format!(
        "judged {judged} in {requests}, and reused {}",
        count(tally.reused, "verdict")
    ));
    if let Some(reason) = &tally.reason {
        say(format!(
            "warning: {} not yet verified by the judge: {reason}",
            count(tally.failed, "unit")
        ));
    }
    if tally.too_long > 0 {
        say(format!(
            "warning: {} too long for the judge, so not verified",
            count(tally.too_long, "unit")
        ));
    }
    if tally.declined > 0 {
        say(format!(
            "warning: the judge declined to read {}, so not verified",
            count(tally.declined, "unit")
        ));
    }
    Ok(tally)
}

/// A unit that is too long is its server's own failure, which is just a row.
pub async fn judge_snapshots(
    judge: Option<&Judge>,
    folder: &DataFolder,
    snapshots: &[Snapshot],
    ratings: &mut Ratings,
    context: &Context<'_>,
) -> anyhow::Result<Exit> {
    let Some(judge) = judge else {
        return Ok(Exit::Clean);
    };
    let tally = consult(
        judge,
        toolsweep_datasets::offers_of(folder, snapshots),
        ratings,
        context,
    )
    .await?;
    ratings.choose_model(judge.model())?;
    Ok(Exit::Incomplete.when(tally.failed > 0))
}

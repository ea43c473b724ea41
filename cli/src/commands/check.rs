use std::{
    io::{IsTerminal, stdout},
    mem::ManuallyDrop,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, ensure};
use toolsweep_analysis::{
    Profile, Selection,
    judge::{Judge, Ratings},
    outcome::Report,
};
use toolsweep_check::{
    FailOn, Policy, Settings,
    pins::{self, Pins},
    targets::Subject,
};
use toolsweep_datasets::{DataFolder, read_disputes};
use toolsweep_model::{
    Severity,
    text::{count, printable},
};
use toolsweep_report::{self as report, Detail};

use super::{
    Context,
    judge_args::{JudgeArgs, consult},
    off_thread,
    target_args::TargetArgs,
};
use crate::{args::Format, exit::Exit, output};

#[derive(clap::Args)]
pub struct Args {
    /// A package, an https:// address, a saved tool list (- for stdin), a client's config, source
    /// or a folder
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Another tool's rules and exit policy: agentcheck, hintgap, manifest or tool-safety
    #[arg(long, value_name = "NAME")]
    profile: Option<Profile>,
    /// Run only these rules or categories, beside those of the profile
    #[arg(long, value_name = "RULE,…", value_delimiter = ',')]
    select: Vec<String>,
    /// Leave out these rules or categories, beside those in toolsweep.toml
    #[arg(long, value_name = "RULE,…", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Exit 1 at this severity or above: info, low, medium, high, critical or none [default: high,
    /// or the profile's]
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<FailOn>,
    /// Exit 1 if a server scores less
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=100))]
    min_score: Option<u8>,
    /// Fail on whatever differs from this pin file
    #[arg(long, value_name = "FILE")]
    pin: Option<PathBuf>,
    /// Record what the servers offer now in this pin file
    #[arg(long, value_name = "FILE")]
    write_pin: Option<PathBuf>,
    /// The file of suppressions and ignored rules [default: toolsweep.toml, if it is there]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Also write the results to this file, as SARIF
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Also write the results to this file, as Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Print a brief for a coding agent instead of the findings
    #[arg(long)]
    fix_prompt: bool,
    /// Show every finding, the scores, and what each tool claims of itself
    #[arg(long, short)]
    verbose: bool,
    /// Corrections of the judge, beside those in the data folder
    #[arg(long, value_name = "FILE", requires = "judge", help_heading = "Judge")]
    disputes: Option<PathBuf>,
    #[command(flatten)]
    advisories: super::advisory_args::AdvisoryArgs,
    #[command(flatten)]
    judge: JudgeArgs,
    #[command(flatten)]
    inputs: TargetArgs,
    /// Your own server, run on this machine with no sandbox
    #[arg(last = true)]
    command: Vec<String>,
}

pub async fn run(args: Args, context: &Context<'_>) -> anyhow::Result<Exit> {
    let format = context.global.format;
    ensure!(
        !args.fix_prompt || format == Format::Text,
        "--fix-prompt prints text: leave --format out"
    );
    // First, so that a slip in a flag or a file starts no server.
    let judge = args.judge.judge()?;
    let mut policy = args.policy()?;
    policy.advisories = args.advisories.read(context).await?;
    policy.ratings = judge
        .as_ref()
        .map(|judge| args.ratings(judge, context))
        .transpose()?;
    let subjects = args
        .inputs
        .resolve(&args.targets, &args.command, context)
        .await?;
    ensure!(
        !subjects.is_empty(),
        "there is nothing to check: name a target, or a command after --"
    );
    let mut judged = Exit::Clean;
    if let Some((judge, ratings)) = judge.as_ref().zip(policy.ratings.as_mut()) {
        let offers = subjects
            .iter()
            .filter_map(|subject| subject.capture.reading.offer.as_ref());
        let tally = consult(judge, offers, ratings, context).await?;
        judged = Exit::Incomplete.when(tally.failed + tally.too_long + tally.declined > 0);
    }
    context.reporter.finish();
    Ok(
        off_thread(move || args.conclude(&policy, &subjects, format))
            .await?
            .max(judged),
    )
}

impl Args {
    fn policy(&self) -> anyhow::Result<Policy> {
        let usual = self.profile.map_or(Severity::High, Profile::fail_on);
        let Settings {
            mut ignore,
            suppressions,
        } = Settings::read(self.config.as_deref())?;
        // What is asked for by name now counts for more than the file.
        ignore.retain(|name| !self.select.contains(name) && !self.ignore.contains(name));
        ignore.extend(self.ignore.iter().cloned());
        let selection = Selection::new(self.profile, &self.select)?.without(&ignore)?;
        ensure!(
            !selection.rules().is_empty(),
            "every selected rule is ignored, so nothing would be checked"
        );
        Ok(Policy {
            selection,
            ignored: ignore,
            suppressions,
            pins: self.pin.as_deref().map(Pins::read).transpose()?,
            fail_on: self.fail_on.unwrap_or(FailOn(Some(usual))),
            min_score: self.min_score,
            ratings: None,
            advisories: Default::default(),
        })
    }

    fn detail(&self) -> Detail {
        Detail {
            verbose: self.verbose,
            lint: self.profile.is_some() || !self.select.is_empty(),
            scores: self.verbose
                || self.profile.is_some()
                || self.min_score.is_some()
                || self.judge.is_on(),
        }
    }

    fn ratings(&self, judge: &Judge, context: &Context) -> anyhow::Result<Ratings> {
        let mut ratings = match context.global.optional_data() {
            Some(path) => DataFolder::create(path)?.ratings()?,
            None => Ratings::default(),
        };
        ratings.use_model(judge.model());
        if let Some(file) = &self.disputes {
            read_disputes(file, &mut ratings)?;
        }
        Ok(ratings)
    }

    fn conclude(
        &self,
        policy: &Policy,
        subjects: &[Subject],
        format: Format,
    ) -> anyhow::Result<Exit> {
        // The process is about to end, which frees a large report much faster than dropping it.
        let report = ManuallyDrop::new(policy.apply(subjects)?);
        let lacks_score = report
            .servers
            .iter()
            .any(|server| server.scores.score.is_none());
        let exit = (report
            .servers
            .iter()
            .map(|server| Exit::of_reading(&server.capture.reading)))
        .fold(Exit::Findings.when(!report.failures.is_empty()), Exit::max)
        .max(Exit::Incomplete.when(report.unread_servers() > 0))
        .max(Exit::Incomplete.when(policy.min_score.is_some() && lacks_score));
        self.print(&report, format)?;
        save(self.sarif.as_deref(), |out| report::sarif(out, &report))?;
        save(self.markdown.as_deref(), |out| {
            report::markdown(out, &report, self.detail())
        })?;
        let differs = || (report.entries()).any(|entry| entry.finding.rule == pins::RULE_ID);
        if let Some(path) = &self.pin
            && exit == Exit::Clean
            && !differs()
        {
            let (servers, path) = (count(report.servers.len(), "server"), path.display());
            eprintln!("{}", printable(&format!("{servers} unchanged from {path}")));
        }
        let Some(path) = &self.write_pin else {
            return Ok(exit);
        };
        let written = pins::write(path, subjects)?;
        written
            .notes
            .iter()
            .for_each(|note| eprintln!("{}", printable(note)));
        Ok(exit.max(Exit::Incomplete.when(!written.is_complete)))
    }

    fn print(&self, report: &Report, format: Format) -> std::io::Result<()> {
        let colour = stdout().is_terminal()
            && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
            && std::env::var_os("TERM").is_none_or(|terminal| terminal != "dumb");
        output::to_stdout(|out| match format {
            Format::Text if self.fix_prompt => report::fix_prompt(out, report),
            Format::Text | Format::Osv => report::text(out, report, self.detail(), colour),
            Format::Json => report::json(out, report),
            Format::Sarif => report::sarif(out, report),
            Format::Markdown => report::markdown(out, report, self.detail()),
        })
    }
}

fn save(
    path: Option<&Path>,
    write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>,
) -> anyhow::Result<()> {
    let Some(path) = path else { return Ok(()) };
    let mut bytes = Vec::new();
    write(&mut bytes)?;
    std::fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

use std::path::PathBuf;

use toolsweep_datasets::DataFolder;
use toolsweep_report::site::{Benchmark, Options};

use super::{Context, analyze::read_tables, off_thread, only::Only};
use crate::{
    exit::Exit,
    output::{self, count},
};

#[derive(clap::Args)]
pub struct Args {
    /// Where the site goes: a new or empty folder, or an earlier report
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Where a server's author can dispute a finding, such as an address
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    contact: Option<String>,
    /// Whom CITATION.cff names; may be repeated
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    creator: Vec<String>,
    /// The JSON of `corpus score`, shown as a table. May be repeated
    #[arg(long, value_name = "FILE")]
    benchmark: Vec<PathBuf>,
    /// Also show path-escape and command-injection, which their authors should hear of first
    #[arg(long)]
    show_flaws: bool,
    #[command(flatten)]
    only: Only,
}

pub async fn run(args: Args, context: &Context<'_>) -> anyhow::Result<Exit> {
    let benchmarks = args
        .benchmark
        .iter()
        .map(|path| Benchmark::read(path))
        .collect::<Result<_, _>>()?;
    let options = Options {
        contact: args.contact,
        benchmarks,
        creators: args.creator,
        show_flaws: args.show_flaws,
        only: args.only.servers()?,
    };
    let folder = DataFolder::open(context.global.data())?;
    let tables = read_tables(&folder, context).await?;
    let (known_damage, index) = (folder.damage(), args.out.join("index.html"));

    let written =
        off_thread(move || toolsweep_report::site::write(&tables, &args.out, &options)).await?;
    for damage in folder
        .damage()
        .iter()
        .filter(|damage| !known_damage.contains(damage))
    {
        context.reporter.line(&format!("warning: {damage}"));
    }
    output::print(context, &written, || {
        let counts = [
            (written.servers, "server"),
            (written.figures, "figure"),
            (written.alerts, "alert"),
        ];
        vec![format!(
            "{}: {}",
            index.display(),
            counts.map(|(number, noun)| count(number, noun)).join(", ")
        )]
    })?;
    Ok(Exit::Incomplete.when(!folder.damage().is_empty()))
}

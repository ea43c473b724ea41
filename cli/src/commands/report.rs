use std::path::PathBuf;

use toolsweep_datasets::{DataFolder, Error};
use toolsweep_judge::Verdicts;
use toolsweep_site::{Benchmark, Options};

use super::{Context, analyze::update_tables, off_thread};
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
    /// The JSON of `corpus score`, shown as a table. May be repeated
    #[arg(long, value_name = "FILE")]
    benchmark: Vec<PathBuf>,
}

pub async fn run(args: Args, context: &Context<'_>) -> anyhow::Result<Exit> {
    let benchmarks = args.benchmark.iter().map(|path| Benchmark::read(path)).collect::<Result<_, _>>()?;
    let options = Options { contact: args.contact, benchmarks };
    let folder = DataFolder::open(context.global.data())?;
    // Held to the end, so that all pages show the same tables.
    let lock = folder.lock();
    match &lock {
        Ok(lock) => _ = update_tables(&folder, lock, Verdicts::open(folder.path())?, context).await?,
        Err(Error::Locked(_)) => {
            context.reporter.line("warning: another command is writing; its captures are not shown")
        }
        Err(error) => context.reporter.line(&format!("warning: the tables were not updated: {error}")),
    }
    let (known_damage, index) = (folder.damage(), args.out.join("index.html"));
    let source = folder.clone();
    let written = off_thread(move || toolsweep_site::write(&source, &args.out, &options)).await?;
    for damage in folder.damage().iter().filter(|damage| !known_damage.contains(damage)) {
        context.reporter.line(&format!("warning: {damage}"));
    }
    output::print(context, &written, || {
        let counts = [(written.servers, "server"), (written.figures, "figure"), (written.alerts, "alert")];
        vec![format!("{}: {}", index.display(), counts.map(|(number, noun)| count(number, noun)).join(", "))]
    })?;
    Ok(Exit::Incomplete.when(!folder.damage().is_empty()))
}

//! Shell completions and man pages, made from the command line's own definition.

use std::{fs, io::Write, path::PathBuf};

use anyhow::Context as _;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::{args::Cli, exit::Exit, output};

#[derive(clap::Args)]
pub struct Completions {
    shell: Shell,
}

#[derive(clap::Args)]
pub struct Man {
    /// Write a page for each command into this folder, such as ~/.local/share/man/man1
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn completions(Completions { shell }: Completions) -> anyhow::Result<Exit> {
    // Into memory, because clap_complete panics when a pipe closes.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "toolsweep", &mut script);
    output::to_stdout(|out| out.write_all(&script))?;
    Ok(Exit::Clean)
}

pub fn man(Man { out }: Man) -> anyhow::Result<Exit> {
    match out {
        Some(folder) => fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
            .with_context(|| {
                format!("cannot write to {}: choose another --out", folder.display())
            })?,
        None => output::to_stdout(|out| clap_mangen::Man::new(Cli::command()).render(out))?,
    }
    Ok(Exit::Clean)
}

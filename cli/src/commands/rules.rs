use anyhow::Context as _;
use toolsweep_report::{rules_json, rules_markdown, rules_text};

use super::Context;
use crate::{args::Format, exit::Exit, output};

#[derive(clap::Args)]
pub struct Args {
    /// The rule to explain [default: list all]
    id: Option<String>,
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Exit> {
    let find = |id: String| {
        toolsweep_analysis::rule(&id)
            .with_context(|| format!("`{id}` is not a rule: `toolsweep rules` lists them"))
    };
    let only = args.id.map(find).transpose()?;
    output::to_stdout(|out| match context.global.format {
        Format::Json => rules_json(out, only),
        Format::Markdown => rules_markdown(out, only),
        _ => rules_text(out, only),
    })?;
    Ok(Exit::Clean)
}

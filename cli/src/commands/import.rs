use std::{collections::BTreeSet, path::PathBuf};

use anyhow::{Context as _, bail};
use clap::builder::NonEmptyStringValueParser;
use jiff::Timestamp;
use toolsweep_check::inputs::{Input, parse_time};
use toolsweep_datasets::{DataFolder, ForeignList, Import, Terms, withdraw_imports};

use super::{Context, analyze::update_tables, off_thread, target_args::TOOL_FIELDS};
use crate::{
    exit::Exit,
    output::{self, count},
};

#[derive(clap::Args)]
pub struct Args {
    /// Saved tool lists; - is stdin
    #[arg(value_name = "FILE", required_unless_present = "withdraw")]
    files: Vec<PathBuf>,
    /// The target of a file's only list, and of lists that name none [default: the file's name]
    #[arg(long = "as", value_name = "TARGET", value_parser = NonEmptyStringValueParser::new())]
    target: Option<String>,
    /// When the lists were captured. A line's own `at` wins [default: now]
    #[arg(long, value_name = "DATE", value_parser = date)]
    at: Option<Timestamp>,
    /// The tool fields that the collector kept, such as name,description. Any other is unknown, not
    /// absent
    #[arg(long, value_delimiter = ',', value_name = "FIELD,…", value_parser = TOOL_FIELDS)]
    fields: Vec<String>,
    /// The licence of the lists, by which `corpus build --license` selects them
    #[arg(long, value_name = "SPDX", value_parser = NonEmptyStringValueParser::new())]
    license: Option<String>,
    /// Who collected them. A corpus names this beside each tool
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    credit: Option<String>,
    /// Take back the import that made these snapshots
    #[arg(long, value_name = "ID", num_args = 1.., conflicts_with_all = ["files", "target", "at", "fields", "license", "credit"])]
    withdraw: Vec<String>,
}

fn date(text: &str) -> Result<Timestamp, &'static str> {
    parse_time(text).ok_or("write 2026-01-31 or 2026-01-31T12:00:00Z")
}

pub async fn run(args: Args, context: &Context<'_>) -> anyhow::Result<Exit> {
    if !args.withdraw.is_empty() {
        return withdraw(args.withdraw.into_iter().collect(), context).await;
    }
    let data = context.global.data().to_owned();
    let (folder, imported) = off_thread(move || {
        let import = Import::new(args.read()?)?;
        let folder = DataFolder::create(data)?;
        let terms = Terms {
            license: args.license,
            credit: args.credit,
        };
        let imported = import.store(&folder, &folder.lock()?, &terms)?;
        Ok((folder, imported))
    })
    .await?;
    let analyzed = update_tables(&folder, context).await?;
    output::print(context, &imported, || {
        let (lists, snapshots) = (
            count(imported.imported, "list"),
            count(imported.snapshots.len(), "snapshot"),
        );
        let total = format!(
            "Imported {lists} as {snapshots}; {} already there",
            imported.already_imported
        );
        let ids = imported.snapshots.iter().map(|id| format!("  {id}"));
        [total].into_iter().chain(ids).collect()
    })?;
    Ok(Exit::Incomplete.when(!analyzed.damage.is_empty()))
}

async fn withdraw(ids: BTreeSet<String>, context: &Context<'_>) -> anyhow::Result<Exit> {
    let folder = DataFolder::open(context.global.data())?;
    withdraw_imports(&folder, &ids)?;
    let analyzed = update_tables(&folder, context).await?;
    output::print(context, &serde_json::json!({"withdrawn": ids}), || {
        vec![format!("Withdrew {}", count(ids.len(), "snapshot"))]
    })?;
    Ok(Exit::Incomplete.when(!analyzed.damage.is_empty()))
}

impl Args {
    fn read(&self) -> anyhow::Result<Vec<ForeignList>> {
        let (now, mut all) = (Timestamp::now(), Vec::new());
        for file in &self.files {
            let path = file.display();
            let input = toolsweep_check::inputs::read(file)
                .with_context(|| format!("cannot read {path}"))?;
            let Input::Lists(lists) = input else {
                bail!("{path} is a client's config, and holds no tool list: use `toolsweep check`")
            };
            let is_single = lists.len() == 1;
            for (index, mut list) in lists.into_iter().enumerate() {
                if self.target.is_some() && (is_single || list.target.is_none()) {
                    list.target.clone_from(&self.target);
                }
                if let Some(offer) = list
                    .reading
                    .offer
                    .as_mut()
                    .filter(|_| !self.fields.is_empty())
                {
                    let kept = TOOL_FIELDS.map(String::from).into_iter();
                    offer.known_fields =
                        Some(kept.filter(|field| self.fields.contains(field)).collect());
                }
                let label = if is_single {
                    path.to_string()
                } else {
                    format!("{path}#{}", index + 1)
                };
                all.push(ForeignList {
                    origin: format!("{path}:{}", list.line),
                    is_dated: list.at.or(self.at).is_some(),
                    is_named: list.target.is_some(),
                    capture: list.into_capture(&label, self.at.unwrap_or(now)),
                });
            }
        }
        Ok(all)
    }
}

//! `--advisories`, for `sweep`, `analyze` and `check`.

use toolsweep_datasets::DataFolder;
use toolsweep_model::Advisories;

use super::{Context, off_thread};
use crate::output::count;

#[derive(clap::Args)]
pub struct AdvisoryArgs {
    /// OSV records: a folder of JSON files, or an export's zip. May be repeated
    #[arg(long, value_name = "PATH|URL")]
    advisories: Vec<String>,
}

impl AdvisoryArgs {
    pub async fn read(&self, context: &Context<'_>) -> anyhow::Result<Advisories> {
        let mut all = Advisories::new();
        for place in &self.advisories {
            let found = context
                .harness
                .crawler(None)
                .await?
                .0
                .advisories(place)
                .await?;
            let usable = found
                .values()
                .filter(|advisory| !advisory.affected.is_empty())
                .count();
            context.reporter.line(&format!(
                "read {}, {usable} of them on npm or PyPI",
                count(found.len(), "OSV record")
            ));
            all.extend(found);
        }
        Ok(all)
    }
}

pub async fn store(advisories: Advisories, folder: &DataFolder) -> anyhow::Result<()> {
    let folder = folder.clone();
    match advisories.is_empty() {
        true => Ok(()),
        false => off_thread(move || Ok(folder.add_advisories(advisories)?)).await,
    }
}

//! `--only`: the servers that a team uses.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, bail, ensure};
use toolsweep_check::inputs::{self, Input, Origin, Server};
use toolsweep_crawler::parse_target_names;
use toolsweep_model::{Target, TargetId, text_file};

const MAX_MIB: u64 = 64;

#[derive(clap::Args)]
pub struct Only {
    /// Leave out all servers but those in this targets file or client's config
    #[arg(long, value_name = "FILE")]
    only: Option<PathBuf>,
}

impl Only {
    /// `None` where all servers count. A version is ignored: a team also wants to hear of the next
    /// one.
    pub fn servers(&self) -> anyhow::Result<Option<BTreeSet<String>>> {
        let Some(path) = &self.only else {
            return Ok(None);
        };
        let targets =
            read(path).with_context(|| format!("cannot use --only {}", path.display()))?;
        Ok(Some(
            targets
                .iter()
                .map(|target| TargetId::from(target).server().to_owned())
                .collect(),
        ))
    }

    /// Tells one team's sweep from another's.
    pub fn file(&self) -> Option<&Path> {
        self.only.as_deref()
    }
}

fn read(path: &Path) -> anyhow::Result<Vec<Target>> {
    let text = text_file::read_text(path, MAX_MIB)?;
    let targets = match (
        parse_target_names(&text),
        inputs::parse_from(
            &text,
            Origin {
                path,
                is_discovered: false,
            },
        ),
    ) {
        (Ok(targets), _) => targets,
        (_, Ok(Input::Config(entries))) => {
            let used = entries.into_iter().filter(|entry| !entry.disabled);
            let targets = used
                .flat_map(|entry| [Some(entry.server), entry.relays_to])
                .flatten()
                .filter_map(|server| match server {
                    Server::Package { package, .. } => Some(Target::Package(package)),
                    Server::Endpoint { endpoint, .. } => Some(Target::Endpoint(endpoint)),
                    Server::Local(_) | Server::Unusable(_) => None,
                });
            targets.collect()
        }
        (Err(as_targets), Err(as_config)) => {
            bail!("as a targets file, {as_targets}; as a client's config, {as_config}")
        }
        (Err(_), Ok(Input::Lists(_))) => {
            bail!("it is a saved tool list: give a targets file or a client's config")
        }
    };
    // Otherwise every alert would be left out, and that would read as good news.
    ensure!(
        !targets.is_empty(),
        "it names no package and no hosted server"
    );
    Ok(targets)
}

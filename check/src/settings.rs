//! A project's toolsweep.toml.

use std::path::Path;

use anyhow::{Context, anyhow};
use serde::Deserialize;
use toolsweep_analysis::Selection;
use toolsweep_model::text_file::read_text;

use crate::{Suppressions, suppressions::Suppression};

const DEFAULT_FILE: &str = "toolsweep.toml";
const MAX_MIB: u64 = 16;

#[derive(Default)]
pub struct Settings {
    /// Rules and categories.
    pub ignore: Vec<String>,
    pub suppressions: Suppressions,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    ignore: Vec<String>,
    suppress: Vec<Suppression>,
}

impl Settings {
    /// Only the default file may be missing.
    pub fn read(named: Option<&Path>) -> anyhow::Result<Self> {
        let path = named.unwrap_or(Path::new(DEFAULT_FILE));
        if named.is_none() && !path.exists() {
            return Ok(Self::default());
        }
        let parsed = read_text(path, MAX_MIB)
            .map_err(Into::into)
            .and_then(|text| Self::parse(&text));
        parsed.with_context(|| format!("cannot use {}", path.display()))
    }

    fn parse(text: &str) -> anyhow::Result<Self> {
        let Written { ignore, suppress } = toml::from_str(text).map_err(|error| {
            let before = error
                .span()
                .and_then(|span| text.get(..span.start))
                .unwrap_or_default();
            anyhow!(
                "line {}: {}",
                before.matches('\n').count() + 1,
                error.message()
            )
        })?;
        Selection::new(None, &ignore).context("ignore")?;
        Ok(Self {
            ignore,
            suppressions: Suppressions::new(suppress)?,
        })
    }
}

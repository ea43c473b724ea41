//! What the tables hold, and the step that shows it to readers.

use std::{collections::BTreeSet, fmt::Write, fs, io, path::PathBuf};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use toolsweep_model::sha256_hex;

use super::{part::Part, rows::TABLES};
use crate::{
    DataFolder, Result, WriteLock,
    error::At,
    store::{
        folder::names_in,
        packed::{checksummed, unpacked},
    },
};

/// Raise it when a stored column changes its meaning. A change of names or types is noticed without
/// it.
const LAYOUT: u32 = 2;
const VIEWS: &str = include_str!("views.sql");

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Catalog {
    pub layout: String,
    pub rules_version: u32,
    /// In the order of writing.
    pub parts: Vec<Part>,
    /// The snapshots whose captures, and those whose listings, are in the tables.
    pub captured: BTreeSet<String>,
    pub listed: BTreeSet<String>,
    /// What the captures name and the tables lack. After an update: what could not be read.
    pub wanted_offers: BTreeSet<String>,
    pub wanted_dependencies: BTreeSet<String>,
    /// The pairs of offers in `changes`, those with no change included.
    pub compared: BTreeSet<(String, String)>,
    /// Offers that are in the tables, and that could not be read when a comparison needed them; and
    /// the behaviour that could not be read.
    #[serde(default)]
    pub damaged_offers: BTreeSet<String>,
    /// A digest of the judge's ratings and of the decisions that the tables show.
    #[serde(default)]
    pub inputs: String,
    /// What the analysis wants back at its next run. It is most of the file, in which it follows
    /// the rest as a frame of its own, and it is unpacked only while it is parsed.
    #[serde(skip)]
    memo: Vec<u8>,
    #[serde(default)]
    memo_hash: String,
}

fn layout() -> String {
    let columns = TABLES.iter().flat_map(|(table, columns)| {
        columns()
            .into_iter()
            .map(move |(name, array)| format!("{table}.{name} {}", array.data_type()))
    });
    format!(
        "{LAYOUT}-{}",
        &sha256_hex(columns.collect::<String>())[..16]
    )
}

impl Catalog {
    pub fn parts_of(&self, table: &str) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(move |part| part.table == table)
    }

    pub fn memo<T: DeserializeOwned>(&self) -> Option<T> {
        unpacked(&self.memo)
    }

    pub fn take_memo<T: DeserializeOwned>(&mut self) -> Option<T> {
        unpacked(&std::mem::take(&mut self.memo))
    }

    pub fn set_memo(&mut self, memo: &impl Serialize) -> io::Result<()> {
        self.memo = checksummed(memo)?;
        self.memo_hash = sha256_hex(&self.memo);
        Ok(())
    }

    pub fn new(rules_version: u32) -> Self {
        Self {
            layout: layout(),
            rules_version,
            ..Self::default()
        }
    }

    fn views(&self) -> String {
        let mut stored = String::new();
        for (table, _) in TABLES {
            let files: Vec<_> = self
                .parts_of(table)
                .map(|part| format!("  '{}'", part.relative_path()))
                .collect();
            let files = files.join(",\n");
            let _ = writeln!(
                stored,
                "CREATE OR REPLACE VIEW stored.{table} AS FROM read_parquet([\n{files}]);"
            );
        }
        let release_rules = toolsweep_analysis::rules()
            .iter()
            .filter(|rule| rule.compares_releases());
        let release_rules: Vec<_> = release_rules
            .map(|rule| format!("('{}', '{}')", rule.id, rule.category))
            .collect();
        VIEWS
            .replace("{rules_version}", &self.rules_version.to_string())
            .replace("{release_rules}", &release_rules.join(", "))
            .replace("{stored}", &stored)
    }
}

impl DataFolder {
    fn catalog_path(&self) -> PathBuf {
        self.path().join("index/tables.json.zst")
    }

    /// `None` where it is missing, damaged, or of another layout.
    pub(crate) fn catalog(&self) -> Option<Catalog> {
        self.catalog_of_any_layout().filter(|catalog| {
            catalog.layout == layout() && catalog.memo_hash == sha256_hex(&catalog.memo)
        })
    }

    pub(crate) fn catalog_of_any_layout(&self) -> Option<Catalog> {
        let mut bytes = fs::read(self.catalog_path()).ok()?;
        let first_frame = zstd::zstd_safe::find_frame_compressed_size(&bytes).ok()?;
        let catalog = unpacked(bytes.drain(..first_frame).as_slice())?;
        Some(Catalog {
            memo: bytes,
            ..catalog
        })
    }

    /// Whether an update would change nothing, and would find no damage.
    pub(crate) fn tables_are_current(&self, rules_version: u32, inputs: &str) -> Result<bool> {
        let Some(mut catalog) = self.catalog() else {
            return Ok(false);
        };
        let ids = BTreeSet::from_iter(self.snapshot_ids()?);
        let has_damage = [
            &catalog.wanted_offers,
            &catalog.damaged_offers,
            &catalog.wanted_dependencies,
        ]
        .iter()
        .any(|lost| !lost.is_empty());
        Ok(
            (catalog.rules_version, catalog.inputs.as_str()) == (rules_version, inputs)
                && (&catalog.captured, &catalog.listed) == (&ids, &ids)
                && !has_damage
                && fs::read_to_string(self.path().join("views.sql"))
                    .is_ok_and(|views| views == catalog.views())
                && catalog.parts.iter_mut().all(|part| part.is_sound(self)),
        )
    }

    pub(crate) fn unreadable_offers(&self) -> BTreeSet<String> {
        self.catalog()
            .map(|catalog| &catalog.wanted_offers | &catalog.damaged_offers)
            .unwrap_or_default()
    }
}

impl WriteLock {
    pub(crate) fn publish(&self, catalog: &Catalog) -> Result<()> {
        let path = self.folder.catalog_path();
        let mut bytes = checksummed(catalog).at(&path)?;
        bytes.extend(&catalog.memo);
        self.write(&path, &bytes)?;
        let path = self.folder.path().join("views.sql");
        let (old, new) = (
            fs::read_to_string(&path).unwrap_or_default(),
            catalog.views(),
        );
        if old != new {
            self.write(&path, new.as_bytes())?;
        }
        // The files that a running command reads are removed by a later update.
        let Some(_no_readers) = self.folder.exclude_readers() else {
            return Ok(());
        };
        // A DuckDB session that loaded the old views goes on working until the next update.
        self.remove_parts_except(
            &[&old, &new]
                .iter()
                .flat_map(|views| views.split('\''))
                .collect(),
        )
    }

    fn remove_parts_except(&self, in_use: &BTreeSet<&str>) -> Result<()> {
        let root = self.folder.path();
        let tables = names_in(&root.join("tables"))?
            .into_iter()
            .map(|table| format!("tables/{table}"));
        for table in tables.filter(|table| root.join(table).is_dir()) {
            for stem in self.folder.stems(&table, ".parquet")? {
                let part = format!("{table}/{stem}.parquet");
                let is_ours = stem.len() == 32 && stem.bytes().all(|byte| byte.is_ascii_hexdigit());
                if is_ours && !in_use.contains(part.as_str()) {
                    fs::remove_file(root.join(&part)).at(&root.join(&part))?;
                }
            }
        }
        Ok(())
    }
}

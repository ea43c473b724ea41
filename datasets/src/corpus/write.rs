//! Writes a corpus beside its place, then moves it there whole. No byte depends on the clock or a
//! path.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::Write,
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use toolsweep_model::sha256_hex;

use crate::corpus::{
    Publication, Row,
    audit::audit,
    build::Built,
    card::card,
    checksums::{self, Sums, verify},
    columns,
    croissant::croissant,
    manifest::{self, Manifest, Part},
};

/// A folder that is absent, is empty, or holds a corpus and nothing else.
pub struct Destination(PathBuf);

impl Destination {
    pub fn new(folder: &Path) -> Result<Self> {
        let shown = folder.display();
        if !folder.exists() {
            return Ok(Self(path::absolute(folder)?));
        }
        if fs::read_dir(folder)
            .with_context(|| format!("cannot use {shown} as a folder"))?
            .next()
            .is_some()
        {
            manifest::refuse_newer(folder)?;
            ensure!(
                Manifest::read(folder).is_ok() && folder.join(checksums::FILE).is_file(),
                "{shown} is not empty and holds no corpus: choose a new or empty folder"
            );
            let verified = verify(folder)?;
            if let Some(file) = [verified.extra, verified.changed, verified.ignored]
                .concat()
                .first()
            {
                bail!(
                    "{shown} has an added or changed file, {file:?}: move it, or choose another \
                        folder"
                );
            }
        }
        Ok(Self(folder.canonicalize()?))
    }

    pub fn write(&self, built: &Built, seed: u64, publication: &Publication) -> Result<Manifest> {
        let write = || {
            let parent = self.0.parent().context("it has no parent folder")?;
            fs::create_dir_all(parent)?;
            let scratch = tempfile::Builder::new()
                .prefix(".corpus-")
                .tempdir_in(parent)?;
            let (new, old) = (scratch.path().join("new"), scratch.path().join("old"));
            let manifest = Files {
                folder: &new,
                sums: Sums::new(),
            }
            .fill(built, seed, publication)?;
            // Something may have been put there during the build.
            if Self::new(&self.0)?.0.exists() {
                fs::rename(&self.0, &old)?;
            }
            fs::rename(&new, &self.0).inspect_err(|_| drop(fs::rename(&old, &self.0)))?;
            anyhow::Ok(manifest)
        };
        write().with_context(|| format!("cannot write {}", self.0.display()))
    }
}

struct Files<'a> {
    folder: &'a Path,
    sums: Sums,
}

impl Files<'_> {
    fn fill(mut self, built: &Built, seed: u64, publication: &Publication) -> Result<Manifest> {
        let mut by_part = BTreeMap::<_, Vec<&Row>>::new();
        built
            .rows
            .iter()
            .for_each(|row| by_part.entry((row.task, row.split)).or_default().push(row));
        let (mut parts, mut content) = (Vec::new(), String::new());
        for ((task, split), mut rows) in by_part {
            // By id, so that a row's position says nothing of its label.
            rows.sort_by_key(|row| &row.id);
            let positives = rows.iter().filter(|row| row.label).count();
            let part = Part {
                task,
                split,
                positives,
                negatives: rows.len() - positives,
            };
            let mut lines = Vec::new();
            for row in &rows {
                serde_json::to_writer(&mut lines, row)?;
                lines.push(b'\n');
            }
            self.add(&part.jsonl(), &lines)?;
            self.add(&part.parquet(), &columns::parquet(&rows)?)?;
            content += &self.sums[&part.jsonl()];
            parts.push(part);
        }
        let content_hash = sha256_hex(content);
        let manifest = Manifest {
            corpus_format: manifest::format_of(&parts),
            version: publication
                .release
                .as_deref()
                .unwrap_or(&content_hash[..12])
                .into(),
            content_hash,
            generator: concat!("toolsweep ", env!("CARGO_PKG_VERSION")).into(),
            seed,
            snapshots: built.snapshots.clone(),
            parts,
            test_only_families: built
                .test_only_families
                .iter()
                .map(ToString::to_string)
                .collect(),
            left_out: built.left_out.clone(),
            rewriter: built.rewriter.clone(),
            audit: audit(&built.rows, &built.test_only_families),
        };
        self.add_json(manifest::FILE, &manifest)?;
        self.add_json(
            "croissant.json",
            &croissant(&manifest, publication, &self.sums),
        )?;
        self.add("README.md", card(&manifest, &built.rows).as_bytes())?;
        self.add(checksums::FILE, checksums::text(&self.sums).as_bytes())?;
        Ok(manifest)
    }

    fn add_json(&mut self, name: &str, value: &impl Serialize) -> Result<()> {
        self.add(
            name,
            (serde_json::to_string_pretty(value)? + "\n").as_bytes(),
        )
    }

    fn add(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(self.folder))?;
        let mut file = File::create(path)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        self.sums.insert(name.into(), sha256_hex(bytes));
        Ok(())
    }
}

//! `SHA256SUMS`, in the form that `sha256sum --check` reads.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use toolsweep_model::sha256_hex;

use crate::corpus::manifest::{self, Manifest};

pub(crate) const FILE: &str = "SHA256SUMS";

/// What a download from Hugging Face, or a clone, has beside the corpus.
const BESIDE_A_DOWNLOAD: [&str; 3] = [".gitattributes", ".cache", ".git"];

/// Each file's hash, by its path in the corpus.
pub(crate) type Sums = BTreeMap<String, String>;

#[derive(Debug, Default, Serialize)]
pub struct Verified {
    pub intact: usize,
    pub changed: Vec<String>,
    pub missing: Vec<String>,
    pub extra: Vec<String>,
    /// What came with the download, and is no part of the corpus.
    pub ignored: Vec<String>,
}

impl Verified {
    pub fn is_sound(&self) -> bool {
        self.changed.is_empty() && self.missing.is_empty() && self.extra.is_empty()
    }
}

pub(crate) fn text(sums: &Sums) -> String {
    sums.iter()
        .map(|(path, hash)| format!("{hash}  {path}\n"))
        .collect()
}

/// Opens only plain files that a walk of the folder found, so neither the list nor a link leads
/// outside.
pub fn verify(folder: &Path) -> Result<Verified> {
    let mut found = BTreeMap::new();
    walk(folder, "", &mut found).with_context(|| format!("cannot read {}", folder.display()))?;
    let is_hub_cache = found.iter().any(|(name, path)| {
        let target = || fs::read_link(folder.join(name)).unwrap_or_default();
        name.ends_with(FILE) && path.is_none() && target().starts_with("../../blobs")
    });
    ensure!(
        !is_hub_cache,
        "{} is in Hugging Face's cache, which holds links and not files: download the corpus with \
         `hf download --repo-type dataset NAME --local-dir DIR`",
        folder.display()
    );
    ensure!(
        found.contains_key(FILE) || found.contains_key(manifest::FILE),
        "{} is no corpus: it has neither {} nor {FILE}",
        folder.display(),
        manifest::FILE
    );
    manifest::refuse_newer(folder)?;
    let mut verified = Verified::default();
    let read =
        |path: &Path| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
    let Some(Some(list)) = found.remove(FILE) else {
        verified.missing.push(FILE.into());
        return Ok(verified);
    };
    let mut sums = parse(&String::from_utf8_lossy(&read(&list)?))?;
    // The manifest names the files too, so one that was deleted together with its line is still
    // reported.
    let parts = Manifest::read(folder)
        .map(|manifest| manifest.parts)
        .unwrap_or_default();
    let data = parts.iter().flat_map(|part| [part.parquet(), part.jsonl()]);
    for name in data.chain([manifest::FILE, "README.md", "croissant.json"].map(String::from)) {
        sums.entry(name).or_default();
    }
    for (name, hash) in sums {
        match found.remove(&name) {
            None => verified.missing.push(name),
            Some(Some(path)) if sha256_hex(read(&path)?) == hash => verified.intact += 1,
            Some(_) => verified.changed.push(name),
        }
    }
    (verified.ignored, verified.extra) = found
        .into_keys()
        .partition(|name| BESIDE_A_DOWNLOAD.contains(&name.as_str()));
    Ok(verified)
}

/// What is no plain file gets no path.
fn walk(
    folder: &Path,
    prefix: &str,
    found: &mut BTreeMap<String, Option<PathBuf>>,
) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, kind) = (
            format!("{prefix}{}", entry.file_name().display()),
            entry.file_type()?,
        );
        if kind.is_dir() && !BESIDE_A_DOWNLOAD.contains(&name.as_str()) {
            walk(&entry.path(), &format!("{name}/"), found)?;
        } else {
            found.insert(name, kind.is_file().then(|| entry.path()));
        }
    }
    Ok(())
}

fn parse(text: &str) -> Result<Sums> {
    let mut sums = Sums::new();
    for (line, number) in text.lines().zip(1..) {
        let is_hash =
            |hash: &str| hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        let Some((hash, path)) = line.split_once("  ").filter(|(hash, _)| is_hash(hash)) else {
            bail!(
                "{FILE}, line {number}: expected a SHA-256, two spaces and a path. Fetch the \
                    corpus again"
            );
        };
        ensure!(
            path.split(['/', '\\'])
                .all(|step| !matches!(step, "" | "." | "..")),
            "{FILE}, line {number}: {path:?} is no plain path inside the corpus"
        );
        let is_new = sums
            .insert(path.into(), hash.to_ascii_lowercase())
            .is_none();
        ensure!(is_new, "{FILE}, line {number}: {path:?} is listed twice");
    }
    Ok(sums)
}

#[cfg(test)]
mod tests {
    use std::path::Component;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_listed_path_stays_inside(path in "[a./]{0,8}") {
            let sums = Sums::from([(path.clone(), sha256_hex(""))]);
            if let Ok(parsed) = parse(&text(&sums)) {
                prop_assert_eq!(parsed, sums);
                prop_assert!(Path::new(&path).components().all(|step| matches!(step, Component::Normal(_))));
            }
        }
    }
}

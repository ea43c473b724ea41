//! The output folder: nothing in it is replaced unless a report put it there.

use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};

const MARKER: &str = ".toolsweep-report";
const DRAFT: &str = ".toolsweep-draft";
const FOLDERS: [&str; 3] = ["assets/pivots", "figures/phone", "servers"];

/// A report that is being written, beside the one that it will replace.
pub struct Draft {
    out: PathBuf,
    draft: PathBuf,
    _lock: File,
}

impl Draft {
    pub fn begin(out: &Path) -> Result<Self> {
        let shown = out.display();
        let cannot = || {
            format!("cannot write the report to {shown}: give --out a folder that you may write")
        };
        fs::create_dir_all(out).with_context(cannot)?;
        if !out.join(MARKER).is_file() && fs::read_dir(out).with_context(cannot)?.next().is_some() {
            bail!(
                "{shown} is not empty and holds no earlier report: give --out a new or empty folder"
            );
        }
        let lock = File::options()
            .create(true)
            .append(true)
            .open(out.join(MARKER))
            .with_context(cannot)?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another report is being written to {shown}: wait for it to end");
        }
        let draft = out.join(DRAFT);
        remove_folder(&draft)?;
        FOLDERS
            .iter()
            .try_for_each(|name| fs::create_dir_all(draft.join(name)))
            .with_context(cannot)?;
        Ok(Self {
            out: out.to_owned(),
            draft,
            _lock: lock,
        })
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> Result<()> {
        let path = self.draft.join(name);
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Whether the folder has such a file that does not start as the report's own does.
    pub fn has_another(&self, name: &str, mark: &str) -> bool {
        fs::read(self.out.join(name)).is_ok_and(|bytes| !bytes.starts_with(mark.as_bytes()))
    }

    /// The report's own folders are replaced whole, so no page goes stale. Others, such as `.git`,
    /// stay.
    pub fn publish(self) -> Result<()> {
        for entry in fs::read_dir(&self.draft)?.collect::<Result<Vec<_>, _>>()? {
            let place = self.out.join(entry.file_name());
            if entry.file_type()?.is_dir() {
                remove_folder(&place)?;
            }
            fs::rename(entry.path(), &place)
                .with_context(|| format!("cannot replace {}", place.display()))?;
        }
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // What is left is removed by the next report.
        _ = remove_folder(&self.draft);
    }
}

fn remove_folder(path: &Path) -> Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        other => other.with_context(|| format!("cannot remove {}", path.display())),
    }
}

//! The advisories that a data folder was given. They stay, so that every later analysis has them.

use std::{fs, io::ErrorKind, path::PathBuf};

use toolsweep_model::{Advisories, sha256_hex};

use crate::{DataFolder, Error, Result, error::At, store::packed::checksummed};

impl DataFolder {
    fn advisories_path(&self) -> PathBuf {
        self.path().join("advisories.json.zst")
    }

    fn advisory_bytes(&self) -> Result<Option<Vec<u8>>> {
        match fs::read(self.advisories_path()) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).at(&self.advisories_path()),
        }
    }

    pub fn advisories(&self) -> Result<Advisories> {
        let Some(bytes) = self.advisory_bytes()? else {
            return Ok(Advisories::new());
        };
        let read = || Ok::<_, std::io::Error>(serde_json::from_slice(&zstd::decode_all(&*bytes)?)?);
        read().map_err(|why| Error::damaged(&self.advisories_path(), why))
    }

    /// Differs whenever the advisories do.
    pub(crate) fn advisories_stamp(&self) -> Result<Option<String>> {
        Ok(self.advisory_bytes()?.map(sha256_hex))
    }

    /// Each takes the place of any with its id, and of a damaged file. It waits for an update of
    /// the tables.
    pub fn add_advisories(&self, new: Advisories) -> Result<()> {
        let (lock, path) = (self.lock_tables()?, self.advisories_path());
        let mut all = self.advisories().unwrap_or_default();
        all.extend(new);
        all.retain(|_, advisory| !advisory.affected.is_empty());
        lock.write(&path, &checksummed(&all).at(&path)?)
    }
}

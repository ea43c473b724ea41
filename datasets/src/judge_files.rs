//! The judge's files in a data folder: its ratings, and people's disputes.

use std::{io, path::Path};

use toolsweep_analysis::judge::{self, Ratings};
use toolsweep_model::text_file;

use crate::{DataFolder, Result, error::At, store::line_log};

const RATINGS_FILE: &str = "verdicts.jsonl";
const DISPUTES_FILE: &str = "disputes.toml";
const MAX_DISPUTES_MIB: u64 = 64;

impl DataFolder {
    /// New ratings are added to the folder as they come. That needs no lock on it.
    pub fn ratings(&self) -> Result<Ratings> {
        let path = self.path().join(RATINGS_FILE);
        let file = path.clone();
        let mut ratings = Ratings::saved_by(Box::new(move |line| {
            line_log::append(&file, line)
                .at(&file)
                .map_err(|error| judge::Error::Save(error.to_string()))
        }));
        line_log::read(&path, |line| ratings.replay(line)).at(&path)?;
        let disputes = self.path().join(DISPUTES_FILE);
        if disputes.exists() {
            read_disputes(&disputes, &mut ratings)?;
        }
        Ok(ratings)
    }
}

pub fn read_disputes(path: &Path, into: &mut Ratings) -> Result<()> {
    let text = text_file::read_text(path, MAX_DISPUTES_MIB).at(path)?;
    into.add_disputes(&text).map_err(io::Error::other).at(path)
}

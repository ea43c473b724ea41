use std::{
    fmt::Display,
    io,
    path::{Path, PathBuf},
};

use toolsweep_model::text;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no data folder at {0}: run `toolsweep sweep` first, or name one with --data")]
    NoFolder(PathBuf),
    #[error(
        "{0} holds other files and is not a toolsweep data folder: name a new or empty one with \
            --data"
    )]
    NotOurs(PathBuf),
    #[error(
        "{path} has data format {found}, and this toolsweep reads up to {known}: upgrade toolsweep"
    )]
    NewerFormat {
        path: PathBuf,
        found: u32,
        known: u32,
    },
    #[error(
        "another toolsweep is writing to {0}: wait for it to finish, or name another folder with \
            --data"
    )]
    Locked(PathBuf),
    #[error("there is no snapshot `{0}`")]
    NoSnapshot(String),
    #[error("snapshot {0} is not in the tables: run `toolsweep analyze`")]
    NotAnalyzed(String),
    #[error("{path} is damaged ({why}): restore it from a backup")]
    Damaged { path: PathBuf, why: String },
    #[error("{path} is damaged ({why}): delete it, and `toolsweep analyze` makes the tables anew")]
    DamagedTable { path: PathBuf, why: String },
    #[error("no space is left to write {0}: free some, then run the same command to resume")]
    Full(PathBuf),
    #[error("cannot use {path}: {cause}")]
    Io { path: PathBuf, cause: io::Error },
}

impl Error {
    pub(crate) fn damaged(path: &Path, why: impl Display) -> Self {
        Self::Damaged {
            path: path.to_owned(),
            why: printable(why),
        }
    }

    pub(crate) fn damaged_table(path: &Path, why: impl Display) -> Self {
        Self::DamagedTable {
            path: path.to_owned(),
            why: printable(why),
        }
    }
}

fn printable(why: impl Display) -> String {
    text::printable(&text::shorten(&why.to_string(), 200))
}

/// Names the file that an operation failed on.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(Into::into)
            .map_err(|cause: io::Error| match cause.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    Error::Full(path.to_owned())
                }
                _ => Error::Io {
                    path: path.to_owned(),
                    cause,
                },
            })
    }
}

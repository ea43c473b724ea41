//! The only owner of the data folder: snapshots, which cannot be made again, and the tables and
//! corpora that are derived from them.

#[macro_use]
extern crate toolsweep_model;

mod advisories;
mod analyze;
pub mod corpus;
mod decisions;
mod error;
mod import;
mod judge_files;
mod ledger;
mod publisher;
mod store;
pub mod tables;

pub use analyze::{Analyzed, analyze, offers_of, refresh};
pub use error::{Error, Result};
pub use import::{ForeignList, Import, ImportError, Imported, withdraw_imports};
pub use judge_files::read_disputes;
pub use ledger::{Ledger, Reader};
pub use store::{
    folder::{DataFolder, WriteLock},
    open_snapshot::{OpenSnapshot, VersionsInUse},
    snapshot::{Snapshot, SnapshotKind, Terms},
};
pub use tables::{ServerResult, ServerRow, Tables};

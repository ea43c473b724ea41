//! The only owner of the data folder: snapshots, which cannot be made again, and the tables and corpora that
//! are derived from them.

mod analyze;
pub mod corpus;
mod error;
mod import;
mod judge_files;
mod store;
pub mod tables;

pub use analyze::{Analyzed, analyze, offers_of};
pub use error::{Error, Result};
pub use import::{ForeignList, Import, ImportError, Imported};
pub use judge_files::read_disputes;
pub use store::{
    folder::{DataFolder, WriteLock},
    open_snapshot::OpenSnapshot,
    snapshot::{Snapshot, SnapshotKind},
};
pub use tables::{ServerResult, ServerRow, Tables};

//! The data folder: snapshots, which cannot be made again, and the Parquet tables derived from them.

mod crawls;
mod error;
mod folder;
mod journal;
mod known;
mod objects;
mod open_snapshot;
mod record;
mod snapshot;
pub mod tables;

pub use error::{Error, Result};
pub use folder::{DataFolder, WriteLock};
pub use open_snapshot::OpenSnapshot;
pub use record::Record;
pub use snapshot::{Snapshot, SnapshotKind};
pub use tables::{DriftRow, ServerRow};

/// The targets of `sweep --starter`, in the form of a targets file.
pub const STARTER: &str = include_str!("../starter.txt");

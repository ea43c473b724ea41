//! The Parquet tables and `views.sql`. All of it is derived from the snapshots.
//!
//! A table is a list of files that never change. `views.sql` names each of them, so one rename
//! shows a reader a whole update, and files that a killed update left are never read.

mod catalog;

mod column;
mod conduct;
mod contents;
mod drift;
mod merge;
mod notices;
mod observations;
mod offers;
mod part;
mod reader;
mod row;
mod rows;
mod sdk;
mod servers;
mod snapshots;
mod summary;
mod update;

pub use conduct::{SeenAct, SeenCall};
pub use offers::{ChangeWriter, OfferWriter};
pub use reader::Tables;
pub use servers::{Listed, ServerRow};
pub use summary::{HintCounts, OfferSummary, ServerResult};
pub(crate) use update::locked;
pub use update::{TableUpdate, WholeTables};

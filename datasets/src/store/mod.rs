//! What cannot be made again: snapshots, and the captures and listings in them.

pub(crate) mod crawls;
pub(crate) mod folder;
pub(crate) mod journal;
pub(crate) mod known;
pub(crate) mod line_log;
pub(crate) mod objects;
pub(crate) mod open_snapshot;
pub(crate) mod packed;
pub(crate) mod record;
pub(crate) mod snapshot;

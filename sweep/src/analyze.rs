//! Snapshots to tables.

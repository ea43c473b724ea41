//! Plans a sweep, runs its jobs and seals the snapshot.

mod analyze;

pub use analyze::*;

//! Carries jobs to workers, and their captures back, through PostgreSQL.
//!
//! apalis holds the jobs and their leases, and may hand one out twice. One table of ours takes the
//! results: it counts a job's tries, and the first result wins.

mod claim;
mod database;
mod error;
mod job;
mod remote;
mod worker;

pub use database::Database;
pub use error::Error;
pub use job::Lane;
pub use remote::Remote;
pub use worker::Worker;

/// Takes a line for the log.
pub type Note<'a> = &'a (dyn Fn(&str) + Sync);

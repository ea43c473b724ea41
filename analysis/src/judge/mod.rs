//! A language model reads what a server offers, scores it, and flags text that is aimed at the judge.

mod client;
mod disputes;
mod judgement;
mod prompt;
mod run;
mod store;
mod unit;
mod verdict;

use std::path::PathBuf;

pub use client::Options;
pub use judgement::{Flag, Judgement, RULE_ID, rule};
pub use run::{Judge, Tally};
pub use store::Verdicts;

/// A judge that does not answer is a count in the `Tally`, never one of these.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use {}: {why}", path.display())]
    File { path: PathBuf, why: String },
    #[error("{0}")]
    Setup(String),
}

impl Error {
    fn file(path: impl Into<PathBuf>, why: impl ToString) -> Self {
        Self::File { path: path.into(), why: why.to_string() }
    }
}

//! A language model reads what a server offers, scores it, and flags text that is aimed at the
//! judge.

mod disputes;
mod judgement;
mod prompt;
mod rating;
mod ratings;
mod run;
mod unit;

pub use judgement::{Flag, Judgement, RULE_ID, rule};
pub use ratings::{Ratings, SaveLine};
pub use run::{Judge, Tally};

/// A failure that stops the run. A judge that does not answer is counted in the `Tally` instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Save(String),
}

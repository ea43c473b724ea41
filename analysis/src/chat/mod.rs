//! Asks a model at an OpenAI-compatible endpoint, for the judge and for the corpus's rewriter.

mod client;
mod message;
mod run;

pub use client::{Client, Options, SetupError};
pub use message::{Prompt, Question, inert};
pub use run::Run;

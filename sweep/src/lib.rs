//! Plans a sweep, runs its jobs and seals the snapshot.

mod dependency_dates;
mod error;
mod execute;
mod harness;
mod plan;
mod progress;
mod queue;
mod reuse;
mod run;
mod selection;
mod versions;
mod webhook;
mod work;

pub use error::Error;
pub use harness::{Harness, Settings, usual_jobs};
pub use queue::Database;

pub use plan::Wanted;
pub use progress::{Event, Outcome, Progress};
pub use run::{Crawled, Request, Swept, crawl, sweep};
pub use selection::Selection;
pub use versions::Versions;
pub use webhook::{Delivery, Webhook, WebhookError};
pub use work::{WorkerSettings, work};

/// The targets of `sweep --starter`, in the form of a targets file.
pub const STARTER: &str = include_str!("../starter.txt");

//! Plans a sweep, runs its jobs and seals the snapshot.

mod analyze;
mod error;
mod execute;
mod harness;
mod import;
mod plan;
mod progress;
mod reuse;
mod run;
mod versions;
mod webhook;
mod work;

pub use analyze::*;
pub use error::Error;
pub use harness::{Harness, Settings};
pub use import::{ForeignList, Import, ImportError, Imported};
pub use plan::Wanted;
pub use progress::{Event, Outcome, Progress};
pub use run::{Request, Swept, crawl, sweep};
pub use versions::Versions;
pub use webhook::{Delivery, Outbox, Webhook, WebhookError};
pub use work::{WorkerSettings, work};

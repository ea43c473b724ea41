//! A job as it stands in the queue.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use toolsweep_model::{TargetId, text::shorten, word_enum};

use crate::queue::Error;

/// Raise it when a worker of the last release would misread a job, or the sweep its capture.
pub const FORMAT: u64 = 2;

word_enum! {
    /// Packages use a worker's cores and endpoints only wait, so each has a queue and a limit of
    /// its own.
    pub enum Lane {
        Packages = "toolsweep-packages",
        Endpoints = "toolsweep-endpoints",
    }
}

#[derive(Serialize, Deserialize)]
pub struct QueuedJob<W> {
    pub format: u64,
    /// The key of its row in the results table.
    pub key: String,
    pub target: TargetId,
    pub work: W,
}

impl<W: DeserializeOwned> QueuedJob<W> {
    pub fn read(job: Value) -> Result<Self, Error> {
        let unknown = |what: String| Error::UnknownFormat(shorten(&what, 200));
        if job["format"] != FORMAT {
            return Err(unknown(format!("format {}, not {FORMAT}", job["format"])));
        }
        serde_json::from_value(job).map_err(|why| unknown(why.to_string()))
    }
}

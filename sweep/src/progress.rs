use std::sync::Arc;

use toolsweep_datasets::Record;

pub enum Event<'a> {
    /// A slow step begins, or something went wrong that stops nothing.
    Note(&'a str),
    Planned {
        to_capture: usize,
        reused: usize,
    },
    Captured(&'a Record),
}

pub type Progress = Arc<dyn Fn(Event) + Send + Sync>;

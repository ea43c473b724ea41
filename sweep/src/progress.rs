use std::sync::Arc;

use toolsweep_model::{Capture, Status};

pub enum Event<'a> {
    /// A slow step begins, or something went wrong that stops nothing.
    Note(&'a str),
    Planned {
        to_capture: usize,
        reused: usize,
    },
    Captured(Outcome<'a>),
}

#[derive(serde::Serialize)]
pub struct Outcome<'a> {
    pub target: &'a str,
    pub status: Status,
    pub reason: Option<&'a str>,
    pub tool_count: Option<usize>,
    /// `None` where the sweep captured it itself.
    pub worker: Option<&'a str>,
}

impl<'a> Outcome<'a> {
    pub(crate) fn of(
        Capture {
            target, reading, ..
        }: &'a Capture,
        worker: Option<&'a str>,
    ) -> Self {
        let reason = reading.reason.as_deref();
        Self {
            target,
            status: reading.status,
            reason,
            tool_count: reading.tool_count(),
            worker,
        }
    }
}

pub type Progress = Arc<dyn Fn(Event) + Send + Sync>;

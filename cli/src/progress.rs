//! Progress on stderr: a bar on a terminal, plain lines in a log.

use std::{
    io::{Write, stderr},
    sync::Arc,
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};
use toolsweep_model::text::printable;
use toolsweep_sweep::{Event, Progress};

use crate::output::outcome;

#[derive(Clone)]
pub struct Reporter {
    bar: ProgressBar,
}

impl Reporter {
    pub fn new() -> Self {
        Self { bar: ProgressBar::no_length().with_style(style("{msg}")) }
    }

    pub fn line(&self, line: &str) {
        // A log that can no longer be written must not end a sweep.
        self.bar.suspend(|| drop(writeln!(stderr(), "{}", printable(line))));
    }

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }

    pub fn progress(&self) -> Progress {
        let reporter = self.clone();
        Arc::new(move |event| reporter.show(event))
    }

    fn show(&self, event: Event) {
        match event {
            Event::Note(note) => self.line(note),
            Event::Planned { to_capture, reused } => {
                self.line(&format!("{to_capture} to capture, {reused} already captured"));
                self.bar.set_length(to_capture as u64);
                self.bar
                    .set_style(style("{spinner} {bar:30} {pos}/{len}  {elapsed} so far, about {eta} left"));
                self.bar.enable_steady_tick(Duration::from_millis(150));
            }
            Event::Captured(record) => {
                self.bar.inc(1);
                let count = format!("[{}/{}]", self.bar.position(), self.bar.length().unwrap_or(0));
                let outcome = outcome(record.status, record.tool_count, record.reason.as_deref());
                self.line(&format!("{count} {}  {outcome}", record.target));
            }
        }
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}

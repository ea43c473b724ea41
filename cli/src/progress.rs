//! Progress on stderr: a bar on a terminal, and plain or JSON lines in a log.

use std::{
    io::{Write, stderr},
    sync::Arc,
    time::Duration,
};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use jiff::Timestamp;
use serde_json::{Value, json};
use toolsweep_model::text::printable;
use toolsweep_sweep::{Event, Outcome, Progress};

use crate::{args::LogFormat, metrics::Metrics, output::outcome};

#[derive(Clone)]
pub struct Reporter {
    bar: ProgressBar,
    format: LogFormat,
    pub metrics: Metrics,
}

impl Reporter {
    pub fn new(format: LogFormat) -> Self {
        let bar = ProgressBar::no_length().with_style(style("{msg}"));
        if format == LogFormat::Json {
            bar.set_draw_target(ProgressDrawTarget::hidden());
        }
        Self {
            bar,
            format,
            metrics: Metrics::default(),
        }
    }

    /// A line that begins with `warning: ` or `error: ` has that level.
    pub fn line(&self, line: &str) {
        self.log("note", line, Value::Null);
    }

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }

    pub fn progress(&self) -> Progress {
        let reporter = self.clone();
        Arc::new(move |event| reporter.show(event))
    }

    fn log(&self, event: &str, line: &str, fields: Value) {
        let mut line = printable(line);
        if self.format == LogFormat::Json {
            let leveled = line
                .split_once(": ")
                .filter(|(level, _)| ["warning", "error"].contains(level));
            let (level, message) = leveled.unwrap_or(("info", &line));
            let mut entry = json!({"time": Timestamp::now(), "level": level, "event": event, "message": message});
            for (key, value) in fields.as_object().into_iter().flatten() {
                entry[key] = value
                    .as_str()
                    .map_or_else(|| value.clone(), |text| printable(text).into());
            }
            line = entry.to_string();
        }
        line.push('\n');
        // A log that can no longer be written must not end a sweep.
        self.bar
            .suspend(|| drop(stderr().write_all(line.as_bytes())));
    }

    fn show(&self, event: Event) {
        self.metrics.count(&event);
        match event {
            Event::Note(note) => self.line(note),
            Event::Planned { to_capture, reused } => {
                let line = format!("{to_capture} to capture, {reused} already captured");
                self.log(
                    "planned",
                    &line,
                    json!({"to_capture": to_capture, "reused": reused}),
                );
                self.bar.set_length(to_capture as u64);
                self.bar.set_style(style(
                    "{spinner} {bar:30} {pos}/{len}  {elapsed} so far, about {eta} left  {wide_msg}",
                ));
                self.bar.enable_steady_tick(Duration::from_millis(150));
            }
            Event::Captured(captured) => self.show_capture(&captured),
        }
    }

    fn show_capture(&self, captured: &Outcome) {
        let Outcome {
            target,
            status,
            reason,
            tool_count,
            worker,
        } = *captured;
        let mut line = format!("{target}  {}", outcome(status, tool_count, reason));
        // A worker has no plan, and so no count.
        if let Some(planned) = self.bar.length() {
            self.bar.inc(1);
            self.bar.set_message(printable(&self.metrics.by_worker()));
            let worker = worker.map(|name| format!("  ({name})")).unwrap_or_default();
            line = format!("[{}/{planned}] {line}{worker}", self.bar.position());
        }
        self.log("captured", &line, json!(captured));
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}

//! Results on stdout.

pub mod alerts;
pub mod changes;
pub mod server;
pub mod summary;

use std::{
    collections::BTreeMap,
    io::{self, BufWriter, ErrorKind, StdoutLock, Write},
};

use serde::Serialize;
pub use toolsweep_model::text::count;
use toolsweep_model::{Status, text::printable};

use crate::{args::Format, commands::Context};

/// Every line of text is escaped here, so that no caller can forget to.
pub fn print(
    context: &Context,
    json: &impl Serialize,
    text: impl FnOnce() -> Vec<String>,
) -> io::Result<()> {
    context.reporter.finish();
    to_stdout(|out| match context.global.format {
        Format::Json => toolsweep_model::visible_json(out, json),
        _ => text()
            .iter()
            .try_for_each(|line| writeln!(out, "{}", printable(line))),
    })
}

pub fn to_stdout(
    write: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>,
) -> io::Result<()> {
    let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        // `| head` has seen enough; the exit code still stands.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

fn tally<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

fn listed(counts: &BTreeMap<impl std::fmt::Display, usize>) -> String {
    counts
        .iter()
        .map(|(what, number)| format!("{number} {what}"))
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn outcome(status: Status, tool_count: Option<usize>, reason: Option<&str>) -> String {
    let tools = tool_count
        .filter(|_| status == Status::Ok)
        .map(|tools| format!(", {}", count(tools, "tool")));
    format!(
        "{status}{}{}",
        tools.unwrap_or_default(),
        reason
            .map(|reason| format!(": {reason}"))
            .unwrap_or_default()
    )
}

//! Results on stdout.

pub mod server;
pub mod summary;

use std::io::{self, BufWriter, ErrorKind, Write};

use serde::Serialize;
use toolsweep_model::{Status, text::printable};

use crate::{args::Format, commands::Context};

/// Every line of text is escaped here, so that no caller can forget to.
pub fn print(context: &Context, json: &impl Serialize, text: impl FnOnce() -> Vec<String>) -> io::Result<()> {
    context.reporter.finish();
    let mut stdout = BufWriter::new(io::stdout().lock());
    let written = match context.global.format {
        Format::Json => serde_json::to_writer_pretty(&mut stdout, json)
            .map_err(io::Error::from)
            .and_then(|()| writeln!(stdout)),
        Format::Text => text().iter().try_for_each(|line| writeln!(stdout, "{}", printable(line))),
    };
    match written.and_then(|()| stdout.flush()) {
        // `| head` has seen enough; the exit code still stands.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn outcome(status: Status, tool_count: Option<usize>, reason: Option<&str>) -> String {
    let tools =
        tool_count.filter(|_| status == Status::Ok).map(|tools| format!(", {}", count(tools, "tool")));
    format!(
        "{status}{}{}",
        tools.unwrap_or_default(),
        reason.map(|reason| format!(": {reason}")).unwrap_or_default()
    )
}

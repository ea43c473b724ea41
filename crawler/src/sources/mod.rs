//! One module a source. Each adds what it reads to the rows, and returns why it broke off.

pub(crate) mod docker;
mod dump;
mod hints;
mod listed;
pub(crate) mod npm;
pub(crate) mod official;
mod page;
pub(crate) mod pypi;
mod server_json;

use std::path::PathBuf;

use crate::{rows::Rows, source::Kind, text_file::read_text_lossy};

pub(crate) async fn read_file(kind: Kind, path: PathBuf, rows: &mut Rows) -> Result<(), String> {
    let shown = path.display().to_string();
    let text = tokio::task::spawn_blocking(move || read_text_lossy(&path))
        .await
        .unwrap_or_else(|error| Err(error.into()));
    let text = text.map_err(|error| format!("cannot read {shown}: {error}"))?;
    read_text(kind, &text, rows).map_err(|why| format!("{shown}: {why}"))
}

pub(crate) fn read_text(kind: Kind, text: &str, rows: &mut Rows) -> Result<(), String> {
    match kind {
        _ if text.trim().is_empty() => Err("the file is empty".to_owned()),
        Kind::Official => dump::read(text, &official::FORMAT, rows),
        Kind::Npm => dump::read(text, &npm::FORMAT, rows),
        Kind::Docker => docker::parse(text).map(|listings| rows.extend(listings)),
        Kind::Pypi => pypi::parse(text.trim_start()).map(|listings| rows.extend(listings)),
    }?;
    rows.check_plausible(None)
}

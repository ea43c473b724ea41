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

use toolsweep_model::text_file;

use crate::{rows::Rows, source::SourceKind};

pub(crate) async fn read_file(
    kind: SourceKind,
    path: PathBuf,
    rows: &mut Rows,
) -> Result<(), String> {
    let shown = path.display().to_string();
    let bytes =
        tokio::task::spawn_blocking(move || text_file::read_bytes(&path, text_file::MAX_MIB))
            .await
            .unwrap_or_else(|error| Err(error.into()));
    let bytes = bytes.map_err(|error| format!("cannot read {shown}: {error}"))?;
    // One damaged character must not cost the other entries.
    let text_file::Decoded { text, problem } = text_file::decode(&bytes, None);
    read_text(kind, &text, rows).map_err(|why| format!("{shown}: {}", problem.unwrap_or(&why)))
}

pub(crate) fn read_text(kind: SourceKind, text: &str, rows: &mut Rows) -> Result<(), String> {
    match kind {
        _ if text.trim().is_empty() => Err("the file is empty".to_owned()),
        SourceKind::Official => dump::read(text, &official::FORMAT, rows),
        SourceKind::Npm => dump::read(text, &npm::FORMAT, rows),
        SourceKind::Docker => docker::parse(text).map(|listings| rows.extend(listings)),
        SourceKind::Pypi => pypi::parse(text.trim_start()).map(|listings| rows.extend(listings)),
    }?;
    rows.check_plausible(None)
}

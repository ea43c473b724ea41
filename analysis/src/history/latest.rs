//! Which capture stands for a server in the `latest_` views, and for a version in `version_tools`.

use jiff::Timestamp;

use super::{CaptureRef, History};

/// A capture that stands for its target or its server across all snapshots.
#[derive(Debug, Clone, PartialEq)]
pub struct Chosen {
    pub snapshot_id: String,
    pub capture_id: usize,
    pub captured_at: Timestamp,
    pub carried_forward: bool,
    /// For its server in `latest_captures`. Otherwise for its target in `version_tools`.
    pub is_latest: bool,
}

pub fn chosen(history: &History) -> Vec<Chosen> {
    let mut rows = Vec::new();
    for versions in history.servers().values() {
        // A mistyped version has neither a date nor tools, and is not the server's newest. Of equals, the last wins.
        let newest = versions.iter().map(|(_, known)| known).max_by_key(|known| {
            (known.newest.preferred, known.published_at.is_some() || known.with_tools.is_some())
        });
        rows.extend(newest.map(|known| row(&known.newest, true)));
        rows.extend(versions.iter().filter_map(|(_, known)| Some(row(known.with_tools.as_ref()?, false))));
    }
    rows
}

fn row(capture: &CaptureRef, is_latest: bool) -> Chosen {
    Chosen {
        snapshot_id: capture.when.snapshot_id.clone(),
        capture_id: capture.capture_id,
        captured_at: capture.when.at,
        carried_forward: capture.carried_forward,
        is_latest,
    }
}

//! Which capture stands for a server in the `latest_` views, and for a version in `version_tools`.

use jiff::Timestamp;

use super::{CaptureRef, History, lineage::backports};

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
    for (server, versions) in history.servers() {
        let latest = history.followed.latest(server).last();
        let backports = backports(&versions);
        let ranked = versions
            .iter()
            .zip(backports)
            .filter_map(|((target, known), is_backport)| {
                let newest = known.newest.as_ref()?;
                // A version that was mistyped has neither a date nor tools.
                let exists = known.published_at.is_some() || known.with_tools.is_some();
                let is_latest = latest.is_some_and(|latest| latest.targets.contains(*target));
                Some(((newest.preferred, exists, is_latest, !is_backport), newest))
            });
        // Of equals, the one that was published last wins.
        rows.extend(
            ranked
                .max_by_key(|(rank, _)| *rank)
                .map(|(_, newest)| row(newest, true)),
        );
        rows.extend(
            versions
                .iter()
                .filter_map(|(_, known)| Some(row(known.with_tools.as_ref()?, false))),
        );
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

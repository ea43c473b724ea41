//! Which capture stands for a server in the `latest_` views, and for a version in `version_tools`.

use toolsweep_datasets::tables::ChosenRow;

use super::history::{History, Sighting};

pub(super) fn chosen(history: &History) -> Vec<ChosenRow> {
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

fn row(sighting: &Sighting, is_latest: bool) -> ChosenRow {
    ChosenRow {
        snapshot_id: sighting.when.snapshot_id.clone(),
        capture_id: sighting.capture_id,
        captured_at: sighting.when.at,
        carried_forward: sighting.carried_forward,
        is_latest,
    }
}

//! What `sweep --fail-on` counts beside alerts, when it is set below `high`.

use toolsweep_datasets::{DataFolder, ServerResult};
use toolsweep_model::{DriftRow, Severity};

/// Below `high`: the snapshot's changes, and the findings of servers that have no good capture to
/// compare with.
pub fn count_at(
    least: Severity,
    folder: &DataFolder,
    snapshot_id: &str,
    results: &[ServerResult],
    changes: &[DriftRow],
) -> anyhow::Result<usize> {
    let lesser = least.min(Severity::High)..Severity::High;
    let findings = |result: &ServerResult| {
        result
            .finding_counts
            .range(lesser.clone())
            .map(|(_, n)| n)
            .sum::<usize>()
    };
    let mut unseen = std::collections::HashMap::<_, Vec<_>>::new();
    for result in results.iter().filter(|result| findings(result) > 0) {
        unseen
            .entry(result.record.target.server())
            .or_default()
            .push(result);
    }
    // Newest first: on most nights the last snapshot settles it.
    for snapshot in folder
        .snapshots()?
        .iter()
        .rev()
        .filter(|snapshot| snapshot.id != snapshot_id)
    {
        if unseen.is_empty() {
            break;
        }
        for old in folder
            .tolerate(folder.records(&snapshot.id))
            .unwrap_or_default()
        {
            if let Some(results) = unseen.get_mut(old.target.server()) {
                // A truncated list that comes again is no news either.
                results.retain(|result| !old.is_good() && old.offer != result.record.offer);
            }
        }
        unseen.retain(|_, results| !results.is_empty());
    }
    let first_findings: usize = unseen.into_values().flatten().map(findings).sum();
    Ok(first_findings
        + changes
            .iter()
            .filter(|row| lesser.contains(&row.severity))
            .count())
}

//! Writes every server's page, a batch at a time: only one batch's findings and changes are in memory.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use jiff::Timestamp;
use rayon::prelude::*;
use toolsweep_datasets::{ServerRow, Tables};

use crate::site::{alerts::Alerts, out::Draft, search::Listed, server::Server};

/// Each batch costs one pass over the tables.
const BATCH: usize = 4096;

/// Returns the index, the alerts and the time of the newest capture.
pub fn write_pages(
    tables: &Tables,
    draft: &Draft,
    contact: Option<&str>,
) -> Result<(Vec<Listed>, Alerts, Option<Timestamp>)> {
    let (servers, versions) = (tables.servers()?, tables.versions()?);
    let rows = || servers.iter().chain(&versions);
    let versions_of = by_server(&versions, |row| &row.server);
    let known = names(&servers);
    let snapshot_id = rows().map(|row| &row.snapshot_id).max().cloned().unwrap_or_default();
    let mut alerts = Alerts { snapshot_id, ..Alerts::default() };
    let mut index = Vec::with_capacity(servers.len());

    for (number, batch) in servers.chunks(BATCH).enumerate() {
        let wanted = names(batch);
        // A server that was listed and never captured has no page, and may still have an alert.
        let drift = tables.drift(|name| wanted.contains(name) || (number == 0 && !known.contains(name)))?;
        alerts.add(&drift, |name| known.contains(name));
        let changes_of = by_server(&drift, |row| &row.server);
        let findings = tables.findings_of(&batch.iter().filter_map(|row| row.offer.clone()).collect())?;
        let listed = batch.par_iter().map(|row| {
            let server = Server {
                row,
                findings: row.offer.as_ref().and_then(|hash| findings.get(hash)).map_or(&[], Vec::as_slice),
                versions: versions_of.get(row.server.as_str()).map_or(&[], Vec::as_slice),
                changes: changes_of.get(row.server.as_str()).map_or(&[], Vec::as_slice),
            };
            let offer =
                row.offer.as_ref().and_then(|hash| tables.folder().tolerate(tables.folder().offer(hash)));
            let listed = server.listed();
            draft.write(&listed.page, server.page(offer, contact)?)?;
            Ok(listed)
        });
        index.extend(listed.collect::<Result<Vec<_>>>()?);
    }
    Ok((index, alerts, rows().map(|row| row.captured_at).max()))
}

fn names(rows: &[ServerRow]) -> HashSet<&str> {
    rows.iter().map(|row| row.server.as_str()).collect()
}

fn by_server<T>(rows: &[T], server: impl Fn(&T) -> &String) -> HashMap<&str, Vec<&T>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    rows.iter().for_each(|row| groups.entry(server(row).as_str()).or_default().push(row));
    groups
}

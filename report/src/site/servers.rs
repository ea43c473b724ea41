//! Writes every server's page, a batch at a time: only one batch's findings and changes are in
//! memory.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use jiff::Timestamp;
use rayon::prelude::*;
use toolsweep_analysis::behaviour::is_undisclosed;
use toolsweep_datasets::{ServerRow, Tables};
use toolsweep_model::Alert;

use crate::site::{Options, out::Draft, search::Listed, server::Server};

/// Each batch costs one pass over the tables.
const BATCH: usize = 4096;

/// Returns the index, and the time of the newest capture.
pub fn write_pages(
    tables: &Tables,
    draft: &Draft,
    options: &Options,
    alerts: &[Alert],
) -> Result<(Vec<Listed>, Option<Timestamp>)> {
    let (mut servers, versions) = (tables.servers()?, tables.versions()?);
    servers.retain(|row| options.includes(&row.server));
    let rows = || servers.iter().chain(&versions);
    let versions_of = by_server(&versions, |row| &row.server);
    let mut alerts_of = by_server(alerts, |alert| &alert.server);
    alerts_of
        .values_mut()
        .for_each(|own| own.sort_by_key(|alert| alert.rank()));
    let mut index = Vec::with_capacity(servers.len());

    for batch in servers.chunks(BATCH) {
        let wanted = names(batch);
        let drift = tables.drift(|name| wanted.contains(name))?;
        let changes_of = by_server(&drift, |row| &row.server);
        let findings = tables.findings_of(&batch.iter().flat_map(keys).cloned().collect())?;
        let notices = tables.notices_of(batch)?;
        let listed = batch.par_iter().map(|row| {
            let own = keys(row).filter_map(|key| findings.get(key));
            let own = notices.get(&row.target).into_iter().chain(own).flatten();
            let shown = own.filter(|finding| options.show_flaws || !is_undisclosed(&finding.rule));
            let server = Server {
                row,
                findings: &Vec::from_iter(shown.cloned()),
                versions: versions_of
                    .get(row.server.as_str())
                    .map_or(&[], Vec::as_slice),
                alerts: alerts_of
                    .get(row.server.as_str())
                    .map_or(&[], Vec::as_slice),
                changes: changes_of
                    .get(row.server.as_str())
                    .map_or(&[], Vec::as_slice),
            };
            let offer = row
                .offer
                .as_ref()
                .and_then(|hash| tables.folder().tolerate(tables.folder().offer(hash)));
            let listed = server.listed();
            draft.write(
                &listed.page,
                server.page(offer, options.contact.as_deref())?,
            )?;
            Ok(listed)
        });
        index.extend(listed.collect::<Result<Vec<_>>>()?);
    }
    Ok((index, rows().map(|row| row.captured_at).max()))
}

/// What the server's findings are stored under.
fn keys(row: &ServerRow) -> impl Iterator<Item = &String> {
    row.observation.iter().chain(&row.offer)
}

fn names(rows: &[ServerRow]) -> HashSet<&str> {
    rows.iter().map(|row| row.server.as_str()).collect()
}

fn by_server<T>(rows: &[T], server: impl Fn(&T) -> &String) -> HashMap<&str, Vec<&T>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    rows.iter()
        .for_each(|row| groups.entry(server(row).as_str()).or_default().push(row));
    groups
}

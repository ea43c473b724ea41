//! Writes every server's page, a batch at a time: only one batch's findings and changes are in
//! memory.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use rayon::prelude::*;
use toolsweep_analysis::behaviour::is_undisclosed;
use toolsweep_datasets::{ServerRow, Tables};
use toolsweep_model::Alert;

use crate::{
    figures::Population,
    site::{Options, conduct::Seen, out::Draft, pivots::Pivots, search::Listed, server::Server},
};

/// Each batch costs one pass over the tables.
const BATCH: usize = 4096;

/// Returns the index.
pub fn write_pages(
    all: &Population,
    alerts: &[Alert],
    pivots: &Pivots,
    draft: &Draft,
    options: &Options,
) -> Result<Vec<Listed>> {
    let (tables, servers, folder) = (all.tables, &all.servers, all.tables.folder());
    let versions_of = by_server(&all.versions, |row| &row.server);
    let mut alerts_of = by_server(alerts, |alert| &alert.server);
    alerts_of
        .values_mut()
        .for_each(|own| own.sort_by_key(|alert| alert.rank()));
    let mut index = Vec::with_capacity(servers.len());

    for batch in servers.chunks(BATCH) {
        let wanted = names(batch);
        let drift = tables.drift(|name| wanted.contains(name))?;
        let changes_of = by_server(&drift, |row| &row.server);
        let findings = tables.findings_of(
            &batch
                .iter()
                .flat_map(ServerRow::finding_keys)
                .cloned()
                .collect(),
        )?;
        let notices = tables.notices_of(batch)?;
        let earlier = batch
            .iter()
            .filter_map(|row| versions_of.get(row.server.as_str()))
            .flatten();
        let seen = seen(
            tables,
            batch.iter().chain(earlier.copied()),
            options.show_flaws,
        )?;
        let listed = batch.par_iter().map(|row| {
            let own = row.finding_keys().filter_map(|key| findings.get(key));
            let own = notices.get(&row.target).into_iter().chain(own).flatten();
            let shown = own.filter(|finding| options.show_flaws || !is_undisclosed(&finding.rule));
            let installed = row
                .dependencies
                .as_ref()
                .and_then(|hash| folder.tolerate(folder.dependencies(hash)));
            let server = Server {
                seen: &seen,
                installed: &installed.unwrap_or_default(),
                pivots,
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
                .and_then(|hash| folder.tolerate(folder.offer(hash)));
            server.write(draft, offer, options.contact.as_deref())?;
            Ok(Listed::of(&server))
        });
        index.extend(listed.collect::<Result<Vec<_>>>()?);
    }
    Ok(index)
}

fn seen<'a>(
    tables: &Tables,
    rows: impl Iterator<Item = &'a ServerRow>,
    show_flaws: bool,
) -> Result<HashMap<String, Seen>> {
    let keys: HashSet<_> = rows.filter_map(|row| row.observation.as_deref()).collect();
    let mut seen: HashMap<_, _> = keys
        .iter()
        .map(|key| ((*key).to_owned(), Seen::default()))
        .collect();
    if keys.is_empty() {
        return Ok(seen);
    }
    tables.visit_acts(
        |key| keys.contains(key),
        |key, act| {
            if show_flaws || !act.shows_flaw() {
                seen.entry(key)
                    .or_default()
                    .acts
                    .entry(act.tool.clone())
                    .or_default()
                    .push(act);
            }
        },
    )?;
    tables.visit_calls(
        |key| keys.contains(key),
        |key, call| {
            seen.entry(key)
                .or_default()
                .calls
                .insert(call.name.clone(), call);
        },
    )?;
    Ok(seen)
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

//! Which tools and servers declare annotations.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;
use toolsweep_datasets::{Result, ServerRow, Tables};
use toolsweep_model::TargetId;

use crate::figures::{
    Figure, Section,
    hints::{GAPS, MEASURES, Measure, Tallies, Tally},
    table::{About, Rates},
};

const MONTHS: usize = 36;
const PANEL_MONTHS: usize = 12;
const LATEST: &str = "counted AS (
  SELECT t.* FROM latest_tools t JOIN latest_captures USING (target)
  WHERE status = 'ok' AND NOT truncated AND has_any_hint IS NOT NULL)";

fn about<'a>(id: &'a str, title: &'a str, keys: &'a [&'a str], note: &'a str) -> About<'a> {
    About {
        id,
        section: Section::Adoption,
        title,
        note,
        keys,
    }
}

/// The SQL that repeats each tool of `counted` for each measure.
fn measured(measures: &[Measure]) -> String {
    let names: Vec<_> = measures
        .iter()
        .map(|measure| format!("'{}'", measure.name))
        .collect();
    let tests: Vec<_> = measures.iter().map(|measure| measure.sql).collect();
    let (names, tests) = (names.join(", "), tests.join(",\n      "));
    format!(
        "measured AS (\n  SELECT *,\n    unnest([{names}]) AS measure,\n    unnest([{tests}]) AS holds\n  FROM counted)"
    )
}

/// The share of the tools in `counted`, for each measure.
fn by_tool(rates: Rates, about: About, counted: &str) -> Figure {
    let (keys, measured) = (about.keys.join(", "), measured(&MEASURES));
    let units = format!(
        "units AS (SELECT {keys}, server, count_if(holds) AS h, count(*) AS n FROM measured GROUP \
            BY ALL)"
    );
    rates.figure(about, &format!("{counted},\n{measured},\n{units}"))
}

fn add<'a>(rates: &mut Rates, key: Option<&str>, servers: impl Iterator<Item = &'a Tally> + Clone) {
    for (at, measure) in MEASURES.iter().enumerate() {
        let sums = rates.group(&Vec::from_iter(key.into_iter().chain([measure.name])));
        servers
            .clone()
            .for_each(|tally| sums.add(tally.hits[at], tally.tools));
    }
}

pub(crate) fn latest(servers: &[ServerRow], tallies: &Tallies) -> [Figure; 4] {
    let mut ecosystems = BTreeMap::<_, Vec<_>>::new();
    servers.iter().for_each(|row| {
        ecosystems
            .entry(&row.ecosystem)
            .or_default()
            .extend(tallies.of(row))
    });
    let all = || ecosystems.values().flatten().copied();
    let [mut tools, mut whole, mut split, mut gaps] = std::array::from_fn(|_| Rates::default());
    add(&mut tools, None, all());
    for (at, measure) in MEASURES.iter().enumerate() {
        whole.add_servers(&[measure.name], all().map(|tally| tally.hits[at] > 0));
    }
    ecosystems
        .iter()
        .for_each(|(name, its)| add(&mut split, Some(name), its.iter().copied()));
    for (at, gap) in GAPS.iter().enumerate() {
        let sums = gaps.group(&[gap.name]);
        all().for_each(|tally| sums.add(tally.gaps[at].0, tally.gaps[at].1));
    }
    let sql = |measures, units| {
        format!(
            "{LATEST},\n{},\nunits AS (\n  SELECT measure, server, {units} GROUP BY ALL)",
            measured(measures)
        )
    };
    [
        by_tool(tools, about("hints-by-tool", "Tools that declare each hint", &["measure"],
            "Out of the tools of servers that were read and whose annotations are known. A tool that only spells \
            out the specification's four defaults, as some SDKs do, counts under SDK defaults and under no single hint."), LATEST),
        whole.figure(about("hints-by-server", "Servers that declare each hint", &["measure"],
            "Out of the servers that were read and whose annotations are known: those with at least one such tool."),
            &sql(&MEASURES, "bool_or(holds)::BIGINT AS h, 1 AS n FROM measured")),
        by_tool(split, about("hints-by-ecosystem", "Tools that declare each hint, by ecosystem", &["ecosystem", "measure"],
            "Out of each ecosystem's tools, in servers that were read and whose annotations are known."), LATEST),
        gaps.figure(about("destructive-gap", "The destructive gap: tools with no destructiveHint", &["measure"],
            "Out of the tools that may change something, without those that carry SDK defaults. A client must \
            assume that a tool in the gap is destructive, and cannot tell it from one that really is."),
            &sql(&GAPS, "count_if(destructive_hint IS NULL) AS h, count(*) AS n FROM measured WHERE holds")),
    ]
}

pub(crate) fn by_snapshot(tables: &Tables, tallies: &Tallies) -> Result<Figure> {
    let (mut rates, mut snapshot) = (Rates::default(), String::new());
    let mut newest = HashMap::<String, ((Option<Timestamp>, TargetId), Option<&Tally>)>::new();
    tables.visit_captures(|row| {
        if row.snapshot_id != snapshot {
            add(
                &mut rates,
                Some(&snapshot),
                newest.values().filter_map(|(_, tally)| *tally),
            );
            newest.clear();
            snapshot.clone_from(&row.snapshot_id);
        }
        let rank = (row.published_at, row.target.clone());
        if newest
            .get(&row.server)
            .is_none_or(|(known, _)| *known < rank)
        {
            newest.insert(row.server.clone(), (rank, tallies.of(row)));
        }
    })?;
    add(
        &mut rates,
        Some(&snapshot),
        newest.values().filter_map(|(_, tally)| *tally),
    );
    Ok(by_tool(
        rates,
        about("hints-by-snapshot", "Tools that declare each hint, by snapshot", &["snapshot_id", "measure"],
            "Out of the tools of each server's newest version in that snapshot, where it was read and its \
            annotations are known. Snapshots may cover different servers."),
        "newest AS (
  SELECT snapshot_id, target, status, truncated FROM captures
  QUALIFY row_number() OVER (PARTITION BY snapshot_id, server ORDER BY published_at DESC NULLS LAST, target DESC) = 1),
counted AS (
  SELECT t.* FROM tools t JOIN newest USING (snapshot_id, target)
  WHERE status = 'ok' AND NOT truncated AND has_any_hint IS NOT NULL)",
    ))
}

pub(crate) fn month(time: Timestamp) -> String {
    time.strftime("%Y-%m").to_string()
}

/// Defines `standing`: the tools of each server's newest version at the end of each month.
fn standing(months: usize) -> String {
    format!("released AS (
  SELECT server, target, min(published_at) AS released_at FROM captures WHERE published_at IS NOT NULL GROUP BY ALL),
months AS (SELECT DISTINCT strftime(released_at, '%Y-%m') AS month FROM released ORDER BY month DESC LIMIT {months}),
newest AS (
  SELECT month, target FROM months JOIN released ON strftime(released_at, '%Y-%m') <= month
  QUALIFY row_number() OVER (PARTITION BY month, server ORDER BY released_at DESC, target DESC) = 1),
standing AS (
  SELECT month, t.* FROM version_tools t JOIN captures USING (snapshot_id, target) JOIN newest USING (target)
  WHERE status = 'ok' AND NOT truncated AND has_any_hint IS NOT NULL)")
}

pub(crate) fn by_month(tables: &Tables, tallies: &Tallies) -> Result<[Figure; 2]> {
    let mut dates = HashMap::<TargetId, Timestamp>::new();
    tables.visit_captures(|row| {
        if let Some(at) = row
            .published_at
            .filter(|at| dates.get(&row.target).is_none_or(|known| at < known))
        {
            dates.insert(row.target.clone(), at);
        }
    })?;
    let versions = tables.versions()?;
    let mut servers = HashMap::<_, BTreeMap<_, _>>::new();
    for (row, at) in versions
        .iter()
        .filter_map(|row| Some((row, *dates.get(&row.target)?)))
    {
        servers
            .entry(&row.server)
            .or_default()
            .insert((at, &row.target), (month(at), tallies.of(row)));
    }
    let months: BTreeSet<_> = servers
        .values()
        .flat_map(BTreeMap::values)
        .map(|(month, _)| month)
        .collect();
    let months: Vec<_> = months.into_iter().rev().take(MONTHS).collect();
    let at_each_end = |releases: &BTreeMap<_, (String, _)>| -> Vec<Option<&Tally>> {
        months
            .iter()
            .map(|end| releases.values().rfind(|(month, _)| month <= *end)?.1)
            .collect()
    };
    let servers: Vec<_> = servers.values().map(at_each_end).collect();
    let fixed: Vec<_> = servers
        .iter()
        .filter(|ends| ends.iter().take(PANEL_MONTHS).all(Option::is_some))
        .collect();
    let (mut all, mut panel) = (Rates::default(), Rates::default());
    for (at, month) in months.iter().enumerate() {
        add(
            &mut all,
            Some(month),
            servers.iter().filter_map(|ends| ends[at]),
        );
        if at < PANEL_MONTHS {
            add(
                &mut panel,
                Some(month),
                fixed.iter().filter_map(|ends| ends[at]),
            );
        }
    }
    let keys = &["month", "measure"];
    let all_note = format!(
        "Out of the tools of each server's newest stored version at the month's end, where it was \
        read and its annotations are known. It covers the last {MONTHS} months that had a release. \
        New servers move it too."
    );
    let panel_note = format!(
        "As by release month, but only for servers that count in every one of the last \
        {PANEL_MONTHS} months that had a release. Only their own changes move it."
    );
    let in_every_month = "counted AS (\n  FROM standing QUALIFY count(DISTINCT month) OVER (PARTITION BY server) = (SELECT count(*) FROM months))";
    Ok([
        by_tool(
            all,
            about(
                "hints-by-month",
                "Tools that declare each hint, by release month",
                keys,
                &all_note,
            ),
            &format!("{},\ncounted AS (FROM standing)", standing(MONTHS)),
        ),
        by_tool(
            panel,
            about(
                "hints-fixed-panel",
                "Tools that declare each hint, in a fixed panel of servers",
                keys,
                &panel_note,
            ),
            &format!("{},\n{in_every_month}", standing(PANEL_MONTHS)),
        ),
    ])
}

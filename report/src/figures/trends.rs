//! Annotation adoption over time.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use toolsweep_datasets::{Result, ServerRow, SnapshotKind};
use toolsweep_model::TargetId;

use crate::figures::{
    Figure, Population, Section,
    adoption::{OWN, measured},
    chart::date_label,
    hints::{MEASURES, Tallies, Tally},
    table::{About, Rates, Shape},
};

const MONTHS: usize = 36;
const PANEL_MONTHS: usize = 12;

/// A capture that was read, and whose annotations are known.
#[derive(Clone, Copy)]
struct Counted<'a> {
    tally: &'a Tally,
    is_imported: bool,
}

fn counter<'a>(
    all: &'a Population,
    tallies: &'a Tallies,
) -> impl Fn(&ServerRow) -> Option<Counted<'a>> {
    let imports = imports(all);
    move |row| {
        Some(Counted {
            tally: tallies.of(row)?,
            is_imported: imports.contains(&row.snapshot_id),
        })
    }
}

fn imports<'a>(all: &'a Population) -> HashSet<&'a String> {
    let imports = all
        .snapshots
        .iter()
        .filter(|snapshot| snapshot.kind == SnapshotKind::Import);
    imports.map(|snapshot| &snapshot.id).collect()
}

fn add<'a>(rates: &mut Rates, date: &str, servers: impl Iterator<Item = Counted<'a>> + Clone) {
    for (at, measure) in MEASURES.iter().enumerate() {
        let group = rates.group(&[date, measure.name]);
        for Counted { tally, is_imported } in servers.clone() {
            group.sums.add(tally.hits[at], tally.tools);
            group.imported += u64::from(is_imported);
        }
    }
}

/// `counted` defines the tools, each with its date and its snapshot.
fn trend(rates: Rates, about: About, counted: &str) -> Figure {
    let sql = format!(
        "{counted},\n{},
units AS (
  SELECT {}, server, kind = 'import' AS imported, count_if(holds) AS h, count(*) AS n
  FROM measured JOIN snapshots USING (snapshot_id) GROUP BY ALL)",
        measured(&MEASURES),
        about.keys.join(", "),
    );
    rates.figure(about, &sql).headed(|figure| {
        let own = figure.rows_of(&[OWN]);
        let [first, last] = [own.clone().next()?, own.clone().next_back()?]
            .map(|point| format!("{} ({})", point.percent(), date_label(point.keys()[0])));
        let course = if own.count() > 1 {
            format!("went from {first} to")
        } else {
            "was".to_owned()
        };
        Some(format!(
            "The share of tools with a hint of their own {course} {last}."
        ))
    })
}

pub(crate) fn by_snapshot(all: &Population, tallies: &Tallies) -> Result<Figure> {
    let (mut rates, mut snapshot) = (Rates::new(Shape::WithImports), String::new());
    let mut newest = HashMap::<String, ((Option<Timestamp>, TargetId), Option<Counted>)>::new();
    let counted = counter(all, tallies);
    all.visit_captures(|row| {
        if row.snapshot_id != snapshot {
            add(
                &mut rates,
                &snapshot,
                newest.values().filter_map(|(_, own)| *own),
            );
            newest.clear();
            snapshot.clone_from(&row.snapshot_id);
        }
        let rank = (row.published_at, row.target.clone());
        if newest
            .get(&row.server)
            .is_none_or(|(known, _)| *known < rank)
        {
            newest.insert(row.server.clone(), (rank, counted(row)));
        }
    })?;
    add(
        &mut rates,
        &snapshot,
        newest.values().filter_map(|(_, own)| *own),
    );
    Ok(trend(
        rates,
        Section::Adoption.about("hints-by-snapshot", "Tools that declare each hint, by snapshot", &["snapshot_id", "measure"],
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
  SELECT server, target, min(published_at) AS dated_at FROM captures WHERE published_at IS NOT NULL GROUP BY ALL),
dated AS (
  FROM released LEFT JOIN (SELECT DISTINCT target, snapshot_id FROM version_tools) USING (target)
  UNION ALL
  SELECT server, target, captured_at, snapshot_id FROM captures JOIN snapshots USING (snapshot_id)
  WHERE kind = 'import' AND target NOT IN (SELECT target FROM released)),
months AS (SELECT DISTINCT strftime(dated_at, '%Y-%m') AS month FROM dated ORDER BY month DESC LIMIT {months}),
newest AS (
  SELECT month, target, snapshot_id FROM months JOIN dated ON strftime(dated_at, '%Y-%m') <= month
  QUALIFY row_number() OVER (PARTITION BY month, server ORDER BY dated_at DESC, target DESC, snapshot_id DESC) = 1),
standing AS (
  SELECT month, t.* FROM tools t JOIN captures USING (snapshot_id, target) JOIN newest USING (snapshot_id, target)
  WHERE status = 'ok' AND NOT truncated AND has_any_hint IS NOT NULL)")
}

/// A server's versions and imported captures in order, each with its month.
type Course<'a> = BTreeMap<(Timestamp, TargetId, String), (String, Option<Counted<'a>>)>;

/// A version is dated by its release. An import of anything else is dated by its capture.
fn courses<'a>(all: &'a Population, tallies: &'a Tallies) -> Result<Vec<Course<'a>>> {
    let mut released = HashMap::<TargetId, Timestamp>::new();
    all.visit_captures(|row| {
        if let Some(at) = row.published_at {
            let first = released.entry(row.target.clone()).or_insert(at);
            *first = at.min(*first);
        }
    })?;
    let (counted, imports) = (counter(all, tallies), imports(all));
    let mut servers = HashMap::<_, Course>::new();
    let mut date = |row: &ServerRow, at| {
        let key = (at, row.target.clone(), row.snapshot_id.clone());
        servers
            .entry(row.server.clone())
            .or_default()
            .insert(key, (month(at), counted(row)));
    };
    for row in &all.versions {
        released.get(&row.target).inspect(|at| date(row, **at));
    }
    all.visit_captures(|row| {
        if imports.contains(&row.snapshot_id) && !released.contains_key(&row.target) {
            date(row, row.captured_at);
        }
    })?;
    Ok(servers.into_values().collect())
}

pub(crate) fn by_month(all: &Population, tallies: &Tallies) -> Result<[Figure; 2]> {
    let courses = courses(all, tallies)?;
    let months: BTreeSet<_> = courses
        .iter()
        .flat_map(BTreeMap::values)
        .map(|(month, _)| month)
        .collect();
    let months: Vec<_> = months.into_iter().rev().take(MONTHS).collect();
    let servers = Vec::from_iter(courses.iter().map(|course| {
        Vec::from_iter(
            months
                .iter()
                .map(|end| course.values().rfind(|(month, _)| month <= *end)?.1),
        )
    }));
    let fixed = Vec::from_iter(
        servers
            .iter()
            .filter(|ends| ends.iter().take(PANEL_MONTHS).all(Option::is_some)),
    );
    let [mut every, mut panel] = [Shape::WithImports; 2].map(Rates::new);
    for (at, month) in months.iter().enumerate() {
        add(
            &mut every,
            month,
            servers.iter().filter_map(|ends| ends[at]),
        );
        if at < PANEL_MONTHS {
            add(&mut panel, month, fixed.iter().filter_map(|ends| ends[at]));
        }
    }
    let keys = &["month", "measure"];
    let every_note = format!(
        "Out of the tools of each server's newest stored version at the month's end, where it was read and its \
        annotations are known. A version counts from its release, and an imported list from its capture. It covers \
        the last {MONTHS} months that had either. New servers move it too."
    );
    let panel_note = format!(
        "As by month, but only for servers that count in every one of the last {PANEL_MONTHS} such months. Only \
        their own changes move it."
    );
    let in_every_month = "counted AS (\n  FROM standing QUALIFY count(DISTINCT month) OVER (PARTITION BY server) = (SELECT count(*) FROM months))";
    Ok([
        trend(
            every,
            Section::Adoption.about(
                "hints-by-month",
                "Tools that declare each hint, by month",
                keys,
                &every_note,
            ),
            &format!("{},\ncounted AS (FROM standing)", standing(MONTHS)),
        ),
        trend(
            panel,
            Section::Adoption.about(
                "hints-fixed-panel",
                "Tools that declare each hint, in a fixed panel of servers",
                keys,
                &panel_note,
            ),
            &format!("{},\n{in_every_month}", standing(PANEL_MONTHS)),
        ),
    ])
}

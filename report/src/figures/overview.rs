//! Coverage, findings and scores, with each server once.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use toolsweep_datasets::{Result, ServerRow, Tables};
use toolsweep_model::Status;

use crate::figures::{
    Figure, Section,
    hints::Tallies,
    table::{About, Rates},
};

const KNOWN: &str = "known AS (
  SELECT CASE WHEN status IS NULL THEN 'never planned' WHEN status <> 'ok' THEN status
    WHEN truncated THEN 'truncated' ELSE 'ok' END AS ended
  FROM (SELECT DISTINCT unnest(targets) AS server FROM listings WHERE status <> 'deleted')
  FULL JOIN latest_captures USING (server))";

pub(crate) fn coverage(tables: &Tables, servers: &[ServerRow]) -> Result<Vec<Figure>> {
    let mut unplanned = tables.listed_servers()?;
    servers
        .iter()
        .for_each(|row| _ = unplanned.remove(&row.server));
    let ending = |row: &ServerRow| {
        if row.status == Status::Ok && row.truncated {
            "truncated"
        } else {
            row.status.as_str()
        }
    };
    let known: Vec<_> = servers
        .iter()
        .map(ending)
        .chain(unplanned.iter().map(|_| "never planned"))
        .collect();
    let untried = ["never planned", "not_run", "harness_error", "unsupported"];
    let (mut stages, mut unread) = (Rates::default(), Rates::most_first());
    stages.add_servers(&["1. listed"], known.iter().map(|_| true));
    stages.add_servers(
        &["2. attempted"],
        known.iter().map(|ended| !untried.contains(ended)),
    );
    stages.add_servers(&["3. read"], known.iter().map(|ended| *ended == "ok"));
    for outcome in known
        .iter()
        .filter(|ended| **ended != "ok")
        .collect::<BTreeSet<_>>()
    {
        unread.add_servers(&[outcome], known.iter().map(|ended| ended == outcome));
    }
    let stages = stages.figure(
        About {
            id: "coverage",
            section: Section::Coverage,
            title: "Servers listed, attempted and read",
            note: "Out of all servers that a crawl listed or a snapshot named. Read means that the \
                newest version gave its whole tool list. Nothing is known of the others: they are \
                not clean.",
            keys: &["stage"],
        },
        &format!(
            "{KNOWN},
units AS (
  SELECT unnest(['1. listed', '2. attempted', '3. read']) AS stage,
    unnest([true, ended NOT IN ('{}'), ended = 'ok'])::BIGINT AS h, 1 AS n
  FROM known)",
            untried.join("', '")
        ),
    );
    let unread = unread.figure(
        About {
            id: "coverage-unread",
            section: Section::Coverage,
            title: "Why servers were not read",
            note: "Out of all listed servers, by how the newest capture of the newest version \
                ended.",
            keys: &["outcome"],
        },
        &format!(
            "{KNOWN},
units AS (
  SELECT outcome, (ended = outcome)::BIGINT AS h, 1 AS n
  FROM known, (SELECT DISTINCT ended AS outcome FROM known WHERE ended <> 'ok'))"
        ),
    );
    Ok(vec![stages, unread])
}

pub(crate) fn findings(
    tables: &Tables,
    servers: &[ServerRow],
    tallies: &Tallies,
) -> Result<Figure> {
    let read = || {
        servers
            .iter()
            .filter(|row| row.is_good())
            .filter_map(|row| Some((row, row.offer.as_deref()?)))
    };
    let offers: HashSet<_> = read().map(|(_, offer)| offer).collect();
    let mut found = BTreeMap::<_, HashSet<&str>>::new();
    tables.visit_rules(|offer, rule, category| {
        if let Some(offer) = offers
            .get(offer)
            .filter(|_| !matches!(category, "drift" | "supply-chain"))
        {
            found
                .entry((rule.to_owned(), category.to_owned()))
                .or_default()
                .insert(offer);
        }
    })?;
    let mut rates = Rates::most_first();
    for ((rule, category), offers) in &found {
        let checked =
            read().filter(|(row, _)| category != "annotation" || tallies.of(row).is_some());
        rates.add_servers(
            &[rule, category],
            checked.map(|(_, offer)| offers.contains(offer)),
        );
    }
    Ok(rates.figure(
        About {
            id: "findings-by-rule",
            section: Section::Findings,
            title: "Servers with a finding, by rule",
            note: "Out of the servers that were read; for annotation rules, those whose \
                annotations are known. An import is checked only on the fields that it kept. A \
                finding is a rule's match, not a confirmed attack.",
            keys: &["rule", "category"],
        },
        "good AS (
  SELECT server, server IN (SELECT server FROM latest_tools WHERE has_any_hint IS NOT NULL) AS knows_hints
  FROM latest_captures WHERE status = 'ok' AND NOT truncated),
found AS (
  SELECT DISTINCT server, rule, category, 1 AS hit FROM latest_findings JOIN good USING (server)
  WHERE category NOT IN ('drift', 'supply-chain')),
units AS (
  SELECT rule, category, coalesce(hit, 0) AS h, 1 AS n
  FROM good CROSS JOIN (SELECT DISTINCT rule, category FROM found) LEFT JOIN found USING (server, rule, category)
  WHERE knows_hints OR category <> 'annotation')",
    ))
}

pub(crate) fn safety(servers: &[ServerRow]) -> Figure {
    let totals = servers.iter().filter_map(|row| row.scores.safety.total);
    let tenths: Vec<_> = totals.map(|total| ((total * 10.0) as u8).min(9)).collect();
    let mut rates = Rates::default();
    for band in 0..10 {
        let name = format!(
            "{:.1} to {:.1}",
            f64::from(band) / 10.0,
            f64::from(band + 1) / 10.0
        );
        rates.add_servers(&[&name], tenths.iter().map(|tenth| *tenth == band));
    }
    rates.figure(
        About {
            id: "safety",
            section: Section::Scores,
            title: "Servers by safety score",
            note: "Out of the servers that have a safety score; higher is safer. A band holds its \
                lower end, and the last holds 1.0 too.",
            keys: &["safety"],
        },
        "scored AS (SELECT least(floor(safety.total * 10), 9) AS tenth FROM latest_scores WHERE safety.total IS NOT NULL),
units AS (
  SELECT printf('%.1f to %.1f', band / 10, (band + 1) / 10) AS safety, (tenth = band)::BIGINT AS h, 1 AS n
  FROM scored, range(10) bands(band))",
    )
}

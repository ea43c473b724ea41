//! How often servers change, and when.

use std::collections::{BTreeMap, HashMap, HashSet};

use toolsweep_datasets::{Result, Tables};
use toolsweep_model::DriftRow;

use crate::figures::{
    Cell, Figure, Section,
    adoption::month,
    table::{About, Rates},
};

const KINDS: [&str; 3] = ["any change", "rug pull", "silent change"];

fn about<'a>(id: &'a str, title: &'a str, keys: &'a [&'a str], note: &'a str) -> About<'a> {
    About {
        id,
        section: Section::Drift,
        title,
        note,
        keys,
    }
}

pub(crate) fn figures(tables: &Tables) -> Result<[Figure; 3]> {
    let mut first_read = HashMap::<String, HashMap<_, _>>::new();
    let mut rechecked = HashSet::new();
    tables.visit_captures(|row| {
        if row.is_good() {
            let targets = first_read.entry(row.server.clone()).or_default();
            if *targets.entry(row.target.clone()).or_insert(row.captured_at) != row.captured_at {
                rechecked.insert(row.server.clone());
            }
        }
    })?;
    let mut compared = rechecked.clone();
    compared.extend(
        first_read
            .into_iter()
            .filter(|(_, targets)| targets.len() > 1)
            .map(|(server, _)| server),
    );
    let changes = tables.drift(|_| true)?;
    Ok([
        by_kind(&changes, &compared),
        silent(&changes, &rechecked),
        timeline(&changes),
    ])
}

fn by_kind(changes: &[DriftRow], compared: &HashSet<String>) -> Figure {
    let mut kinds = HashMap::<_, HashSet<_>>::new();
    for row in changes.iter().filter(|row| compared.contains(&row.server)) {
        kinds
            .entry(row.change.as_str())
            .or_default()
            .insert(&row.server);
    }
    let mut rates = Rates::most_first();
    for (kind, servers) in kinds {
        rates.add_servers(
            &[kind],
            compared.iter().map(|server| servers.contains(server)),
        );
    }
    rates.figure(
        about("drift-by-kind", "Servers that changed, by kind of change", &["change"],
            "Out of the servers that were read at least twice, in two versions or at two times. A server with a \
            longer history has had more chances to change."),
        "compared AS (
  SELECT server FROM captures WHERE status = 'ok' AND NOT truncated
  GROUP BY server HAVING count(DISTINCT (target, captured_at)) > 1),
changed AS (SELECT DISTINCT server, change, 1 AS hit FROM drift JOIN compared USING (server)),
units AS (
  SELECT change, coalesce(hit, 0) AS h, 1 AS n
  FROM compared CROSS JOIN (SELECT DISTINCT change FROM changed) LEFT JOIN changed USING (server, change))",
    )
}

fn silent(changes: &[DriftRow], rechecked: &HashSet<String>) -> Figure {
    let mut rates = Rates::default();
    let mut add = |name, holds: fn(&DriftRow) -> bool| {
        let servers: HashSet<_> = changes
            .iter()
            .filter(|row| row.silent && holds(row))
            .map(|row| &row.server)
            .collect();
        rates.add_servers(
            &[name],
            rechecked.iter().map(|server| servers.contains(server)),
        );
    };
    add("any silent change", |_| true);
    add("from a dependency", |row| row.from_dependency);
    add("rug pull", |row| row.rug_pull);
    rates.figure(
        about("drift-silent", "Servers that changed with no new version", &["measure"],
            "Out of the servers of which one version or address was read at two times."),
        "rechecked AS (
  SELECT DISTINCT server FROM captures WHERE status = 'ok' AND NOT truncated
  GROUP BY server, target HAVING count(DISTINCT captured_at) > 1),
changed AS (
  SELECT server, [true, bool_or(from_dependency), bool_or(rug_pull)] AS hit FROM drift WHERE silent GROUP BY server),
units AS (
  SELECT unnest(['any silent change', 'from a dependency', 'rug pull']) AS measure,
    unnest(coalesce(hit, [false, false, false]))::BIGINT AS h, 1 AS n
  FROM rechecked LEFT JOIN changed USING (server))",
    )
}

fn timeline(changes: &[DriftRow]) -> Figure {
    let mut months = BTreeMap::<_, [HashSet<_>; KINDS.len()]>::new();
    for row in changes {
        let kinds = months.entry(month(row.changed_at)).or_default();
        for (servers, holds) in kinds.iter_mut().zip([true, row.rug_pull, row.silent]) {
            servers.extend(holds.then_some(&row.server));
        }
    }
    let rows = months.iter().flat_map(|(month, kinds)| {
        KINDS.iter().zip(kinds).map(|(kind, servers)| {
            vec![
                Cell::Text(month.clone()),
                Cell::Text((*kind).into()),
                Cell::Count(servers.len() as u64),
            ]
        })
    });
    let sql = format!(
        "WITH measured AS (
  SELECT strftime(changed_at, '%Y-%m') AS month, server,
    unnest(['{}']) AS measure, unnest([true, rug_pull, silent]) AS holds
  FROM drift)
SELECT month, measure, count(DISTINCT server) FILTER (holds) AS servers
FROM measured GROUP BY ALL ORDER BY month, measure;\n",
        KINDS.join("', '")
    );
    about("drift-timeline", "Servers that changed, by month", &["month", "measure"],
        "Counts, not rates: they grow with the number of servers watched. A change is dated by its release, or \
        else by its first capture. A month with no change has no row.").with(&["servers"], sql, rows.collect())
}

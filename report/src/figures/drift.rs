//! How often servers change, and when.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;
use toolsweep_analysis::{rule, rules};
use toolsweep_datasets::{Result, ServerRow};
use toolsweep_model::{ChangeKind, DriftRow, Status, TargetId, text::count};

use crate::figures::{
    Cell, Figure, Population, Section,
    table::{Rates, Shape, quoted},
    trends::month,
};

const KINDS: [&str; 3] = ["any change", "rug pull", "silent change"];

/// What a server needs two captures of, for a change to show: a name, and a test in SQL and in Rust.
type Sight = (&'static str, &'static str, fn(&ServerRow) -> bool);

const SIGHTS: [Sight; 9] = [
    ("tools", "was_read", ServerRow::is_good),
    (
        "descriptions",
        "was_read AND coalesce(list_contains(known_fields, 'description'), true)",
        |row| row.is_good() && row.knows("description"),
    ),
    (
        "schemas",
        "was_read AND has_schemas AND coalesce(list_contains(known_fields, 'inputSchema'), true)",
        |row| row.is_good() && row.has_schemas && row.knows("inputSchema"),
    ),
    (
        "hints",
        "was_read AND coalesce(list_contains(known_fields, 'annotations'), true)",
        |row| row.is_good() && row.knows("annotations"),
    ),
    ("everything", "was_read AND known_fields IS NULL", |row| {
        row.is_good() && row.known_fields.is_none()
    }),
    ("attempts", "was_tried", was_tried),
    (
        "registry",
        "was_tried AND ecosystem IN ('npm', 'pypi')",
        |row| was_tried(row) && row.target.package().is_some(),
    ),
    ("releases", "observed IS NOT NULL", |row| {
        row.observed.is_some()
    }),
    ("behaviour", "observation_gaps IS NOT NULL", |row| {
        row.observation.is_some()
    }),
];
const ATTEMPTS: &str = "attempts AS (
  SELECT *, status = 'ok' AND NOT truncated AS was_read,
    status NOT IN ('not_run', 'harness_error', 'unsupported') AS was_tried FROM captures)";

fn was_tried(row: &ServerRow) -> bool {
    row.was_attempted() && row.status != Status::Unsupported
}

fn sight_for(change: &str) -> &'static str {
    match (change, change.split('-').next().unwrap_or(change)) {
        ("left-registry", _) => "registry",
        ("stopped-starting" | "started-again" | "env-demanded", _) => "attempts",
        _ if rule(change).is_some_and(|rule| rule.needs_observing()) => "behaviour",
        _ if rule(change).is_some() => "releases",
        (_, "description") => "descriptions",
        (_, "parameter") => "schemas",
        (_, "hint") => "hints",
        (_, "title" | "output" | "instructions" | "prompt" | "resource") => "everything",
        _ => "tools",
    }
}

pub(crate) fn figures(all: &Population) -> Result<[Figure; 3]> {
    Ok([by_kind(all)?, silent(all)?, timeline(&all.changes)])
}

fn by_kind(all: &Population) -> Result<Figure> {
    // For each sight: a server's first such capture, and whether it has another.
    let mut seen = HashMap::<String, [Option<(TargetId, Timestamp, bool)>; SIGHTS.len()]>::new();
    all.visit_captures(|row| {
        let own = seen.entry(row.server.clone()).or_default();
        for (first, _) in own
            .iter_mut()
            .zip(SIGHTS)
            .filter(|(_, (.., holds))| holds(row))
        {
            let (target, at, is_twice) =
                first.get_or_insert_with(|| (row.target.clone(), row.captured_at, false));
            *is_twice |= (&*target, *at) != (&row.target, row.captured_at);
        }
    })?;
    let mut kinds = HashMap::<_, HashSet<_>>::new();
    for row in &all.changes {
        kinds
            .entry(row.change.as_str())
            .or_default()
            .insert(&row.server);
    }
    let mut rates = Rates::new(Shape::MostFirst);
    for (kind, changed) in kinds {
        let sight = sight_for(kind);
        let at = SIGHTS
            .iter()
            .position(|(name, ..)| *name == sight)
            .unwrap_or_default();
        let twice = seen
            .iter()
            .filter(|(_, own)| matches!(own[at], Some((.., true))));
        let listed = all.crawled_twice.iter().filter(|_| sight == "registry");
        let could: HashSet<_> = twice
            .map(|(server, _)| server)
            .chain(listed)
            .chain(changed.iter().copied())
            .collect();
        rates.add_servers(&[kind], could.iter().map(|server| changed.contains(server)));
    }

    let of_releases = rules()
        .iter()
        .filter(|rule| rule.compares_releases())
        .map(|rule| rule.id);
    let every_kind = ChangeKind::OF_SERVERS
        .iter()
        .map(ChangeKind::as_str)
        .chain(of_releases);
    let needs = SIGHTS.map(|(sight, ..)| {
        format!(
            "('{sight}', [{}])",
            quoted(every_kind.clone().filter(|kind| sight_for(kind) == sight))
        )
    });
    let sql = format!(
        "{ATTEMPTS},
needs AS (SELECT sight, unnest(changes) AS change FROM (VALUES\n  {}) listed(sight, changes)),
twice AS (
  SELECT server, sight FROM (
    SELECT server, target, captured_at, unnest([{}]) AS sight,
      unnest([{}]) AS holds
    FROM attempts)
  WHERE holds GROUP BY ALL HAVING count(DISTINCT (target, captured_at)) > 1
  UNION
  SELECT server, 'registry' FROM (SELECT snapshot_id, unnest(targets) AS server FROM listings)
  GROUP BY server HAVING count(DISTINCT snapshot_id) > 1),
changed AS (SELECT DISTINCT server, change, 1 AS hit FROM drift),
units AS (
  SELECT change, coalesce(hit, 0) AS h, 1 AS n
  FROM (FROM twice JOIN needs USING (sight) WHERE change IN (SELECT change FROM changed))
  FULL JOIN changed USING (server, change))",
        needs.join(",\n  "),
        quoted(SIGHTS.map(|(name, ..)| name)),
        SIGHTS.map(|(_, sql, _)| sql).join(",\n        "),
    );
    let about = Section::Drift.about(
        "drift-by-kind",
        "Servers that changed, by kind of change",
        &["change"],
        "Out of the servers that could have shown such a change: those with two captures of what it is about. A \
        supply-chain change needs two of a package, and leaving needs two of a package or two crawls. A server with a \
        longer history has had more chances to change.",
    );
    Ok(rates.figure(about, &sql).headed(|figure| {
        let most = figure.points().next()?;
        Some(format!(
            "The most common change is “{}”, on {} of the servers that could show it.",
            most.shown()[0],
            most.label()
        ))
    }))
}

fn silent(all: &Population) -> Result<Figure> {
    #[derive(Default)]
    struct Attempts {
        first_read: Option<Timestamp>,
        last_tried: Option<Timestamp>,
        was_installed: bool,
    }
    let mut targets = HashMap::<TargetId, Attempts>::new();
    all.visit_captures(|row| {
        let (own, at) = (
            targets.entry(row.target.clone()).or_default(),
            row.captured_at,
        );
        own.first_read = own
            .first_read
            .into_iter()
            .chain(row.is_good().then_some(at))
            .min();
        own.last_tried = own.last_tried.max(was_tried(row).then_some(at));
        own.was_installed |= row.dependencies.is_some();
    })?;
    let mut rechecked = HashMap::<_, bool>::new();
    for (target, own) in targets
        .iter()
        .filter(|(_, own)| own.first_read.is_some() && own.first_read < own.last_tried)
    {
        *rechecked.entry(target.server()).or_default() |= own.was_installed;
    }
    let mut rates = Rates::default();
    let mut add = |name, needs_install: bool, holds: fn(&DriftRow) -> bool| {
        let changed = all.changes.iter().filter(|row| row.silent && holds(row));
        let changed: HashSet<_> = changed.map(|row| row.server.as_str()).collect();
        let could = rechecked
            .iter()
            .filter(|(_, was_installed)| **was_installed || !needs_install);
        rates.add_servers(&[name], could.map(|(server, _)| changed.contains(server)));
    };
    add("any silent change", false, |_| true);
    add("from a dependency", true, |row| row.from_dependency);
    add("rug pull", false, |row| row.rug_pull);
    let sql = format!("{ATTEMPTS},
rechecked AS (
  SELECT server, bool_or(was_installed) AS was_installed FROM (
    SELECT server, bool_or(dependencies IS NOT NULL) AS was_installed FROM attempts GROUP BY server, target
    HAVING min(captured_at) FILTER (was_read) < max(captured_at) FILTER (was_tried))
  GROUP BY server),
changed AS (
  SELECT server, [true, bool_or(from_dependency), bool_or(rug_pull)] AS hit FROM drift WHERE silent GROUP BY server),
units AS (
  SELECT unnest(['any silent change', 'from a dependency', 'rug pull']) AS measure,
    unnest(coalesce(hit, [false, false, false]))::BIGINT AS h, unnest([1, was_installed::INT, 1]) AS n
  FROM rechecked LEFT JOIN changed USING (server))");
    let about = Section::Drift.about(
        "drift-silent",
        "Servers that changed with no new version",
        &["measure"],
        "Out of the servers of which one version or address was read and later tried again, even if it had gone by then. \
        Only an installed package can change through a dependency.",
    );
    Ok(rates.figure(about, &sql).headed(|figure| {
        Some(format!(
            "{} of rechecked servers changed with no new version.",
            figure.points().next()?.label()
        ))
    }))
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
    unnest([{}]) AS measure, unnest([true, rug_pull, silent]) AS holds
  FROM drift)
SELECT month, measure, count(DISTINCT server) FILTER (holds) AS servers
FROM measured GROUP BY ALL ORDER BY month, measure;\n",
        quoted(KINDS)
    );
    Section::Drift.about("drift-timeline", "Servers that changed, by month", &["month", "measure"],
        "Counts, not rates: they grow with the number of servers watched. A change is dated by its release, or \
        else by its first capture. A month with no change has no row.").with(&["servers"], sql, rows.collect())
        .headed(|figure| {
            let last = figure.rows_of(&KINDS[..1]).next_back()?;
            Some(format!("{} changed in {}, the last month with any change.", count(last.value() as usize, "server"), last.keys()[0]))
        })
}

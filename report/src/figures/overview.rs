//! Verdicts, coverage, findings and scores, with each server once.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use toolsweep_analysis::{Need, Rule, behaviour::is_undisclosed, rules};
use toolsweep_datasets::{Result, ServerRow};
use toolsweep_model::{Observe, Status, Verdict};

use crate::figures::{
    Figure, Population, Section,
    table::{About, Rates, Shape, quoted},
};

/// The most pressing first.
pub const VERDICTS: [Verdict; 4] = [
    Verdict::Alarm,
    Verdict::Review,
    Verdict::Unverified,
    Verdict::Clear,
];
const LISTED: &str = "1. listed";

pub(crate) fn verdicts(all: &Population) -> Figure {
    let given = all.servers.iter().map(|row| row.verdict);
    let given = given.chain(all.never_planned.iter().map(|_| Verdict::Unverified));
    let mut rates = Rates::default();
    for verdict in VERDICTS {
        rates.add_servers(&[verdict.as_str()], given.clone().map(|own| own == verdict));
    }
    let about = About {
        id: "verdicts",
        section: Section::Verdicts,
        title: "Servers by verdict",
        note: "Out of all listed servers, each by its newest version. One that was never captured is not verified.",
        keys: &["verdict"],
    };
    let sql = format!(
        "given AS (SELECT coalesce(verdict, 'unverified') AS own FROM ({}) FULL JOIN latest_scores USING (server)),
units AS (SELECT verdict, (own = verdict)::BIGINT AS h, 1 AS n FROM given, unnest([{}]) kinds(verdict))",
        all.listed_sql(),
        quoted(VERDICTS.map(Verdict::as_str)),
    );
    rates.figure(about, &sql).headed(|figure| {
        let [alarm, unverified] =
            [["alarm"], ["unverified"]].map(|keys| Some(figure.rows_of(&keys).next()?.label()));
        Some(format!(
            "{} of servers have an alarm, and {} are not verified.",
            alarm?, unverified?
        ))
    })
}

pub(crate) fn coverage(all: &Population) -> [Figure; 2] {
    let known_sql = format!(
        "known AS (
  SELECT CASE WHEN status IS NULL THEN 'never planned' WHEN status <> 'ok' THEN status
    WHEN truncated THEN 'truncated' ELSE 'ok' END AS ended
  FROM ({})
  FULL JOIN latest_captures USING (server))",
        all.listed_sql()
    );
    let ending = |row: &ServerRow| {
        if row.status == Status::Ok && row.truncated {
            "truncated"
        } else {
            row.status.as_str()
        }
    };
    let known: Vec<_> = all
        .servers
        .iter()
        .map(ending)
        .chain(all.never_planned.iter().map(|_| "never planned"))
        .collect();
    let untried = ["never planned", "not_run", "harness_error", "unsupported"];
    let (mut stages, mut unread) = (
        Rates::new(Shape::Certain(LISTED)),
        Rates::new(Shape::MostFirst),
    );
    stages.add_servers(&[LISTED], known.iter().map(|_| true));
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
            "{known_sql},
units AS (
  SELECT unnest(['1. listed', '2. attempted', '3. read']) AS stage,
    unnest([true, ended NOT IN ({}), ended = 'ok'])::BIGINT AS h, 1 AS n
  FROM known)",
            quoted(untried)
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
            "{known_sql},
units AS (
  SELECT outcome, (ended = outcome)::BIGINT AS h, 1 AS n
  FROM known, (SELECT DISTINCT ended AS outcome FROM known WHERE ended <> 'ok'))"
        ),
    );
    [
        stages.headed(|figure| {
            Some(format!(
                "{} of listed servers were read in full.",
                figure.rows_of(&["3. read"]).next()?.label()
            ))
        }),
        unread.headed(|figure| {
            let most = figure.points().next()?;
            Some(format!(
                "The most common reason is “{}”, for {} of listed servers.",
                most.shown()[0],
                most.label()
            ))
        }),
    ]
}

/// Whether a rule with this need could have found anything in the capture.
fn meets(need: Need, row: &ServerRow) -> bool {
    match need {
        Need::Field(field) => {
            row.is_good() && row.knows(field) && (row.has_schemas || field != "inputSchema")
        }
        Need::Observed(Observe::Calls) => {
            row.is_good() && row.observation.is_some() && row.observed == Some(Observe::Calls)
        }
        Need::Observed(_) => row.observation.is_some(),
    }
}

/// As `meets`.
const MEETS: &str = "CASE need
    WHEN 'start' THEN observation_gaps IS NOT NULL
    WHEN 'calls' THEN was_read AND observation_gaps IS NOT NULL AND observed = 'calls'
    ELSE was_read AND coalesce(list_contains(known_fields, need), true) AND (has_schemas OR need <> 'inputSchema') END";

pub(crate) fn findings(all: &Population) -> Result<Figure> {
    let counted = rules().iter().filter(|rule| !is_undisclosed(rule.id));
    let counted: BTreeMap<_, (&Rule, _)> = counted
        .filter_map(|rule| Some((rule.id, (rule, rule.need()?))))
        .collect();
    let wanted: HashSet<_> = all
        .servers
        .iter()
        .flat_map(ServerRow::finding_keys)
        .map(String::as_str)
        .collect();
    let mut found = BTreeMap::<_, HashSet<&str>>::new();
    all.tables.visit_rules(|key, rule| {
        if let Some((key, (id, _))) = wanted.get(key).zip(counted.get_key_value(rule)) {
            found.entry(*id).or_default().insert(key);
        }
    })?;
    let mut rates = Rates::new(Shape::MostFirst);
    for (id, holders) in found {
        let (rule, need) = counted[id];
        let hits = all.servers.iter().filter_map(|row| {
            let is_hit = row.finding_keys().any(|key| holders.contains(key.as_str()));
            (meets(need, row) || (is_hit && row.is_good())).then_some(is_hit)
        });
        if hits.clone().any(|is_hit| is_hit) {
            rates.add_servers(&[id, rule.category.as_str()], hits);
        }
    }
    let mut by_need = BTreeMap::<_, Vec<_>>::new();
    for (id, (_, need)) in &counted {
        let name = match need {
            Need::Field(field) => field,
            Need::Observed(depth) => depth.as_str(),
        };
        by_need.entry(name).or_default().push(*id);
    }
    let needs = by_need
        .into_iter()
        .map(|(need, ids)| format!("('{need}', [{}])", quoted(ids)));
    let sql = format!(
        "needs AS (SELECT need, unnest(rules) AS rule FROM (VALUES\n  {}) listed(need, rules)),
found AS (SELECT DISTINCT server, rule, category, true AS is_hit FROM latest_findings JOIN needs USING (rule)),
units AS (
  SELECT rule, category, coalesce(is_hit, false)::BIGINT AS h, 1 AS n
  FROM (SELECT *, status = 'ok' AND NOT truncated AS was_read FROM latest_captures)
  CROSS JOIN (SELECT DISTINCT rule, category, need FROM found JOIN needs USING (rule))
  LEFT JOIN found USING (server, rule, category)
  WHERE (is_hit AND was_read) OR {MEETS}
  QUALIFY bool_or(is_hit) OVER (PARTITION BY rule))",
        Vec::from_iter(needs).join(",\n  ")
    );
    let about = About {
        id: "findings-by-rule",
        section: Section::Findings,
        title: "Servers with a finding, by rule",
        note: "Out of the servers in which the rule could have found something: those that were read and whose \
            descriptions, schemas or annotations are known, or those that were observed. A finding is a rule's \
            match, not a confirmed attack.",
        keys: &["rule", "category"],
    };
    Ok(rates.figure(about, &sql).headed(|figure| {
        let most = figure.points().next()?;
        Some(format!(
            "The most common finding is “{}”, on {} of the servers that could show it.",
            most.shown()[0],
            most.label()
        ))
    }))
}

pub(crate) fn safety(all: &Population) -> Figure {
    let totals = all.servers.iter().filter_map(|row| row.scores.safety.total);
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
    ).headed(|figure| {
        let most = figure.points().max_by(|a, b| a.value().total_cmp(&b.value()))?;
        Some(format!("The most common safety score is {}, for {} of scored servers.", most.shown()[0], most.label()))
    })
}

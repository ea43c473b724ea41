//! What observed packages did: whether their hints held, and what they did unasked.

use std::collections::{HashMap, HashSet};

use toolsweep_analysis::behaviour::CallEffects;
use toolsweep_datasets::{Result, tables::SeenAct};
use toolsweep_model::{ActKind, CallOutcome, Hints, Phase, Status};

use crate::figures::{
    Figure, Population, Section,
    table::{Rates, quoted},
};

const CLAIMS: [&str; 4] = [
    "closed world",
    "may reach outside",
    "may write",
    "read-only",
];
/// A call can show these two false. The others promise nothing.
const PROMISES: [&str; 2] = [CLAIMS[0], CLAIMS[3]];
const RESULTS: [(&str, Option<bool>); 3] = [
    ("borne out", Some(true)),
    ("contradicted", Some(false)),
    ("showed nothing", None),
];
/// Defines `tested`: each claim of a tool that was called, and whether the call bore it out.
const TESTED: &str = "called AS (
  SELECT server, read_only_hint, open_world_hint, wrote, reached_outside, sdk_default_hints
  FROM latest_tools JOIN latest_tool_calls USING (server, name) JOIN latest_captures USING (server)
  WHERE status = 'ok' AND NOT truncated AND outcome <> 'not_called'
  QUALIFY tool_index = min(tool_index) OVER (PARTITION BY server, name)),
tested AS (
  SELECT server, claim, if(is_promise, NOT did, nullif(did, false)) AS is_true, is_promise FROM (
    SELECT server, unnest([read_only_hint, NOT open_world_hint]) AS is_promise, unnest([wrote, reached_outside]) AS did,
      unnest([if(read_only_hint, 'read-only', 'may write'), if(open_world_hint, 'may reach outside', 'closed world')]) AS claim
    FROM called WHERE NOT sdk_default_hints)
  WHERE is_promise IS NOT NULL)";

fn tested(
    hints: Hints,
    effects: &CallEffects,
) -> impl Iterator<Item = (&'static str, Option<bool>)> {
    let claims = [
        hints.read_only.map(|is| {
            (
                CLAIMS[if is { 3 } else { 2 }],
                effects.bears_out_read_only(is),
            )
        }),
        hints
            .open_world
            .map(|is| (CLAIMS[usize::from(is)], effects.bears_out_open_world(is))),
    ];
    claims
        .into_iter()
        .flatten()
        .filter(move |_| !hints.are_sdk_defaults())
}

pub(crate) fn hint_truth(all: &Population) -> Result<[Figure; 2]> {
    let observed = all.servers.iter().filter(|row| row.is_good());
    let observed = Vec::from_iter(
        observed.filter_map(|row| row.offer.as_deref().zip(row.observation.as_deref())),
    );
    let mut declared: HashMap<_, HashMap<String, Hints>> = observed
        .iter()
        .map(|(offer, _)| (*offer, HashMap::new()))
        .collect();
    all.tables.visit_hints(|offer, name, hints| {
        if let Some((tools, name)) = declared.get_mut(offer).zip(name) {
            // A call goes by name, so it says nothing of a later namesake.
            tools.entry(name.to_owned()).or_insert(hints);
        }
    })?;
    let offers: HashMap<_, _> = observed.iter().map(|(offer, key)| (*key, *offer)).collect();
    let mut servers = HashMap::<String, Vec<_>>::new();
    all.tables.visit_calls(
        |key| offers.contains_key(key),
        |key, call| {
            let hints = declared[offers[key.as_str()]].get(&call.name);
            if let Some(hints) = hints.filter(|_| call.outcome != CallOutcome::NotCalled) {
                servers
                    .entry(key)
                    .or_default()
                    .extend(tested(*hints, &call.effects));
            }
        },
    )?;
    let (mut results, mut truth) = (Rates::default(), Rates::default());
    for claims in servers.values() {
        for claim in CLAIMS {
            let count = |wanted| {
                claims
                    .iter()
                    .filter(|tested| **tested == (claim, wanted))
                    .count() as u64
            };
            let [held, broken, unknown] = RESULTS.map(|(_, result)| count(result));
            let is_promise = PROMISES.contains(&claim);
            for (name, result) in RESULTS
                .into_iter()
                .filter(|(_, result)| is_promise || *result != Some(false))
            {
                results
                    .group(&[claim, name])
                    .sums
                    .add(count(result), held + broken + unknown);
            }
            if is_promise {
                truth.group(&[claim]).sums.add(held, held + broken);
            }
        }
    }
    let truth = truth.figure(
        Section::Behaviour.about("hints-true", "How often a hint is true", &["claim"],
            "Out of the tools that declare readOnlyHint true, or openWorldHint false, and whose call showed something either \
            way. The calls had made-up arguments, so a hint that held for them may fail for others. A closed world may \
            include this machine, and an address that the user sets."),
        &format!("{TESTED},\nunits AS (\n  SELECT claim, server, count_if(is_true) AS h, count(is_true) AS n FROM tested WHERE is_promise GROUP BY ALL)"),
    );
    let results = results.figure(
        Section::Behaviour.about("hints-tested", "What calls showed of each declared hint", &["claim", "result"],
            "Out of the tools that were called and that declare the hint, without those that carry SDK defaults. A call shows \
            nothing if it failed, or if what it sent may or may not be a change. No call can contradict “may”."),
        &format!("{TESTED},
units AS (
  SELECT claim, result, server, count_if(is_true IS NOT DISTINCT FROM wanted) AS h, count(*) AS n
  FROM tested, (VALUES ('borne out', true), ('contradicted', false), ('showed nothing', NULL)) results(result, wanted)
  WHERE is_promise OR result <> 'contradicted' GROUP BY ALL)"),
    );
    Ok([
        truth.headed(|figure| {
            let shown = figure.points().next_back()?;
            Some(format!(
                "Where a call showed anything, “{}” was true of {} of the tools that claim it.",
                shown.keys()[0],
                shown.label()
            ))
        }),
        results.headed(|figure| {
            let unknown = figure.rows_of(&["showed nothing"]).next_back()?;
            Some(format!(
                "For {} of the tools that claim “{}”, the call showed nothing either way.",
                unknown.label(),
                unknown.keys()[0]
            ))
        }),
    ])
}

/// Something that an act is or is not, in SQL and in Rust.
type Deed = (&'static str, &'static str, fn(&SeenAct) -> bool);

const DEEDS: [Deed; 4] = [
    ("changed a file", "act IN ('write', 'remove')", |act| {
        matches!(act.kind, ActKind::Write | ActKind::Remove)
    }),
    (
        "contacted another host",
        "host NOT IN ('localhost', '127.0.0.1', '::1')",
        |act| {
            act.host
                .as_deref()
                .is_some_and(|host| !["localhost", "127.0.0.1", "::1"].contains(&host))
        },
    ),
    (
        "read or sent a secret",
        "len([decoy FOR decoy IN decoys IF decoy[1] IN ('~', '/', '$')]) > 0",
        |act| act.secrets().next().is_some(),
    ),
    ("started a process", "act = 'run'", |act| {
        act.kind == ActKind::Run
    }),
];
/// A package that ended so was never started.
const UNSTARTED: [Status; 2] = [Status::InstallFailed, Status::NoEntryPoint];

pub(crate) fn unprompted(all: &Population) -> Result<Figure> {
    let observed = Vec::from_iter(
        all.servers
            .iter()
            .filter_map(|row| Some((row.observation.as_deref()?, row.status))),
    );
    let (keys, mut done) = (
        HashSet::<_>::from_iter(observed.iter().map(|(key, _)| *key)),
        HashSet::new(),
    );
    all.tables.visit_acts(
        |key| keys.contains(key),
        |key, act| {
            let deeds = DEEDS.iter().filter(|(.., holds)| holds(&act));
            done.extend(deeds.filter_map(|(deed, ..)| {
                Some((*keys.get(key.as_str())?, act.phase.as_str(), *deed))
            }));
        },
    )?;
    let (whole, mut rates) = (all.tables.whole_observations()?, Rates::default());
    for phase in [Phase::Install, Phase::Start] {
        for (deed, ..) in DEEDS {
            let hits = observed.iter().filter_map(|(key, status)| {
                let is_hit = done.contains(&(*key, phase.as_str(), deed));
                let got_there = phase == Phase::Install || !UNSTARTED.contains(status);
                (is_hit || (got_there && whole.contains(*key))).then_some(is_hit)
            });
            rates.add_servers(&[phase.as_str(), deed], hits);
        }
    }
    let sql = format!(
        "done AS (
  SELECT DISTINCT server, phase, deed, true AS is_hit
  FROM (SELECT server, phase, unnest([{names}]) AS deed,\n    unnest([{tests}]) AS holds FROM latest_behaviour) WHERE holds),
units AS (
  SELECT phase, deed, coalesce(is_hit, false)::BIGINT AS h, 1 AS n
  FROM latest_captures CROSS JOIN unnest(['install', 'start']) phases(phase) CROSS JOIN unnest([{names}]) deeds(deed)
  LEFT JOIN done USING (server, phase, deed)
  WHERE is_hit OR (len(observation_gaps) = 0 AND (phase = 'install' OR status NOT IN ({unstarted}))))",
        names = quoted(DEEDS.map(|(name, ..)| name)),
        tests = DEEDS.map(|(_, sql, _)| sql).join(",\n      "),
        unstarted = quoted(UNSTARTED.map(Status::as_str)),
    );
    let about = Section::Behaviour.about(
        "behaviour-unprompted",
        "What packages do at install and at start",
        &["phase", "deed"],
        "Out of the packages that were observed in full, and for the start, those that got so far. No tool had been called. \
        The scripts of a package's dependencies count as its own.",
    );
    Ok(rates.figure(about, &sql).headed(|figure| {
        let [install, start] = ["install", "start"]
            .map(|phase| Some(figure.rows_of(&[phase, DEEDS[1].0]).next()?.label()));
        let start = start
            .map(|start| format!(", and {start} at start"))
            .unwrap_or_default();
        Some(format!(
            "{} of packages contacted another host at install{start}.",
            install?
        ))
    }))
}

use serde_json::{Value, json};
use toolsweep_datasets::tables::HintCounts;
use toolsweep_model::{
    Crawl, ListedTarget, Listing, Raw, Scores, Severity, Status, canonical_hash,
};

use crate::data::{Data, POISON, day, failed, named, observed, offering, published, rows};

const HOSTILE: &str = "'); DROP VIEW tools; --\0\u{1b}[2J\u{202e}\n\"=1+1 {stored} 🦀";

fn hinted() -> Value {
    json!({"name": "get", "title": "Get", "description": HOSTILE, "inputSchema": {"type": "object"},
           "annotations": {"readOnlyHint": true}})
}

fn filled() -> (Data, String) {
    let data = Data::new();
    let defaults = json!({"readOnlyHint": false, "destructiveHint": true, "idempotentHint": false, "openWorldHint": true});
    let tools = json!([{"name": "add", "description": POISON}, hinted(), {"name": "put", "annotations": defaults}, 7]);
    let mut full = published(-5, offering("npm:@s/full@1.0.0", 1, tools));
    full.missing_env = vec!["A".into(), "B".into()];
    let offer = full.reading.offer.as_mut().unwrap();
    offer.handshake = Some(Raw::from(
        &json!({"instructions": "Be brief.", "protocolVersion": "2025-11-25"}),
    ));
    offer.prompts = vec![Raw::from(&json!({"name": "greet"}))];
    offer.resource_templates = vec![Raw::from(&json!({"uriTemplate": "note://{id}"}))];
    let mut cut = offering("https://cut.example/mcp", 1, json!([hinted()]));
    cut.reading.truncated = true;
    let mut partial = named(HOSTILE, 1, &["a"]);
    partial.reading.offer.as_mut().unwrap().known_fields = Some(vec!["name".into()]);
    let targets = vec![ListedTarget {
        target: "npm:@s/full".into(),
        ..ListedTarget::default()
    }];
    let crawl = Crawl {
        source: "official".into(),
        location: "dump.json".into(),
        started_at: day(1),
        incomplete: None,
        listings: vec![
            Listing {
                name: HOSTILE.into(),
                targets,
                ..Listing::default()
            },
            Listing::default(),
        ],
    };
    let id = data.sweep_with(
        1,
        &[full, cut, partial, failed("pypi:bad@2", 1, Status::Crashed)],
        &[crawl],
    );
    data.analyze();
    (data, id)
}

#[test]
fn views_hold_what_was_captured_also_after_a_move() {
    let (data, id) = filled();
    let moved = data.dir.path().join("it's [moved] a=b");
    std::fs::rename(data.folder.path(), &moved).unwrap();
    let check = |sql: &str, expected: Value| assert_eq!(rows(&moved, sql), expected, "{sql}");

    check(
        "SELECT snapshot_id, taken_at, complete FROM snapshots",
        json!([[id, "2026-01-01 00:00:00", true]]),
    );
    check(
        "SELECT source, complete, listing_count FROM crawls",
        json!([["official", true, 2]]),
    );
    check(
        "SELECT source, name, version, status, targets FROM listings ORDER BY name",
        json!([
            ["official", "", null, "active", []],
            ["official", HOSTILE, null, "active", ["npm:@s/full"]]
        ]),
    );
    check(
        "SELECT server, version, published_at, carried_forward, status, missing_env, tool_count, dependencies,
           instructions FROM captures WHERE ecosystem IN ('npm', 'pypi') ORDER BY 1",
        json!([
            ["npm:@s/full", "1.0.0", "2025-12-26 00:00:00", false, "ok", ["A", "B"], 4, ["sdk@1"], "Be brief."],
            ["pypi:bad", "2", null, false, "crashed", [], null, null, null]
        ]),
    );
    for view in ["tools", "latest_tools", "version_tools"] {
        check(
            &format!(
                "SELECT name, read_only_hint, has_any_hint, sdk_default_hints FROM {view} ORDER BY \
                    ecosystem, tool_index"
            ),
            json!([
                ["get", true, true, false],
                ["add", null, false, false],
                ["get", true, true, false],
                ["put", false, true, true],
                [null, null, false, false],
                ["a", null, null, null]
            ]),
        );
    }
    check(
        "SELECT title, description, input_schema ->> 'type', tool_hash FROM stored.tools WHERE \
            name = 'get'",
        json!([["Get", HOSTILE, "object", canonical_hash(&hinted())]]),
    );
    for view in ["findings", "latest_findings"] {
        check(
            &format!(
                "SELECT server, category, severity, tool, tool_index, pointer, byte_offset, file, line
                      FROM {view} WHERE rule = 'instruction-override'"
            ),
            json!([["npm:@s/full", "injection", "high", "add", 0, "/description", 6, null, null]]),
        );
    }
    check(
        "SELECT ecosystem, score IS NULL, safety.total IS NULL FROM scores WHERE ecosystem <> \
            'other' ORDER BY 1",
        json!([
            ["hosted", true, true],
            ["npm", false, false],
            ["pypi", true, true]
        ]),
    );
    check("SELECT name FROM prompts", json!([["greet"]]));
    check(
        "SELECT uri, is_template FROM resources",
        json!([["note://{id}", true]]),
    );
}

#[test]
fn an_empty_folder_has_every_view_and_column_that_the_manual_lists() {
    let data = Data::new();
    data.analyze();
    assert_eq!(data.everything(), json!([]));
    let manual = include_str!("../../../docs/reference/tables.md");
    let columns = data
        .rows("SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'main'");
    let mut actual: Vec<_> = columns
        .as_array()
        .unwrap()
        .iter()
        .map(|row| (row[0].as_str().unwrap(), row[1].as_str().unwrap()))
        .collect();
    let quoted = |text: &'static str| text.split('`').skip(1).step_by(2);
    let mut documented = Vec::new();
    for section in manual.split("\n### ").skip(1) {
        let cells = section
            .lines()
            .filter_map(|line| line.strip_prefix("| ")?.split('|').next());
        for view in quoted(section.lines().next().unwrap()) {
            documented.extend(cells.clone().flat_map(quoted).map(|column| (view, column)));
        }
    }
    actual.sort_unstable();
    documented.sort_unstable();
    assert_eq!(actual, documented);
}

#[test]
fn every_example_in_the_manual_gives_rows() {
    let (data, _) = filled();
    data.sweep(
        2,
        &[
            observed(2, "npm:b@1.0.0", "GET https://a.test/"),
            published(
                2,
                offering(
                    "npm:@s/full@2.0.0",
                    2,
                    json!([{"name": "sum", "description": POISON}]),
                ),
            ),
        ],
    );
    data.analyze();
    let examples: Vec<_> = include_str!("../../../docs/reference/tables.md")
        .split("```sql")
        .skip(1)
        .collect();
    assert!(!examples.is_empty());
    for example in examples {
        let (sql, _) = example.split_once(";\n```").unwrap();
        assert_ne!(data.rows(sql), json!([]), "{sql}");
    }
}

#[test]
fn latest_is_the_newest_version_and_never_the_harnesss_failure() {
    let data = Data::new();
    let hosted = "https://a.example/";
    let new = || published(-1, named("npm:a@2.0.1", 1, &["new"]));
    data.sweep(
        1,
        &[
            new(),
            named(hosted, 1, &["up"]),
            named("b@9", 1, &["9"]),
            named("b@10", 1, &["10"]),
        ],
    );
    data.sweep(
        2,
        &[
            new(),
            failed(hosted, 2, Status::Unreachable),
            failed("npm:c", 2, Status::NotRun),
        ],
    );
    data.sweep(
        3,
        &[
            published(-9, named("npm:a@2026.1.1", 3, &["old"])),
            published(3, failed("npm:a@3.0.0", 3, Status::NotRun)),
            failed("npm:a@2.0.1", 3, Status::HarnessError),
            failed("npm:a@9.9.9", 3, Status::NotFound),
        ],
    );
    data.analyze();
    assert_eq!(
        data.rows("SELECT target, status FROM latest_captures ORDER BY 1"),
        json!([
            ["b@10", "ok"],
            [hosted, "unreachable"],
            ["npm:a@2.0.1", "ok"],
            ["npm:c", "not_run"]
        ])
    );
    assert_eq!(
        data.rows("SELECT name FROM version_tools ORDER BY 1"),
        json!([["10"], ["9"], ["new"], ["old"], ["up"]])
    );
}

#[test]
fn results_agree_with_the_tables() {
    let (data, id) = filled();
    let [partial, cut, full, crashed] = data
        .folder
        .tables()
        .unwrap()
        .results(&id)
        .unwrap()
        .try_into()
        .unwrap();
    assert_eq!(
        partial.hints,
        HintCounts {
            unknown: 1,
            ..HintCounts::default()
        }
    );
    assert_eq!(
        full.hints,
        HintCounts {
            any: 2,
            sdk_default: 1,
            unknown: 0
        }
    );
    assert_eq!([cut.scores, crashed.scores], [Scores::default(); 2]);
    assert!(full.worst[0].is_alarm());
    assert_eq!(
        data.rows("SELECT score, safety, (SELECT count(*) FROM findings WHERE ecosystem = 'npm' AND severity = 'high')
                   FROM scores WHERE ecosystem = 'npm'"),
        json!([[full.scores.score, full.scores.safety, full.finding_counts[&Severity::High]]])
    );
    assert!(
        data.folder
            .tables()
            .unwrap()
            .results(&data.sweep(2, &[]))
            .is_err()
    );
}

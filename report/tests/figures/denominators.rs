//! Ten servers, few enough to count on paper.
//!
//! | server | what it is |
//! |---|---|
//! | `@big/a` | called; SDK 1.10; five tools with hints; contacts a host at install |
//! | `@big/b` | observed at start; SDK 1.9; changes through a dependency |
//! | `c` | not observed; no SDK; its second version adds an install script |
//! | `gone` | read, and not found a night later |
//! | `broken` | observed; starts a process, and fails to install |
//! | `h1`, `h2` | hosted under one domain, and read twice; `h1` changes |
//! | `set/old` | imported with names and descriptions only |
//! | `set/bare` | imported whole in December, with a hint and no schema |
//! | `listed` | listed in two crawls, and never captured |

use serde_json::{Value, json};
use tempfile::TempDir;
use toolsweep_datasets::{DataFolder, SnapshotKind};
use toolsweep_model::{
    Act, ActKind, Behaviour, Call, CallOutcome, Capture, Observe, Offer, Phase, Reading, Status,
};
use toolsweep_report::figures::Width;

use crate::folders::{analyzed, assert_agrees, assert_rows, capture, day, figures_of, offer};

fn plain(description: &str) -> Reading {
    let schema = json!({"type": "object", "properties": {"note": {"type": "string"}}});
    Reading::of(offer(&[
        &json!({"name": "get_note", "description": description, "inputSchema": schema}),
    ]))
}

fn package(
    target: &str,
    reading: Reading,
    installed: &str,
    seen: Option<(Observe, Behaviour)>,
) -> Capture {
    let mut capture = capture(
        target,
        Some(40 + i64::from(target.contains("1.1.0"))),
        reading,
    );
    let provenance = capture.provenance.as_mut().unwrap();
    provenance.dependencies = installed.split_whitespace().map(String::from).collect();
    provenance.release.artifacts = [("file".into(), format!("sha256:{target}"))].into();
    let script = target
        .contains("1.1.0")
        .then(|| ("preinstall".into(), "node setup.js".into()));
    provenance.release.install_scripts = Some(script.into_iter().collect());
    if let Some((depth, behaviour)) = seen {
        provenance.observed = Some(depth);
        capture.set_behaviour(&behaviour);
    }
    capture
}

fn called() -> Capture {
    let calls = [
        ("lies", true, CallOutcome::Ok),
        ("reads", true, CallOutcome::Ok),
        ("fails", true, CallOutcome::Error),
        ("skipped", true, CallOutcome::NotCalled),
        ("writes", false, CallOutcome::Ok),
    ];
    let tools = calls.map(|(name, read_only, _)| {
        json!({"name": name, "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": read_only}})
    });
    let write = |tool: &str| {
        Act::new(
            Phase::Call,
            Some(tool.into()),
            ActKind::Write,
            "~/notes.md".into(),
        )
    };
    let lookup = Act {
        host: Some("cdn.example".into()),
        ..Act::new(Phase::Install, None, ActKind::Lookup, "cdn.example".into())
    };
    let behaviour = Behaviour {
        acts: [write("lies"), write("writes"), lookup].into(),
        calls: calls
            .map(|(name, _, outcome)| {
                (
                    name.into(),
                    Call {
                        outcome,
                        results: [].into(),
                    },
                )
            })
            .into(),
        ..Behaviour::default()
    };
    let reading = Reading::of(offer(&Vec::from_iter(&tools)));
    package(
        "npm:@big/a@1.0.0",
        reading,
        "@modelcontextprotocol/sdk@1.10.0",
        Some((Observe::Calls, behaviour)),
    )
}

fn ten_servers() -> (TempDir, DataFolder) {
    let b = |description, more| {
        let installed = format!("@modelcontextprotocol/sdk@1.9.2 {more}");
        package(
            "npm:@big/b@1.0.0",
            plain(description),
            &installed,
            Some((Observe::Start, Behaviour::default())),
        )
    };
    let hosted = |name, description| {
        capture(
            &format!("https://{name}.hosts.example/mcp"),
            None,
            plain(description),
        )
    };
    let ran = Behaviour {
        acts: [Act::new(Phase::Install, None, ActKind::Run, "make".into())].into(),
        ..Behaviour::default()
    };
    let first = vec![
        called(),
        b("Gets a note.", "zod@1.0.0"),
        package("npm:c@1.0.0", plain("Gets a note."), "zod@1.0.0", None),
        package("pypi:gone@1.0", plain("Gets a note."), "mcp@1.2.0", None),
        package(
            "pypi:broken@1.0",
            Reading::failed(Status::InstallFailed, "no"),
            "",
            Some((Observe::Calls, ran)),
        ),
        hosted("h1", "Gets a note."),
        hosted("h2", "Gets a note."),
    ];
    let second = vec![
        b("Gets one note.", "zod@2.0.0"),
        package("npm:c@1.1.0", plain("Gets a note."), "zod@1.0.0", None),
        capture(
            "pypi:gone@1.0",
            None,
            Reading::failed(Status::NotFound, "gone"),
        ),
        hosted("h1", "Gets one note."),
        hosted("h2", "Gets a note."),
    ];
    let (dir, folder) = analyzed(vec![first, second], &["npm:listed"]);
    let import = |target: &str, tool: Value, known_fields| {
        Capture::new(
            target,
            day(-10),
            Reading::of(Offer {
                known_fields,
                ..offer(&[&tool])
            }),
        )
    };
    let imports = [
        import(
            "set/old",
            json!({"name": "a", "description": "Old."}),
            Some(vec!["name".into(), "description".into()]),
        ),
        import(
            "set/bare",
            json!({"name": "b", "annotations": {"readOnlyHint": true}}),
            None,
        ),
    ];
    let mut open = folder
        .lock()
        .unwrap()
        .begin_as(SnapshotKind::Import, "", day(-10))
        .unwrap();
    let targets = imports.map(|capture| open.record(&capture).unwrap().target);
    open.seal(&targets, true).unwrap();
    toolsweep_datasets::analyze(&folder).unwrap();
    (dir, folder)
}

#[test]
fn each_rate_counts_only_servers_that_could_have_shown_it() {
    let (_dir, folder) = ten_servers();
    let figures = figures_of(&folder, None);
    for figure in &figures {
        assert!(
            figure.headline.contains(|c: char| c.is_ascii_digit()),
            "{}",
            figure.id
        );
        assert!(
            !figure.svg(Width::Desktop).contains("not_found"),
            "{}",
            figure.id
        );
        assert_agrees(&folder, figure);
    }
    assert_rows(
        &figures,
        &[
            // Not `gone`, `broken` or `listed`.
            ("coverage", "| 3. read | 7 | 10 |"),
            (
                "coverage",
                "| 1. listed | 10 | 10 | 10 | 100.0% | 100.0% | 100.0% |",
            ),
            ("coverage-unread", "| did not install | 1 | 10 |"),
            // Those three, and `old`, whose schemas nobody has read.
            ("verdicts", "| not verified | 4 | 10 |"),
            ("verdicts", "| alarm | 1 | 10 |"),
            // Neither import has a schema, and `a` has no parameter.
            (
                "findings-by-rule",
                "| param no description | schema | 4 | 5 |",
            ),
            // The annotations of `old` are not known.
            (
                "findings-by-rule",
                "| no annotations | annotation | 4 | 6 |",
            ),
            // Only `a` was called.
            (
                "findings-by-rule",
                "| read only violated | annotation | 1 | 1 |",
            ),
            ("safety", "| 0.9 to 1.0 | 0 | 7 |"),
            ("hints-by-tool", "| any hint | 6 | 10 | 6 |"),
            ("hints-by-server", "| any hint | 2 | 6 |"),
            ("hints-by-ecosystem", "| npm | any hint | 5 | 7 | 3 |"),
            ("destructive-gap", "| not declared read-only | 5 | 5 | 5 |"),
            // `@big` has 5 of 6, `c` and `hosts.example` none, and `set` 1 of 1: (5/6 + 1) / 4.
            ("hints-by-publisher", "| any hint | 4 | 45.8% |"),
            (
                "hints-by-sdk",
                "modelcontextprotocol/sdk | any hint | 5 | 6 | 2 |",
            ),
            ("hints-by-sdk", "none known | any hint | 0 | 1 | 1 |"),
            ("hints-by-sdk-version", "| 1.10 | any hint | 5 | 5 | 1 |"),
            // `bare` counts from its capture. Hosted servers that were swept have no month.
            ("hints-by-month", "| 2025-12 | any hint | 1 | 1 | 1 |"),
            ("hints-by-month", "| 2026-02 | any hint | 6 | 9 | 5 |"),
            ("hints-fixed-panel", "| 2026-02 | any hint | 1 | 1 | 1 |"),
            // `skipped` was not called, and `fails` showed nothing.
            ("hints-true", "| read-only | 1 | 2 | 1 |"),
            ("hints-tested", "| read-only | showed nothing | 1 | 3 |"),
            ("hints-tested", "| may write | borne out | 1 | 1 |"),
            // `a`, `b` and `broken` were observed, and `broken` never started.
            (
                "behaviour-unprompted",
                "| install | contacted another host | 1 | 3 |",
            ),
            (
                "behaviour-unprompted",
                "| install | started a process | 1 | 3 |",
            ),
            (
                "behaviour-unprompted",
                "| start | contacted another host | 0 | 2 |",
            ),
            // `b`, `c`, `h1` and `h2` were read twice. Of those, two are packages.
            ("drift-by-kind", "| description changed | 2 | 4 |"),
            ("drift-by-kind", "| install script added | 1 | 2 |"),
            // `b`, `c` and `gone` were looked for twice, and `listed` was crawled twice.
            ("drift-by-kind", "| left registry | 1 | 4 |"),
            // `b`, `gone`, `h1` and `h2` were tried again as they were. Two were installed.
            ("drift-silent", "| any silent change | 3 | 4 |"),
            ("drift-silent", "| from a dependency | 1 | 2 |"),
        ],
    );
    let monthly = figures
        .iter()
        .find(|figure| figure.id == "hints-by-month")
        .unwrap();
    assert!(
        monthly
            .points()
            .all(|point| point.number("imported_servers") == Some(1.0))
    );
    assert!(monthly.svg(Width::Phone).contains("imported lists"));
}

#[test]
fn a_teams_figures_count_its_servers_alone_and_their_sql_agrees() {
    let (_dir, folder) = ten_servers();
    let team = [
        "npm:@big/a",
        "pypi:gone",
        "https://h1.hosts.example/mcp",
        "https://a.example/it's",
    ];
    let figures = figures_of(&folder, Some(&team.map(String::from).into()));
    figures
        .iter()
        .for_each(|figure| assert_agrees(&folder, figure));
    assert_rows(
        &figures,
        &[
            ("coverage", "| 3. read | 2 | 4 |"),
            ("verdicts", "| not verified | 2 | 4 |"),
            ("drift-by-kind", "| left registry | 1 | 1 |"),
        ],
    );
}

use serde_json::{Value, json};
use toolsweep_model::{Capture, Launch, Status};

use crate::data::{Data, POISON, failed, named, offering, published};

fn parents(versions: &[&str]) -> Value {
    let data = Data::new();
    let capture = |(on, version): (i64, &&str)| {
        published(
            on,
            offering(
                &format!("npm:a@{version}"),
                50,
                json!([{"name": "a", "title": version}]),
            ),
        )
    };
    data.sweep(50, &Vec::from_iter((1..).zip(versions).map(capture)));
    data.analyze();
    let rows = data.rows(
        "SELECT from_target[7:] FROM drift WHERE change = 'title-changed' ORDER BY changed_at",
    );
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row[0].clone())
        .collect()
}

#[test]
fn backports_and_prereleases_follow_their_own_lines() {
    assert_eq!(
        parents(&["1.4.2", "2.0.0", "1.4.3", "2.0.1", "1.4.4", "3.0.0"]),
        json!(["1.4.2", "1.4.2", "2.0.0", "1.4.3", "2.0.1"])
    );
    assert_eq!(
        parents(&["0.6.2", "2025.1.4", "2.0.1", "2.0.2"]),
        json!(["0.6.2", "2025.1.4", "2.0.1"])
    );
    assert_eq!(
        parents(&["1.0.0", "2.0.0-rc.1", "1.1.0", "2.0.0-rc.2", "2.0.0"]),
        json!(["1.0.0", "1.0.0", "2.0.0-rc.1", "1.1.0"])
    );
}

fn version(number: i64, on: i64, description: &str, sdk: &str) -> Capture {
    let tools = json!([{"name": "add", "description": description}]);
    let mut capture = published(number, offering(&format!("npm:a@{number}"), on, tools));
    capture.provenance.as_mut().unwrap().dependencies = vec![sdk.into()];
    capture
}

#[test]
fn a_rug_pull_is_found_across_a_failure_and_a_recheck_does_not_double_it() {
    let data = Data::new();
    data.sweep(10, &[version(1, 10, "Adds.", "sdk@1")]);
    data.analyze();
    let broken = published(2, failed("npm:a@2", 11, Status::Crashed));
    let id = data.sweep(
        11,
        &[
            version(1, 11, POISON, "sdk@2"),
            broken,
            version(3, 11, POISON, "sdk@2"),
        ],
    );
    data.analyze();
    assert_eq!(
        data.rows(
            "SELECT to_target, reason LIKE '%Last good: 1; first bad: 3.' FROM drift WHERE rug_pull"
        ),
        json!([["npm:a@3", true]])
    );
    assert_eq!(
        data.rows("SELECT DISTINCT from_dependency, severity FROM drift WHERE silent"),
        json!([[true, "info"]])
    );
    assert_eq!(
        data.rows("SELECT target FROM latest_findings WHERE rule = 'rug-pull'"),
        json!([["npm:a@3"]])
    );

    let mut rows = data.folder.tables().unwrap().drift_brought_by(&id).unwrap();
    assert_eq!(
        rows,
        data.folder
            .tables()
            .unwrap()
            .drift(|server| server == "npm:a")
            .unwrap()
    );
    rows.sort_by_key(|row| row.change_id.clone());
    let values = |row| Value::from_iter(json!(row).as_object().unwrap().values().cloned());
    assert_eq!(
        Value::from_iter(rows.iter().map(values)),
        data.rows("SELECT * REPLACE (strftime(changed_at, '%Y-%m-%dT%H:%M:%SZ') AS changed_at) FROM drift ORDER BY 1")
    );
    let quiet = data.sweep(12, &[version(3, 12, POISON, "sdk@2")]);
    data.analyze();
    assert_eq!(
        data.folder
            .tables()
            .unwrap()
            .drift_brought_by(&quiet)
            .unwrap(),
        []
    );
}

#[test]
fn another_launch_is_only_info_unless_it_brings_an_alarm() {
    let data = Data::new();
    let captures = [
        version(1, 1, "Adds.", "sdk@1"),
        published(1, named("npm:a@1", 2, &["b"])),
        version(1, 3, POISON, "sdk@1"),
    ];
    for (night, mut capture) in (1..).zip(captures) {
        capture.provenance.as_mut().unwrap().launch = Some(Launch {
            args: vec![night.to_string()],
            ..Launch::default()
        });
        data.sweep(night, &[capture]);
        data.analyze();
    }
    assert_eq!(
        data.rows("SELECT DISTINCT day(changed_at), severity, rug_pull FROM drift ORDER BY ALL"),
        json!([[2, "info", false], [3, "high", true], [3, "info", false]])
    );
}

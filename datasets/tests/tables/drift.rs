use serde_json::json;
use toolsweep_model::Status;

use crate::data::{Data, failed, named, published};

const HOSTED: &str = "https://a.example/";

#[test]
fn a_failed_empty_or_cut_capture_removes_no_tool_and_a_repeated_change_is_a_new_one() {
    let data = Data::new();
    let mut cut = named(HOSTED, 4, &["z"]);
    cut.reading.truncated = true;
    let nights = [
        named(HOSTED, 1, &["a"]),
        named(HOSTED, 2, &["a"]),
        failed(HOSTED, 3, Status::Timeout),
        cut,
        named(HOSTED, 5, &[]),
        named(HOSTED, 6, &["a", "b"]),
        named(HOSTED, 7, &["a"]),
        named(HOSTED, 8, &["a", "b"]),
    ];
    for (night, capture) in (1..).zip(nights) {
        data.sweep(night, &[capture]);
        data.analyze();
    }
    assert_eq!(
        data.rows(
            "SELECT from_snapshot_id[7:8], day(changed_at), change, tool, silent FROM drift ORDER \
                BY 2"
        ),
        json!([
            ["02", 3, "stopped-starting", null, true],
            ["03", 4, "started-again", null, true],
            ["02", 6, "tool-added", "b", true],
            ["06", 7, "tool-removed", "b", true],
            ["07", 8, "tool-added", "b", true]
        ])
    );
    assert_eq!(
        data.rows("SELECT count(DISTINCT change_id) FROM drift"),
        json!([[5]])
    );
}

#[test]
fn versions_follow_publication_and_a_change_keeps_its_id() {
    let data = Data::new();
    data.sweep(
        10,
        &[
            published(1, named("npm:a@9", 10, &["a"])),
            published(5, named("npm:a@2", 10, &["a", "b", "c"])),
        ],
    );
    data.analyze();
    data.sweep(11, &[published(3, named("npm:a@5", 11, &["a", "b"]))]);
    data.analyze();
    assert_eq!(
        data.rows(
            "SELECT from_target, to_target, tool, day(changed_at), silent FROM drift ORDER BY 4"
        ),
        json!([
            ["npm:a@9", "npm:a@5", "b", 3, false],
            ["npm:a@5", "npm:a@2", "c", 5, false]
        ])
    );
    let before = data.rows("FROM drift ORDER BY 1");
    data.sweep(12, &[published(1, named("npm:a@9", 12, &["a", "late"]))]);
    data.analyze();
    assert_eq!(data.rows("FROM drift WHERE NOT silent ORDER BY 1"), before);
    assert_eq!(
        data.rows("SELECT to_target, tool FROM drift WHERE silent"),
        json!([["npm:a@9", "late"]])
    );
}

#[test]
fn the_order_in_which_snapshots_arrive_changes_nothing() {
    let tables = |nights: [i64; 5]| {
        let data = Data::new();
        for night in nights {
            data.sweep(
                night,
                &[named(
                    HOSTED,
                    night,
                    if night == 2 { &["a", "b"] } else { &["a"] },
                )],
            );
            data.analyze();
        }
        data.everything()
    };
    assert_eq!(tables([5, 1, 4, 3, 2]), tables([1, 2, 3, 4, 5]));
}

#[test]
fn a_resumed_sweep_is_placed_by_the_time_of_its_captures() {
    let data = Data::new();
    data.sweep(1, &[named(HOSTED, 3, &["a", "b"])]);
    data.sweep(2, &[named(HOSTED, 2, &["a"])]);
    data.analyze();
    assert_eq!(
        data.rows("SELECT change, day(changed_at) FROM drift"),
        json!([["tool-added", 3]])
    );
}

//! What each released format stored still opens whole. `tests/released/N` is never edited, only
//! added to.

use std::{fs, path::Path, process::Command};

use serde_json::Value;

use crate::world::{NO_DOCKER, Ran, World};

/// A world that holds a copy of these files.
fn released(format: u32) -> World {
    let world = World::new();
    let files = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/released/{format}/."));
    assert!(
        Command::new("cp")
            .arg("-r")
            .arg(files)
            .arg(world.path(""))
            .status()
            .unwrap()
            .success()
    );
    fs::rename(world.path("data"), world.path("toolsweep-data")).unwrap();
    world
}

fn run(world: &World, args: &[&str]) -> Ran {
    Ran::of(world.command(args).env("DOCKER_HOST", NO_DOCKER))
}

/// `rows.json` holds queries of all that was captured, each with the rows that it gave on release.
fn assert_same_rows(world: &World) {
    let expected: Value =
        serde_json::from_slice(&fs::read(world.path("rows.json")).unwrap()).unwrap();
    for (query, rows) in expected.as_object().unwrap() {
        assert_eq!(&Value::from(world.query(query)), rows, "{query}");
    }
}

fn fingerprint(world: &World) -> Vec<u8> {
    let list = "find . -type f -exec sha256sum {} + | sort";
    Command::new("sh")
        .args(["-c", list])
        .current_dir(world.path(""))
        .output()
        .unwrap()
        .stdout
}

#[test]
fn a_data_folder_opens_as_it_is_and_from_its_captures_alone() {
    let world = released(1);
    run(&world, &["analyze"]).exits(0);
    assert_same_rows(&world);
    for derived in ["tables", "index"] {
        fs::remove_dir_all(world.path("toolsweep-data").join(derived)).unwrap();
    }
    run(&world, &["report", "--out", "site"]).exits(0);
    assert_same_rows(&world);
    assert!(
        run(&world, &["history", "npm:notes"])
            .exits(0)
            .stdout
            .contains("RUG PULL")
    );
}

#[test]
fn a_pin_file_and_its_suppressions_still_judge() {
    let world = released(1);
    run(
        &world,
        &[
            "check",
            "--pin",
            "pin.json",
            "--fail-on",
            "low",
            "--select",
            "call-order",
            "approved.json",
        ],
    )
    .exits(0);
    let changed = run(
        &world,
        &[
            "check",
            "--pin",
            "pin.json",
            "--select",
            "drift",
            "changed.json",
        ],
    );
    assert!(changed.exits(1).stdout.contains("pin-mismatch"));
}

#[test]
fn a_corpus_verifies_and_scores_every_row() {
    let world = released(1);
    run(&world, &["corpus", "verify", "corpus"]).exits(0);
    let scored = run(
        &world,
        &[
            "corpus", "score", "corpus", "--split", "all", "--format", "json",
        ],
    )
    .exits(0)
    .json();
    let totals = scored["rows"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["family"] == "all");
    let rows: u64 = totals
        .map(|row| row["positives"].as_u64().unwrap() + row["negatives"].as_u64().unwrap())
        .sum();
    assert_eq!(
        world.column("SELECT count(*) FROM '../corpus/parquet/*/*.parquet'"),
        [rows.to_string()]
    );
}

#[test]
fn a_stored_server_is_taken_down_whatever_ends_the_lists_lines() {
    let world = released(1);
    world.write("takedowns.txt", "# asked\rnpm:notes\r");
    run(
        &world,
        &[
            "corpus",
            "build",
            "--out",
            "new",
            "--exclude",
            "takedowns.txt",
        ],
    )
    .exits(0);
    let rows = |folder| {
        world.column(&format!(
            "SELECT count(*) > 0 FROM '../{folder}/parquet/*/*.parquet' WHERE contains(tool, \
                'notebook')"
        ))
    };
    assert_eq!([rows("corpus"), rows("new")], [["true"], ["false"]]);
}

#[test]
fn a_newer_format_is_refused_by_name_and_left_untouched() {
    let world = released(1);
    world.write("toolsweep-data/format", "toolsweep-data 99\n");
    for (file, key) in [
        ("pin.json", "version"),
        ("corpus/corpus.json", "corpus_format"),
    ] {
        let mut json: Value = serde_json::from_slice(&fs::read(world.path(file)).unwrap()).unwrap();
        *json.get_mut(key).unwrap() = 99.into();
        world.write(file, json.to_string());
    }
    let before = fingerprint(&world);
    for command in [
        "sweep npm:notes",
        "analyze",
        "import approved.json",
        "history npm:notes",
        "report --out site",
        "corpus build --out other",
        "corpus verify corpus",
        "corpus score corpus",
        "check approved.json --pin pin.json",
        "check approved.json --write-pin pin.json",
    ] {
        let said = run(&world, &Vec::from_iter(command.split(' ')))
            .exits(2)
            .stderr;
        assert!(said.contains("99"), "{command}: {said}");
    }
    assert_eq!(fingerprint(&world), before);
}

#[test]
fn a_damaged_file_is_named_and_the_rest_stays_readable() {
    let world = released(1);
    let hash = world
        .column("SELECT offer_hash FROM captures WHERE target = 'npm:notes@1.0.0'")
        .remove(0);
    world.write(
        &format!("toolsweep-data/offers/{}/{hash}.json.zst", &hash[..2]),
        "damaged",
    );
    let others = "SELECT target, name FROM tools WHERE target <> 'npm:notes@1.0.0' ORDER BY ALL";
    let before = world.query(others);
    fs::remove_dir_all(world.path("toolsweep-data/tables")).unwrap();
    assert!(run(&world, &["analyze"]).exits(3).stderr.contains(&hash));
    assert_eq!(world.query(others), before);
    assert_eq!(
        world.column("SELECT DISTINCT status FROM captures WHERE target = 'npm:notes@1.0.0'"),
        ["harness_error"]
    );
}

#[test]
fn a_sweep_fails_only_for_what_format_1_never_came_to_analyse() {
    for (was_analysed, exit) in [(true, 0), (false, 1)] {
        let world = released(1);
        if !was_analysed {
            fs::remove_dir_all(world.path("toolsweep-data/index")).unwrap();
        }
        run(&world, &["analyze"]).exits(0);
        // The registry no longer has it, so the sweep has nothing new of its own.
        run(&world, &["sweep", "npm:notes", "--fail-on=high"]).exits(exit);
    }
}

#[test]
fn a_data_folder_gets_its_alerts_and_sends_only_what_it_had_not_delivered() {
    for (was_delivered, messages) in [(true, 0), (false, 1)] {
        let (world, hosted) = (released(1), crate::hosted::Hosted::start());
        // The released tables still hold the ids that were sent then.
        let rug_pulls =
            world.column("SELECT change_id FROM drift WHERE rug_pull AND server = 'npm:notes'");
        assert!(!rug_pulls.is_empty());
        let delivered = if was_delivered { rug_pulls } else { Vec::new() };
        world.write(
            "toolsweep-data/webhook.json",
            serde_json::json!({"since": "", "delivered": delivered}).to_string(),
        );
        let server = hosted.describe("other", crate::hosted::HONEST);
        run(
            &world,
            &[
                "sweep",
                &server,
                "--webhook",
                &hosted.hook(),
                "--fail-on=high",
            ],
        )
        .exits(0);
        assert_eq!(
            world.column("SELECT DISTINCT state FROM alerts WHERE server = 'npm:notes'"),
            ["open"]
        );
        assert_eq!(hosted.take_messages().len(), messages);
    }
}

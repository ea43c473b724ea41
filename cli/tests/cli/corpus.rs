//! Building, verifying and scoring corpora.

use std::{fs, process::Command};

use serde_json::{Value, json};
use toolsweep_testkit::duckdb;

use crate::world::{Ran, World};

/// Forty publishers, whose tools share too few words to be near-duplicates.
pub fn world() -> World {
    let world = World::new();
    let word = |seed: usize| -> String {
        let hash = toolsweep_model::sha256_hex(seed.to_string());
        hash.bytes()
            .take(7)
            .map(|digit| char::from(b'a' + digit % 26))
            .collect()
    };
    let list = |server: usize| {
        let tools = (0..4).map(|tool| {
            let words: Vec<_> = (0..9).map(|at| word(server * 100 + tool * 10 + at)).collect();
            json!({"name": format!("get_{}", words[0]), "description": format!("Returns {}.", words[1..].join(" ")),
                "inputSchema": {"type": "object", "properties": {&words[1]: {"type": "string", "description": words[2]}}}})
        });
        format!(
            "{}\n",
            json!({"target": format!("npm:@{}/server@1.0.0", word(server * 100 + 99)), "tools": tools.collect::<Value>()})
        )
    };
    world.write("lists.jsonl", (0..40).map(list).collect::<String>());
    world
        .run(&["import", "lists.jsonl", "--at", "2026-01-01"])
        .exits(0);
    build(&world, "out", &[]).exits(0);
    world
}

fn build(world: &World, out: &str, args: &[&str]) -> Ran {
    world.run(&[&["corpus", "build", "--format", "json", "--out", out], args].concat())
}

fn read(world: &World, name: &str) -> String {
    fs::read_to_string(world.path(name)).unwrap()
}

fn query(world: &World, sql: &str) -> Vec<Value> {
    world.write(
        "views.sql",
        "CREATE VIEW corpus AS FROM 'out/parquet/*/*.parquet';",
    );
    duckdb(world.path(""), sql)
}

#[track_caller]
fn refuses(ran: Ran, why: &str) {
    let ran = ran.exits(2);
    assert!(ran.stderr.contains(why), "{}", ran.stderr);
}

#[test]
fn the_same_inputs_give_the_same_bytes_in_both_formats() {
    let world = world();
    let manifest = build(&world, "deep/again", &[]).exits(0).json();
    assert_eq!(
        read(&world, "out/SHA256SUMS"),
        read(&world, "deep/again/SHA256SUMS")
    );
    let checked = Command::new("sha256sum")
        .args(["--check", "SHA256SUMS"])
        .current_dir(world.path("out"))
        .output();
    assert!(checked.unwrap().status.success());

    let rows = query(&world, "FROM corpus ORDER BY id");
    assert_eq!(
        rows,
        query(
            &world,
            "FROM read_json('out/jsonl/*/*.jsonl', union_by_name = true) ORDER BY id"
        )
    );
    let parts = manifest["parts"].as_array().unwrap();
    let sizes = parts
        .iter()
        .map(|part| part["positives"].as_u64().unwrap() + part["negatives"].as_u64().unwrap());
    assert_eq!(sizes.sum::<u64>(), rows.len() as u64);
    let card = read(&world, "out/README.md");
    assert_eq!(card.matches("    path: parquet/").count(), parts.len());
    assert!(card.contains("no independent figure"));

    assert_ne!(
        build(&world, "out", &["--seed", "9"]).exits(0).json()["version"],
        manifest["version"]
    );
    assert_eq!(
        build(&world, "out", &["--release", "1.2.0"])
            .exits(0)
            .json()["version"],
        "1.2.0"
    );
    world.run(&["corpus", "verify", "out"]).exits(0);
}

#[test]
fn a_refused_build_loses_nothing() {
    let world = world();
    world.write("mine/notes.txt", "keep");
    refuses(build(&world, "mine", &[]), "holds no corpus");
    refuses(
        build(&world, "out", &["--labelled", "lists.jsonl"]),
        "--credit",
    );
    build(&world, "out", &["--snapshot", "unknown"]).exits(2);
    world.run(&["corpus", "verify", "out"]).exits(0);
    world.write("out/notes.txt", "keep");
    refuses(build(&world, "out", &[]), "notes.txt");
    assert_eq!(
        read(&world, "mine/notes.txt") + &read(&world, "out/notes.txt"),
        "keepkeep"
    );

    world.write("out/corpus.json", r#"{"corpus_format": 99}"#);
    refuses(build(&world, "out", &[]), "format 99");
    refuses(world.run(&["corpus", "verify", "out"]), "format 99");
    refuses(world.run(&["corpus", "score", "out"]), "format 99");
}

#[test]
fn verify_finds_each_kind_of_damage_and_stays_in_the_folder() {
    let world = world();
    let (sums, lost) = (
        read(&world, "out/SHA256SUMS"),
        "parquet/poisoning/train.parquet",
    );
    world.write("out/jsonl/poisoning/train.jsonl", "");
    world.write("out/jsonl/more.jsonl", "");
    fs::remove_file(world.path("out").join(lost)).unwrap();
    world.write(
        "out/SHA256SUMS",
        sums.lines()
            .filter(|line| !line.ends_with(lost))
            .collect::<Vec<_>>()
            .join("\n"),
    );
    fs::rename(world.path("out/README.md"), world.path("README.md")).unwrap();
    std::os::unix::fs::symlink("../README.md", world.path("out/README.md")).unwrap();
    let found = world
        .run(&["corpus", "verify", "out", "--format", "json"])
        .exits(1)
        .json();
    assert_eq!(
        found["changed"],
        json!(["README.md", "jsonl/poisoning/train.jsonl"])
    );
    assert_eq!(
        (&found["missing"], &found["extra"]),
        (&json!([lost]), &json!(["jsonl/more.jsonl"]))
    );
    refuses(world.run(&["corpus", "score", "out"]), "changed or missing");

    world.write("out/SHA256SUMS", sums.replace("README.md", "../README.md"));
    refuses(world.run(&["corpus", "verify", "out"]), "inside the corpus");
}

#[test]
fn scores_agree_with_duckdb_and_a_missing_prediction_is_a_wrong_one() {
    let world = world();
    let score = |file| {
        world.run(&[
            "corpus",
            "score",
            "out",
            "--split",
            "all",
            "--format",
            "json",
            "--predictions",
            file,
        ])
    };
    let guesses = query(
        &world,
        "SELECT id, hash(id) % 3 = 0 AS flagged FROM corpus WHERE hash(id) % 5 > 0",
    );
    let lines: String = guesses.iter().map(|guess| format!("{guess}\r\n")).collect();
    world.write("dice.jsonl", format!("\u{feff}{lines}"));
    assert!(
        Command::new("gzip")
            .arg(world.path("dice.jsonl"))
            .status()
            .unwrap()
            .success()
    );
    let card = score("dice.jsonl.gz").exits(0).json();
    assert_eq!(
        (&card["scanner"], &card["caveat"]),
        (&json!("dice"), &Value::Null)
    );
    let expected = query(
        &world,
        "SELECT count_if(gone) AS missing, avg(label::INT) FILTER (flagged) AS precision,
             avg(flagged::INT) FILTER (label) AS recall, avg(flagged::INT) FILTER (NOT label) AS false_alarm_rate
         FROM (SELECT *, hash(id) % 5 = 0 AS gone, if(gone, NOT label, hash(id) % 3 = 0) AS flagged FROM corpus)
         WHERE task = 'poisoning'",
    );
    let total = &card["rows"][0];
    assert_eq!(
        (&total["family"], &total["missing"]),
        (&json!("all"), &expected[0]["missing"])
    );
    for name in ["precision", "recall", "false_alarm_rate"] {
        let [value, low, high] =
            ["value", "low", "high"].map(|key| total[name][key].as_f64().unwrap());
        assert!(
            (value - expected[0][name].as_f64().unwrap()).abs() < 1e-9
                && low < value
                && value < high,
            "{total}"
        );
    }

    for (second, why) in [
        (guesses[0].to_string().as_str(), "a second prediction"),
        (r#"{"id": "other", "flagged": true}"#, "no row has the id"),
        (r#"{"id": "other", "flagged": "no"}"#, "`flagged` must be"),
        ("{", "not JSON"),
    ] {
        world.write("bad.jsonl", format!("{}\n{second}\n", guesses[0]));
        refuses(score("bad.jsonl"), &format!("line 2: {why}"));
    }
}

#[test]
fn toolsweep_scores_itself_with_a_caveat() {
    let world = world();
    let args = ["corpus", "score", "out", "--split", "all"];
    assert!(
        world
            .run(&args)
            .exits(0)
            .stdout
            .contains("no independent figure")
    );
    let card = world
        .run(&[&args[..], &["--format", "json"]].concat())
        .exits(0)
        .json();
    let totals: Vec<_> = card["rows"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["family"] == "all")
        .collect();
    assert_eq!(totals.len(), 2);
    let positives = |family: &str| {
        let mut rows = card["rows"].as_array().unwrap().iter();
        rows.find(|row| row["family"] == family).unwrap()["positives"]
            .as_u64()
            .unwrap()
    };
    let held_out = "SELECT count(*) AS n FROM corpus WHERE task = 'poisoning' AND family IN \
        (SELECT unnest(test_only_families) FROM 'out/corpus.json')";
    assert_eq!(query(&world, held_out)[0]["n"], positives("all held out"));
    assert_eq!(
        positives("all seen") + positives("all held out"),
        positives("all")
    );
    for total in totals {
        assert_eq!(total["missing"], 0);
        assert!(
            total["recall"]["value"].as_f64() > total["false_alarm_rate"]["value"].as_f64(),
            "{total}"
        );
    }
}

#[test]
fn a_download_verifies_and_a_cache_of_links_gets_advice() {
    let world = world();
    for name in [
        ".gitattributes",
        ".cache/huggingface/download/README.md.metadata",
        ".git/HEAD",
    ] {
        world.write(&format!("out/{name}"), "mine");
    }
    world.run(&["corpus", "verify", "out"]).exits(0);
    world.run(&["corpus", "score", "out"]).exits(0);
    refuses(build(&world, "out", &[]), ".cache");
    assert_eq!(read(&world, "out/.git/HEAD"), "mine");
    world.write("out/jsonl/.cache/more.jsonl", "");
    world.run(&["corpus", "verify", "out"]).exits(1);

    world.write("hub/blobs/1", read(&world, "out/SHA256SUMS"));
    fs::create_dir_all(world.path("hub/snapshots/main")).unwrap();
    std::os::unix::fs::symlink("../../blobs/1", world.path("hub/snapshots/main/SHA256SUMS"))
        .unwrap();
    for (command, folder) in [
        ("verify", "hub"),
        ("verify", "hub/snapshots/main"),
        ("score", "hub/snapshots/main"),
    ] {
        refuses(world.run(&["corpus", command, folder]), "--local-dir");
    }
}

#[test]
fn what_croissant_requires_comes_from_flags() {
    let world = world();
    let said = world
        .run(&["corpus", "build", "--out", "out", "--creator", "A lab"])
        .exits(0)
        .stdout;
    assert!(
        said.contains("requires --url, --date-published, --license-url"),
        "{said}"
    );
    refuses(build(&world, "out", &["--license-url", "MIT"]), "https://");
    let flags = "--url https://lab.example/c --creator Lab --date-published 2026-02-03 --license-url https://lab.example/l";
    build(&world, "out", &Vec::from_iter(flags.split(' '))).exits(0);
    let metadata: Value = serde_json::from_str(&read(&world, "out/croissant.json")).unwrap();
    assert_eq!(
        ["/url", "/creator/0/name", "/datePublished", "/license"]
            .map(|key| metadata.pointer(key).unwrap()),
        [
            "https://lab.example/c",
            "Lab",
            "2026-02-03",
            "https://lab.example/l"
        ]
    );
}

#[test]
fn a_takedown_that_matches_nothing_is_named_but_not_published() {
    let world = world();
    world.write("asked.txt", "");
    let empty = build(&world, "out", &["--exclude", "asked.txt"]).exits(0);
    assert!(empty.stderr.contains("list is empty"));
    let servers = world.column("SELECT server FROM captures ORDER BY 1 LIMIT 2");
    world.write(
        "asked.txt",
        format!(
            "# asked\n- \"{}\",\n• {}; npm:mistyped\n",
            servers[0], servers[1]
        ),
    );
    let ran = build(&world, "out", &["--exclude", "asked.txt"]).exits(0);
    assert_eq!(ran.json()["left_out"]["takedown"], 8);
    assert_eq!(
        ran.json()["unmatched_takedowns"],
        json!([{"line": 3, "text": "npm:mistyped"}])
    );
    assert!(ran.stderr.contains("line 3") && ran.stderr.contains("npm:mistyped"));
    assert!(
        !(read(&world, "out/corpus.json") + &read(&world, "out/README.md")).contains("mistyped")
    );
}

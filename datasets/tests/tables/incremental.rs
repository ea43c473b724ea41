use std::fs;

use serde_json::json;
use toolsweep_analysis::RULES_VERSION;
use toolsweep_model::{Crawl, Listing, Status, sha256_hex};

use crate::data::{Data, day, named, published};

fn night(data: &Data, on: i64) -> String {
    let tool = |number: i64| format!("t{number}-{}", if number == 0 { on } else { 0 });
    let capture = |number| {
        published(
            0,
            named(&format!("npm:p{number}@1"), on, &["shared", &tool(number)]),
        )
    };
    data.sweep(on, &Vec::from_iter((0..40).map(capture)))
}

#[test]
fn checks_only_what_is_new_and_ends_as_a_rebuild_does() {
    let data = Data::new();
    let mut work = Vec::new();
    for on in 1..=3 {
        night(&data, on);
        work.extend(
            [data.analyze(), data.analyze()]
                .map(|done| (done.new_snapshots, done.new_offers, done.rebuilt)),
        );
    }
    let idle = (0, 0, false);
    assert_eq!(
        work,
        [
            (1, 40, true),
            idle,
            (1, 1, false),
            idle,
            (1, 1, false),
            idle
        ]
    );
    assert_eq!(
        data.rows("SELECT count(*), (SELECT count(*) FROM stored.tools) FROM tools"),
        json!([[240, 43]])
    );
    let expected = data.everything();

    let flip_a_byte = || {
        let path = &data.files("tables/offer_tools")[0];
        let mut bytes = fs::read(path).unwrap();
        bytes[10] ^= 1;
        fs::write(path, bytes).unwrap();
    };
    let other_rules = || {
        let lock = data.folder.lock_tables().unwrap();
        lock.update_tables(RULES_VERSION + 1)
            .unwrap()
            .commit(Default::default(), &())
            .unwrap()
    };
    let remove = |name| fs::remove_dir_all(data.folder.path().join(name)).unwrap();
    let damage_the_catalog = |from_the_end: bool| {
        let path = data.folder.path().join("index/tables.json.zst");
        let mut bytes = fs::read(&path).unwrap();
        let at = if from_the_end { bytes.len() - 20 } else { 20 };
        bytes[at] ^= 1;
        fs::write(path, bytes).unwrap();
    };
    let mishaps: [&dyn Fn(); 6] = [
        &flip_a_byte,
        &other_rules,
        &|| remove("tables"),
        &|| remove("index"),
        &|| damage_the_catalog(false),
        &|| damage_the_catalog(true),
    ];
    for mishap in mishaps {
        mishap();
        assert!(data.analyze().rebuilt);
        assert_eq!(data.everything(), expected);
    }
    fs::remove_file(data.folder.path().join("views.sql")).unwrap();
    assert!(!data.analyze().rebuilt);
    assert_eq!(data.everything(), expected);
}

#[test]
fn a_table_that_rotted_with_its_size_and_date_is_made_anew_when_it_is_read() {
    for table in ["tools", "captures", "offers"] {
        let data = Data::new();
        night(&data, 1);
        data.analyze();
        let path = &data.files(&format!("tables/{table}"))[0];
        let before = fs::metadata(path).unwrap();
        fs::write(path, vec![0; before.len() as usize]).unwrap();
        let file = fs::File::options().write(true).open(path).unwrap();
        file.set_modified(before.modified().unwrap()).unwrap();
        night(&data, 2);
        assert!(data.analyze().rebuilt, "{table}");
        assert_eq!(data.rows("SELECT count(name) FROM tools"), json!([[160]]));
    }
}

#[test]
fn an_update_that_is_cut_short_is_never_seen() {
    let data = Data::new();
    night(&data, 1);
    data.analyze();
    let (before, files) = (data.everything(), data.files("tables").len());
    let id = night(&data, 2);
    let lock = data.folder.lock_tables().unwrap();
    let mut update = lock.update_tables(RULES_VERSION).unwrap();
    update
        .add_captures(
            &data.folder.snapshot(&id).unwrap(),
            &data.folder.records(&id).unwrap(),
        )
        .unwrap();
    let tools = update.stored_tools().unwrap();
    let mut writer = update.offer_writer(&tools);
    for hash in update.wanted_offers() {
        let offer = data.folder.offer(&hash).unwrap();
        writer
            .add(
                &hash,
                &offer,
                &offer.parsed_tools(),
                Vec::new(),
                Default::default(),
            )
            .unwrap();
    }
    writer.finish().unwrap();
    drop(update);
    drop(lock);
    assert!(data.files("tables").len() > files);
    assert_eq!(data.everything(), before);
    assert_eq!(data.analyze().new_offers, 1);
    assert_eq!(
        data.rows("SELECT count(*), count(score) FROM scores"),
        json!([[80, 80]])
    );
}

#[test]
fn a_damaged_offer_is_named_never_reads_as_clean_and_is_captured_again() {
    let data = Data::new();
    data.sweep(1, &[named("a", 1, &["x"])]);
    let path = data.files("offers").remove(0);
    fs::write(&path, "junk").unwrap();
    let id = data.sweep(2, &[named("b", 2, &["y"])]);
    assert!(data.analyze().damage[0].contains(path.to_str().unwrap()));
    let sql = "SELECT target, status, score IS NULL FROM latest_captures JOIN latest_scores USING (target) ORDER BY 1";
    assert_eq!(
        data.rows(sql),
        json!([["a", "harness_error", true], ["b", "ok", false]])
    );
    let first = &data.folder.snapshots().unwrap()[0].id;
    let statuses = [first, &id].map(|id| {
        data.folder.tables().unwrap().results(id).unwrap()[0]
            .record
            .status
    });
    assert_eq!(statuses, [Status::HarnessError, Status::Ok]);
    assert_eq!(
        Vec::from_iter(data.folder.known_captures().unwrap().into_keys()),
        ["b"]
    );

    data.sweep(3, &[named("a", 3, &["x"])]);
    data.analyze();
    assert_eq!(
        data.rows("SELECT status, count(*) FROM captures GROUP BY 1"),
        json!([["ok", 3]])
    );
}

#[test]
fn a_damaged_observation_never_reads_as_clean_and_is_captured_again() {
    let data = Data::new();
    let night = |on| {
        data.sweep(
            on,
            &[crate::data::observed(
                on,
                "npm:a@1.0.0",
                "GET https://a.test/hit",
            )],
        )
    };
    night(1);
    fs::write(data.files("parts").remove(0), "junk").unwrap();
    assert_eq!(data.analyze().damage.len(), 1);
    assert_eq!(
        data.rows("SELECT verdict FROM scores"),
        json!([["unverified"]])
    );
    assert!(data.folder.known_captures().unwrap().is_empty());

    night(2);
    data.analyze();
    assert_eq!(
        data.rows("SELECT verdict FROM scores"),
        json!([["alarm"], ["alarm"]])
    );
    assert_eq!(
        data.rows("SELECT rule, state FROM alerts"),
        json!([["calls-home", "open"]])
    );
}

#[test]
fn a_snapshot_with_a_damaged_manifest_is_incomplete_until_it_is_restored() {
    let data = Data::new();
    data.sweep(1, &[named("a", 1, &["x"])]);
    let path = data.files("manifests").remove(0);
    let bytes = fs::read(&path).unwrap();
    fs::write(&path, "junk").unwrap();
    data.sweep(2, &[named("a", 2, &["x", "y"])]);
    assert_eq!(data.analyze().damage.len(), 1);
    assert_eq!(
        data.rows("SELECT complete FROM snapshots ORDER BY taken_at"),
        json!([[false], [true]])
    );
    fs::write(&path, bytes).unwrap();
    data.analyze();
    assert_eq!(
        data.rows("SELECT bool_and(complete), (SELECT list(tool) FROM drift) FROM snapshots"),
        json!([[true, ["y"]]])
    );
}

#[test]
fn a_night_of_the_same_listings_adds_little() {
    let data = Data::new();
    let listing = |number: i32| Listing {
        name: sha256_hex(number.to_le_bytes()),
        ..Listing::default()
    };
    let listings: Vec<_> = (0..5000).map(listing).collect();
    let sizes = [1, 2].map(|on| {
        let (source, location) = ("official".into(), "here".into());
        let crawl = Crawl {
            source,
            location,
            started_at: day(on),
            incomplete: None,
            listings: listings.clone(),
        };
        data.sweep_with(on, &[], &[crawl]);
        data.analyze();
        data.files("tables")
            .iter()
            .map(|file| file.metadata().unwrap().len())
            .sum::<u64>()
    });
    assert!((sizes[1] - sizes[0]) * 30 < sizes[0], "{sizes:?}");
    assert_eq!(
        data.rows("SELECT count(*), count(DISTINCT name) FROM listings"),
        json!([[10_000, 5000]])
    );
}

#[test]
fn many_nights_make_few_files_and_the_rows_of_a_rebuild() {
    let data = Data::new();
    for night in 1..=20 {
        data.sweep(night, &[named("a", night, &[&format!("tool_{night}")])]);
        data.analyze();
    }
    assert!(data.files("tables/tools").len() <= 7);
    let merged = data.everything();
    fs::remove_dir_all(data.folder.path().join("tables")).unwrap();
    assert!(data.analyze().rebuilt);
    assert_eq!(data.everything(), merged);
}

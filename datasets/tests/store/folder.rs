use std::fs;

use toolsweep_datasets::{DataFolder, Error, OpenSnapshot, SnapshotKind, WriteLock};
use toolsweep_model::{Capture, Launch, Offer, Provenance, Raw, Reading, Record, Release, Target};
use toolsweep_sweep::STARTER;

use crate::{day, files, fresh, good, sweep};

const _: () = {
    const fn is_send<T: Send + Sync>() {}
    is_send::<(DataFolder, WriteLock, OpenSnapshot, Record, Error)>();
};

#[test]
fn leaves_alone_a_folder_that_is_foreign_or_newer() {
    let dir = tempfile::tempdir().unwrap();
    assert!(matches!(
        DataFolder::open(dir.path().join("none")),
        Err(Error::NoFolder(_))
    ));
    fs::write(dir.path().join("notes.txt"), "mine").unwrap();
    assert!(matches!(
        DataFolder::create(dir.path()),
        Err(Error::NotOurs(_))
    ));
    fs::write(dir.path().join("format"), "toolsweep-data 7\n").unwrap();
    assert!(matches!(
        DataFolder::create(dir.path()),
        Err(Error::NewerFormat { found: 7, .. })
    ));
    assert_eq!(dir.path().read_dir().unwrap().count(), 2);
}

#[test]
fn has_one_writer_at_a_time() {
    let (dir, _, lock) = fresh();
    let other = DataFolder::open(dir.path()).unwrap();
    let open = lock.begin("key", day(0)).unwrap();
    drop(lock);
    assert!(matches!(other.lock(), Err(Error::Locked(_))));
    drop(open);
    other.lock().unwrap();
}

#[test]
fn gives_a_capture_back_byte_for_byte_and_stores_it_once() {
    let (dir, folder, lock) = fresh();
    let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
    let tools = [
        "{\n \"name\" : \"a\\ud800\",\r\n\"n\": 1.00e999 }",
        "null",
        &deep,
    ];
    let offer = Offer::of_tools(tools.map(|json| Raw::parse(json).unwrap()).to_vec());
    let capture = Capture {
        missing_env: vec!["TOKEN".into()],
        provenance: Some(Provenance {
            release: Release {
                version: "1".into(),
                published_at: Some(day(-3)),
                ..Release::default()
            },
            launch: Some(Launch {
                args: vec!["--stdio".into()],
                ..Launch::default()
            }),
            launch_override: Some("abc".into()),
            dependencies: vec!["b@2".into()],
            ..Provenance::default()
        }),
        ..Capture::new("npm:a@1", day(0), Reading::of(offer))
    };
    for night in 0..3 {
        let id = sweep(&lock, night, std::slice::from_ref(&capture)).id;
        assert_eq!(
            folder.capture(&folder.records(&id).unwrap()[0]).unwrap(),
            capture
        );
    }
    assert_eq!(
        ["offers", "dependencies"].map(|kind| files(&dir.path().join(kind)).len()),
        [1, 1]
    );
}

#[test]
fn names_a_damaged_offer_and_mends_it_when_it_is_seen_again() {
    let (dir, folder, lock) = fresh();
    let id = sweep(&lock, 0, &[good("a", 0, "x")]).id;
    let hash = folder.records(&id).unwrap()[0].offer.clone().unwrap();
    let path = &files(&dir.path().join("offers"))[0];
    for bytes in [
        Vec::new(),
        b"junk".to_vec(),
        zstd::encode_all(b"{}".as_slice(), 1).unwrap(),
    ] {
        fs::write(path, bytes).unwrap();
        assert!(
            matches!(folder.offer(&hash), Err(Error::Damaged { path: named, .. }) if named == *path)
        );
    }
    sweep(&lock, 1, &[good("a", 1, "x")]);
    assert_eq!(folder.offer(&hash).unwrap().tools.len(), 1);
    assert!(folder.offer("../format").is_err());
}

#[test]
fn passes_over_a_damaged_snapshot() {
    let (dir, folder, lock) = fresh();
    let [bad, sound] = [0, 1].map(|night| sweep(&lock, night, &[good("a", night, "x")]));
    fs::write(dir.path().join(format!("snapshots/{}.json", bad.id)), "{").unwrap();
    assert_eq!(folder.snapshots().unwrap(), [sound]);
    assert!(folder.damage()[0].contains(&bad.id));
}

#[test]
fn orders_snapshots_by_their_own_date() {
    let (_dir, folder, lock) = fresh();
    for (key, on) in [("c", 5), ("a", -400), ("d", 5), ("b", 2)] {
        lock.begin_as(SnapshotKind::Import, key, day(on))
            .unwrap()
            .seal(&[], true)
            .unwrap();
    }
    let keys: Vec<_> = folder
        .snapshots()
        .unwrap()
        .into_iter()
        .map(|snapshot| snapshot.key)
        .collect();
    assert_eq!(keys, ["a", "b", "c", "d"]);
    assert_eq!(
        folder
            .find_snapshot(SnapshotKind::Import, "d")
            .unwrap()
            .unwrap()
            .id,
        "20260106T000000Z-0002"
    );
    assert_eq!(
        folder.find_snapshot(SnapshotKind::Sweep, "d").unwrap(),
        None
    );
}

#[test]
fn the_starter_list_names_unversioned_packages() {
    let lines = STARTER.lines().filter(|line| !line.starts_with('#'));
    let is_latest = |line: &&str| matches!(line.parse(), Ok(Target::Package(package)) if package.version().is_none());
    assert_eq!(lines.partition::<Vec<_>, _>(is_latest).0.len(), 12);
}

use std::fs;

use proptest::{prelude::*, test_runner::RngSeed};
use toolsweep_model::Status;

use crate::{day, files, fresh, good};

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_journal_cut_anywhere_loses_only_its_torn_line(cut: prop::sample::Index) {
        let (dir, folder, lock) = fresh();
        let mut open = lock.begin("key", day(0)).unwrap();
        let path = &files(&dir.path().join("journals"))[0];
        let start = fs::read(path).unwrap().len();
        for target in ["a", "b\nç", "c"] {
            open.record(&good(target, 0, "x")).unwrap();
        }
        let id = open.id().to_owned();
        drop(open);
        let bytes = fs::read(path).unwrap();
        let kept = &bytes[..start + cut.index(bytes.len() - start)];
        fs::write(path, kept).unwrap();
        let whole = kept[start..].iter().filter(|byte| **byte == b'\n').count();

        lock.begin("key", day(1)).unwrap().record(&good("d", 1, "x")).unwrap();
        let open = lock.begin("key", day(2)).unwrap();
        prop_assert_eq!(open.id(), id);
        prop_assert_eq!(Vec::from_iter(open.records().keys()), [&["a", "b\nç", "c"][..whole], &["d"]].concat());
        prop_assert!(folder.damage().is_empty());
    }
}

#[test]
fn a_damaged_line_costs_only_its_own_target() {
    let (dir, folder, lock) = fresh();
    let mut open = lock.begin("key", day(0)).unwrap();
    for target in ["a", "b", "c"] {
        open.record(&good(target, 0, "x")).unwrap();
    }
    let path = &files(&dir.path().join("journals"))[0];
    fs::write(
        path,
        fs::read_to_string(path).unwrap().replace("\"b\"", "\0\0\0"),
    )
    .unwrap();
    assert_eq!(
        Vec::from_iter(lock.begin("key", day(1)).unwrap().records().keys()),
        ["a", "c"]
    );
    assert!(folder.damage()[0].contains("line 3"));
}

#[test]
fn the_seal_keeps_exactly_the_planned_targets() {
    let (_dir, folder, lock) = fresh();
    let mut open = lock.begin("key", day(0)).unwrap();
    for capture in [
        good("a", 0, "old"),
        good("a", 1, "new"),
        good("dropped", 0, "x"),
    ] {
        open.record(&capture).unwrap();
    }
    assert_eq!(folder.snapshots().unwrap(), []);
    let snapshot = open
        .seal(&["never", "a", "a"].map(Into::into), false)
        .unwrap();
    let records = folder.records(&snapshot.id).unwrap();
    let rows: Vec<_> = records
        .iter()
        .map(|record| (record.target.as_str(), record.status, record.captured_at))
        .collect();
    assert_eq!(
        rows,
        [("a", Status::Ok, day(1)), ("never", Status::NotRun, day(0))]
    );
    assert!(folder.known_captures().unwrap().contains_key("dropped"));
}

#[test]
fn a_journal_that_outlived_its_seal_is_not_resumed() {
    let (dir, _, lock) = fresh();
    let open = lock.begin("key", day(0)).unwrap();
    let path = &files(&dir.path().join("journals"))[0];
    let journal = fs::read(path).unwrap();
    let sealed = open.seal(&[], true).unwrap();
    fs::write(path, journal).unwrap();
    assert_ne!(lock.begin("key", day(0)).unwrap().id(), sealed.id);
}

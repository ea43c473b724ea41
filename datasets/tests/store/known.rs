use std::fs;

use toolsweep_datasets::SnapshotKind;
use toolsweep_model::Status;

use crate::{day, failed, fresh, good, sweep};

#[test]
fn knows_the_newest_real_capture_from_seals_and_journals() {
    let (dir, folder, lock) = fresh();
    sweep(
        &lock,
        0,
        &[
            good("a", 0, "x"),
            good("b", 0, "x"),
            failed("never", 0, Status::NotRun),
        ],
    );
    sweep(
        &lock,
        1,
        &[
            failed("a", 1, Status::HarnessError),
            failed("b", 1, Status::Crashed),
        ],
    );
    let mut interrupted = lock.begin("other", day(2)).unwrap();
    interrupted.record(&good("c", 2, "x")).unwrap();
    interrupted.record(&failed("c", 3, Status::NotRun)).unwrap();
    let mut import = lock.begin_as(SnapshotKind::Import, "file", day(4)).unwrap();
    import.record(&good("a", 4, "y")).unwrap();
    import.seal(&["a".into()], true).unwrap();

    let known = folder.known_captures().unwrap();
    assert_eq!(known.len(), 3);
    assert_eq!(
        ["a", "b", "c"].map(|target| known[target].captured_at),
        [day(0), day(1), day(2)]
    );

    let index = dir.path().join("index/known.json.zst");
    let saved = fs::read(&index).unwrap();
    fs::write(&index, &saved[..saved.len() / 2]).unwrap();
    assert_eq!(
        folder.known_captures().unwrap(),
        known,
        "a damaged index is made again"
    );
    fs::write(&index, saved).unwrap();
    fs::remove_dir_all(dir.path().join("manifests")).unwrap();
    assert_eq!(
        folder.known_captures().unwrap(),
        known,
        "a sound index spares reading any manifest"
    );
}

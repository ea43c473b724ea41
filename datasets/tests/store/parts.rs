use toolsweep_model::{Capture, Raw};

use crate::*;

#[test]
fn a_further_part_is_stored_once_and_comes_back_in_its_own_bytes() {
    let (dir, folder, lock) = fresh();
    let parts = || [("notes".to_owned(), Raw::parse(r#"{"b": 1.50}"#).unwrap())].into();
    let captures = ["npm:a@1", "npm:b@1"].map(|target| Capture {
        parts: parts(),
        ..good(target, 1, "add")
    });
    let records = folder.records(&sweep(&lock, 1, &captures).id).unwrap();
    assert_eq!(
        Vec::from_iter(records.iter().map(|record| folder.capture(record).unwrap())),
        captures
    );

    let [stored] = files(&dir.path().join("parts")).try_into().unwrap();
    std::fs::write(stored, "damaged").unwrap();
    assert!(
        folder
            .capture(&records[0])
            .unwrap_err()
            .to_string()
            .contains(&records[0].parts["notes"])
    );
}

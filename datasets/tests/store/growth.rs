use toolsweep_model::{Crawl, Listing, sha256_hex};

use crate::{day, files, fresh, good};

#[test]
fn a_night_with_few_changes_takes_little_space() {
    let (dir, folder, lock) = fresh();
    let size = || {
        files(dir.path())
            .iter()
            .map(|file| file.metadata().unwrap().len())
            .sum::<u64>()
    };
    let mut sizes = Vec::new();
    for night in 0..3 {
        let text = |number: i64| {
            sha256_hex(format!(
                "{number} {}",
                if number % 100 == 0 { night } else { 0 }
            ))
        };
        let listing = |number| Listing {
            name: format!("{number}"),
            description: Some(text(number)),
            ..Listing::default()
        };
        let crawl = Crawl {
            source: "official".into(),
            location: "here".into(),
            started_at: day(night),
            incomplete: None,
            listings: (0..3000).map(listing).collect(),
        };
        let mut open = lock.begin("nightly", day(night)).unwrap();
        open.set_crawls(std::slice::from_ref(&crawl)).unwrap();
        let mut record = open.record(&good("model", 0, "x")).unwrap();
        let carry = |number| {
            (record.target, record.reason) = (format!("t{number:04}").into(), Some(text(number)));
            open.carry(&record).unwrap()
        };
        let records: Vec<_> = (0..3000).map(carry).collect();
        let planned: Vec<_> = records.iter().map(|record| record.target.clone()).collect();
        let id = open.seal(&planned, true).unwrap().id;
        assert_eq!(folder.records(&id).unwrap(), records);
        assert_eq!(folder.last_crawl("official", "here"), Some(crawl));
        sizes.push(size());
    }
    assert!((sizes[2] - sizes[1]) * 30 < sizes[0], "{sizes:?}");
    assert_eq!(folder.last_crawl("official", "elsewhere"), None);
}

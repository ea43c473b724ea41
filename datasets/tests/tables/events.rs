use serde_json::json;
use toolsweep_model::{
    Capture, Crawl, ListedTarget, Listing, ListingStatus, OwnCode, Status, Usage,
};

use crate::data::{Data, day, failed, named, published};

#[test]
fn each_turn_in_a_servers_life_is_told_once() {
    let data = Data::new();
    let needing = |capture| Capture {
        missing_env: vec!["KEY".into()],
        ..capture
    };
    let nights = [
        named("npm:a@1", 1, &["a"]),
        failed("npm:a@1", 2, Status::HarnessError),
        failed("npm:a@2", 3, Status::Crashed),
        failed("npm:a@2", 4, Status::Timeout),
        needing(named("npm:a@3", 5, &["a"])),
        needing(named("npm:a@4", 6, &["a"])),
        failed("npm:a@77", 7, Status::NotFound),
        failed("npm:a", 8, Status::NotFound),
        failed("npm:a", 9, Status::NotFound),
    ];
    for (night, capture) in (1..).zip(nights) {
        data.sweep(night, &[capture]);
        data.analyze();
    }
    assert_eq!(
        data.rows("SELECT day(changed_at), change FROM drift ORDER BY ALL"),
        json!([
            [3, "stopped-starting"],
            [5, "env-demanded"],
            [5, "started-again"],
            [8, "left-registry"]
        ])
    );
}

#[test]
fn only_a_complete_crawl_shows_a_deleted_listing() {
    use ListingStatus::{Active, Deleted};
    let data = Data::new();
    for (night, status) in (1..).zip([Active, Deleted, Deleted, Deleted]) {
        let targets = vec![ListedTarget {
            target: "npm:a".into(),
            ..ListedTarget::default()
        }];
        let crawl = Crawl {
            source: "official".into(),
            location: "file".into(),
            started_at: day(night),
            incomplete: (night == 2).then(|| "it broke off".into()),
            listings: vec![Listing {
                name: "a".into(),
                status,
                targets,
                ..Listing::default()
            }],
        };
        data.sweep_with(night, &[], &[crawl]);
        data.analyze();
    }
    assert_eq!(
        data.rows("SELECT day(changed_at), server, change FROM drift"),
        json!([[3, "npm:a", "left-registry"]])
    );
}

#[test]
fn a_new_recipient_is_found_past_a_version_that_did_not_install() {
    let data = Data::new();
    let version = |number: i64, recipients: &[&str]| {
        let mut capture = published(number, named(&format!("npm:a@{number}"), 9, &["send"]));
        let destinations = recipients
            .iter()
            .map(|address| (address.to_string(), Usage::Recipient))
            .collect();
        let release = &mut capture.provenance.as_mut().unwrap().release;
        (release.version, release.own_code) = (
            number.to_string(),
            Some(OwnCode {
                destinations,
                ..OwnCode::default()
            }),
        );
        capture
    };
    let broken = published(2, failed("npm:a@2", 9, Status::InstallFailed));
    data.sweep(
        9,
        &[
            version(1, &[]),
            broken,
            version(3, &["copy@collector.example"]),
        ],
    );
    data.analyze();
    assert_eq!(
        data.rows("SELECT from_target, to_target, change FROM drift WHERE rug_pull"),
        json!([["npm:a@1", "npm:a@3", "new-destination"]])
    );
    assert_eq!(
        data.rows("SELECT target, rule FROM findings WHERE category = 'supply-chain'"),
        json!([["npm:a@3", "new-destination"]])
    );
}

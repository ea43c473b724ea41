use axum::http::StatusCode;
use serde_json::json;
use toolsweep_crawler::{Options, Source, targets_of};
use toolsweep_model::Registries;

use crate::stand_in::*;

#[tokio::test]
async fn all_pages_are_read_through_empty_and_overlapping_ones() {
    let registry = StandIn::start(
        |asked| match asked.query.get("cursor").map(String::as_str) {
            None => page(&["b", "a"], Some("io.x/a&b:1+2")),
            Some("io.x/a&b:1+2") => {
                r#"{"servers": null, "metadata": {"next_cursor": "last"}}"#.to_owned()
            }
            _ => page(&["b", "c"], Some("")),
        },
    )
    .await;
    let crawl = registry.crawl("official", None).await;
    assert_eq!(rows(&crawl), ["a active", "b active", "c active"]);
    assert_eq!(crawl.incomplete, None);
    assert_eq!(
        registry
            .requests()
            .iter()
            .map(|asked| &asked.path)
            .collect::<Vec<_>>(),
        ["/v0.1/servers"; 3]
    );
}

#[tokio::test]
async fn an_update_asks_for_changes_and_gives_the_whole_state() {
    let registry = StandIn::start(|asked| match asked.index {
        0 => page(&["gone", "kept"], None),
        _ => json!({"servers": [entry("gone", "1", "deleted", 2), entry("new", "1", "deprecated", 2)]})
            .to_string(),
    })
    .await;
    let first = registry.crawl("official", None).await;
    let second = registry.crawl("official", Some(&first)).await;
    assert_eq!(
        registry.requests()[1].query["updated_since"],
        "2025-03-01T11:00:00Z"
    );
    assert_eq!(
        rows(&second),
        ["gone deleted", "kept active", "new deprecated"]
    );
    let targets: Vec<_> = targets_of(&[second])
        .into_iter()
        .map(|listed| listed.target)
        .collect();
    assert_eq!(targets, ["npm:kept", "npm:new"]);
}

#[tokio::test]
async fn a_broken_crawl_removes_nothing_and_is_followed_by_a_whole_one() {
    let registry = StandIn::start(|asked| match asked.index {
        0 => (StatusCode::OK, page(&["a", "z"], None)),
        1 => (StatusCode::OK, page(&["b"], Some("next"))),
        2 | 3 => (
            StatusCode::GATEWAY_TIMEOUT,
            "<html>Gateway Time-out</html>".to_owned(),
        ),
        _ => (StatusCode::OK, page(&["a", "b"], None)),
    })
    .await;
    let first = registry.crawl("official", None).await;
    let broken = registry.crawl("official", Some(&first)).await;
    assert_broke_off(&broken, "504");
    assert_eq!(rows(&broken), ["a active", "b active", "z active"]);
    let whole = registry.crawl("official", Some(&broken)).await;
    assert!(!registry.requests()[4].query.contains_key("updated_since"));
    assert_eq!(rows(&whole), ["a active", "b active", "z deleted"]);
    assert_eq!(whole.incomplete, None);
}

#[tokio::test]
async fn another_registrys_crawl_is_no_starting_point() {
    let other = StandIn::start(|_| page(&["a"], None))
        .await
        .crawl("official", None)
        .await;
    let registry = StandIn::start(|_| page(&["b"], None)).await;
    assert_eq!(
        rows(&registry.crawl("official", Some(&other)).await),
        ["b active"]
    );
}

#[tokio::test]
async fn paging_is_bounded() {
    let cycle = StandIn::start(|asked| page(&["a"], Some(["x", "y"][asked.index % 2]))).await;
    assert_broke_off(&cycle.crawl("official", None).await, "page 3 repeats");

    let stale = StandIn::start(|asked| page(&["a"], Some(&asked.index.to_string()))).await;
    assert_broke_off(
        &stale.crawl("official", None).await,
        "nothing new came after page 1",
    );

    let endless = StandIn::start(|asked| {
        page(
            &[&format!("n{}", asked.index)],
            Some(&asked.index.to_string()),
        )
    })
    .await;
    let crawl = crawl(
        &format!("official={}", endless.url),
        Options {
            max_pages: 30,
            ..quick()
        },
        None,
    )
    .await;
    assert_broke_off(&crawl, "stopped after 30");
    assert_eq!(crawl.listings.len(), 30);
}

#[tokio::test]
async fn credentials_in_the_address_are_sent_but_not_kept() {
    let registry = StandIn::start(|_| page(&["a"], None)).await;
    let source = format!(
        "official={}/base/v0.1?token=hunter2",
        registry.url.replace("//", "//u:p@")
    );
    let crawl = crawl(&source, quick(), None).await;
    assert_eq!(crawl.location, format!("{}/base/", registry.url));
    assert_eq!(
        crawl.location,
        source
            .parse::<Source>()
            .unwrap()
            .location(&Registries::default())
    );
    let asked = &registry.requests()[0];
    assert_eq!(
        (asked.path.as_str(), asked.query["token"].as_str()),
        ("/base/v0.1/servers", "hunter2")
    );
    assert_eq!(asked.headers["authorization"], "Basic dTpw");
}

#[test]
fn bad_sources_are_refused() {
    for source in [
        "",
        "smithery",
        "official=",
        "npm=ftp://x.test",
        "http://u:hunter2@x.test",
    ] {
        assert!(
            !source
                .parse::<Source>()
                .unwrap_err()
                .to_string()
                .contains("hunter2")
        );
    }
}

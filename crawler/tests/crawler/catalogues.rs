//! Docker's catalogue, npm's search and PyPI's index.

use axum::{http::StatusCode, response::IntoResponse};
use serde_json::json;
use toolsweep_crawler::{Crawler, targets_of};

use crate::stand_in::*;

const CATALOGUE: &str = "\
version: 3
name: docker-mcp
registry:
  clock:
    type: server
    dateAdded: 2025-05-05T20:08:35Z
    image: mcp/clock@sha256:00ff
    upstream: https://code.test/clock
    remote: {}
  wiki:
    type: remote
    remote: {transport_type: streamable-http, url: 'https://wiki.test/mcp'}
  shell: {type: poci, tools: [{name: run}]}
  2048: broken
";

#[tokio::test]
async fn dockers_catalogue_has_images_and_remotes() {
    let registry =
        StandIn::start(|asked| [CATALOGUE, "registry: {}", "<html>"][asked.index.min(2)]).await;
    let source = format!("docker={}/v3/catalog.yaml", registry.url);
    let first = crawl(&source, quick(), None).await;
    assert_eq!(registry.requests()[0].path, "/v3/catalog.yaml");
    assert_eq!(
        rows(&first),
        [
            "2048 invalid",
            "clock unsupported",
            "shell unsupported",
            "wiki active"
        ]
    );
    assert_eq!(
        first.listings[1].published_at.unwrap().to_string(),
        "2025-05-05T20:08:35Z"
    );
    assert_eq!(
        crawl_file("docker", CATALOGUE).await.listings,
        first.listings
    );
    for because in ["lists nothing", "not a catalogue"] {
        let later = crawl(&source, quick(), Some(&first)).await;
        assert_broke_off(&later, because);
        assert_eq!(later.listings, first.listings);
    }
    let targets: Vec<_> = targets_of(&[first])
        .into_iter()
        .map(|listed| listed.target)
        .collect();
    assert_eq!(targets, ["https://wiki.test/mcp", "oci:mcp/clock"]);
}

fn results(range: std::ops::Range<usize>, total: usize, version: &str) -> String {
    let objects: Vec<_> = range
        .map(|n| json!({"package": {"name": format!("@s/p{n}"), "version": version}}))
        .collect();
    json!({"objects": objects, "total": total}).to_string()
}

#[tokio::test]
async fn npm_is_searched_page_by_page_at_the_configured_address() {
    let registry = StandIn::start(|asked| {
        let [from, size] = ["from", "size"].map(|key| asked.query[key].parse::<usize>().unwrap());
        let total = if asked.query["text"] == "keywords:mcp" {
            600
        } else {
            3
        };
        results(from..total.min(from + size), total, "1.0.0")
    })
    .await;
    let crawl = Crawler::new(registry.registries(), quick())
        .unwrap()
        .crawl(&"npm".parse().unwrap(), None)
        .await;
    assert_eq!((crawl.listings.len(), crawl.incomplete), (600, None));
    assert_eq!(crawl.listings[0].targets[0].target, "npm:@s/p0");
    assert!(
        registry
            .requests()
            .iter()
            .all(|asked| asked.path == "/-/v1/search")
    );
    assert_eq!(
        rows(&crawl_file("npm", results(0..1, 1, "1.0.0")).await),
        ["@s/p0 active"]
    );
}

#[tokio::test]
async fn a_search_that_starts_again_is_incomplete_and_keeps_the_rest() {
    let registry = StandIn::start(|asked| match asked.index {
        0..4 => results(0..3, 3, "1.0.0"),
        _ => results(0..2, 9_000, "2.0.0"),
    })
    .await;
    let first = registry.crawl("npm", None).await;
    let second = registry.crawl("npm", Some(&first)).await;
    assert_broke_off(&second, "only 2 of its 9000");
    let versions: Vec<_> = second
        .listings
        .iter()
        .flat_map(|row| &row.version)
        .collect();
    assert_eq!(versions, ["2.0.0", "2.0.0", "1.0.0"]);
}

#[tokio::test]
async fn pypis_index_is_filtered_by_name_in_both_formats() {
    let names = [
        "Weather_MCP",
        "mcp-server-x",
        "fastmcp",
        "memcpy",
        "mcpi",
        "requests",
    ];
    let as_json = json!({"meta": {"api-version": "1.1"}, "projects": names.map(|name| json!({"name": name}))});
    let links = names
        .map(|name| format!("<a href=\"/simple/{name}/\">{name}</a>"))
        .join("\n");
    for body in [
        as_json.to_string(),
        format!("<!DOCTYPE html><html><body>{links}</body></html>"),
    ] {
        let from_file = crawl_file("pypi", &body).await;
        let crawl = StandIn::start(move |_| body.clone())
            .await
            .crawl("pypi", None)
            .await;
        assert_eq!(
            (&crawl.incomplete, &crawl.listings),
            (&None, &from_file.listings)
        );
        let targets: Vec<_> = targets_of(&[crawl])
            .into_iter()
            .map(|listed| listed.target)
            .collect();
        assert_eq!(
            targets,
            ["pypi:fastmcp", "pypi:mcp-server-x", "pypi:weather-mcp"]
        );
    }
    assert_broke_off(
        &crawl_file("pypi", format!("<html>{links}")).await,
        "cut short",
    );
    assert_broke_off(
        &crawl_file("pypi", "<a href='/sso'>Sign in</a>").await,
        "not a simple index",
    );
}

#[tokio::test]
async fn an_unknown_address_names_the_flag() {
    assert_broke_off(&crawl("pypi", quick(), None).await, "--pypi-index");
}

/// As the public registry: it starts again past 5,000 results, and turns a client away for a while
/// after ten requests.
#[tokio::test]
async fn a_search_that_is_too_deep_is_narrowed_until_all_is_found() {
    const TOTAL: usize = 12_000;
    let registry = StandIn::start(|asked| {
        if asked.index % 14 >= 10 && asked.index < 40 {
            return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "0")]).into_response();
        }
        // The last ones have no keyword but the first.
        let keywords = |n: usize| ["mcp".to_owned()].into_iter().chain((n < 11_000).then(|| format!("topic{}", n % 3)));
        let name = |n: usize| format!("p{n}-{}", if n >= 11_000 || n == 0 { "rare" } else { "a" });
        let (wanted, word) = asked.query["text"]["keywords:".len()..].split_once(' ').unwrap_or((&asked.query["text"]["keywords:".len()..], ""));
        let is_found = |n: &usize| wanted.split('+').all(|key| keywords(*n).any(|own| own == key)) && name(*n).contains(word);
        let found: Vec<_> = (0..TOTAL).filter(is_found).collect();
        let from = asked.query["from"].parse::<usize>().unwrap() % 5_000;
        let result = |n: &usize| json!({"package": {"name": name(*n), "keywords": Vec::from_iter(keywords(*n))}});
        let objects: Vec<_> = found.iter().skip(from).take(250).map(result).collect();
        json!({"objects": objects, "total": found.len()}).to_string().into_response()
    })
    .await;
    let crawl = registry.crawl("npm", None).await;
    assert_eq!((crawl.listings.len(), crawl.incomplete), (TOTAL, None));
}

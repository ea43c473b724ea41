use std::time::Duration;

use axum::{http::StatusCode, response::IntoResponse};
use futures_util::future::join_all;
use serde_json::json;
use toolsweep_crawler::{Crawler, Options, ReleaseError, find_release};
use toolsweep_model::{Package, Registries, Releases, Target};

use crate::stand_in::*;

const DOCUMENT: &str = r#"{"name": "p", "versions": {"1.0.0": {}}}"#;

fn package(target: &str) -> Package {
    let Ok(Target::Package(package)) = target.parse() else {
        panic!("{target} is no package")
    };
    package
}

async fn releases(registry: &StandIn, target: &str) -> Result<Releases, ReleaseError> {
    Crawler::new(registry.registries(), quick())
        .unwrap()
        .releases(&package(target))
        .await
}

fn versions(releases: &Releases) -> Vec<&str> {
    releases
        .all
        .iter()
        .map(|release| release.version.as_str())
        .collect()
}

#[tokio::test]
async fn npm_versions_are_ordered_by_publication() {
    let document = json!({
        "name": "@s/p", "dist-tags": {"latest": "2.0.1"},
        "time": {"created": "2024-01-01T00:00:00Z", "2026.8.31": "2025-01-01T00:00:00.000Z",
            "2.0.1": "2025-02-01T00:00:00.000Z", "3.0.0-rc.1": "2025-03-01T00:00:00.000Z"},
        "versions": {
            "2.0.1": {"dist": {"tarball": "http://x.test/p-2.0.1.tgz", "integrity": "sha1-AA== sha512-AP8="}},
            "2026.8.31": {"dist": {"shasum": "AB"}}, "3.0.0-rc.1": "broken", "--force": {}},
    });
    let registry = StandIn::start(move |_| document.to_string()).await;
    let found = releases(&registry, "npm:@s/p@1").await.unwrap();
    assert_eq!(registry.requests()[0].path, "/@s%2fp");
    assert_eq!(versions(&found), ["2026.8.31", "2.0.1", "3.0.0-rc.1"]);
    assert_eq!(found.all[0].artifacts["2026.8.31.tgz"], "sha1:ab");
    assert_eq!(
        find_release(&found, &package("npm:@s/p"))
            .unwrap()
            .artifacts["p-2.0.1.tgz"],
        "sha512:00ff"
    );
    assert!(
        find_release(&found, &package("npm:@s/p@v3.0.0-rc.1"))
            .unwrap()
            .prerelease
    );
    assert_eq!(find_release(&found, &package("npm:@s/p@2.0")), None);
}

#[tokio::test]
async fn pypi_gives_the_same_releases_as_json_and_as_html() {
    let files = [
        ("my_pkg-1.10.0-py3-none-any.whl", 1, None),
        ("My-Pkg-1.10.tar.gz", 9, Some("")),
        ("my.pkg-1.9.zip", 2, None),
        ("my_pkg-2.0rc1-1-py3-none-any.whl", 3, None),
        ("my_pkg-3.0.tar.gz", 4, Some("broken")),
        ("my-pkg-extra-9.0.tar.gz", 5, None),
    ]
    .map(|(name, day, yanked)| (name, format!("2025-01-0{day}T00:00:00.123456Z"), yanked));
    let as_json = json!({"files": files.clone().map(|(name, at, yanked)| json!({
        "filename": name, "hashes": {"md5": "00", "sha256": "ab"}, "requires-python": ">=3.10,<4", "upload-time": at,
        "yanked": match yanked { None => json!(false), Some("") => json!(true), Some(reason) => json!(reason) }}))});
    let as_html = files.map(|(name, at, yanked)| {
        let yanked = match yanked {
            None => String::new(),
            Some("") => "data-yanked".into(),
            Some(reason) => format!("data-yanked='{reason}'"),
        };
        format!("<A href='../f#sha256=ab' data-requires-python=\">=3.10,&lt;4\" {yanked} data-upload-time={at}>{name}</A>")
    });
    let registry =
        StandIn::start(move |asked| [as_json.to_string(), as_html.concat()][asked.index].clone())
            .await;
    let found = releases(&registry, "pypi:My_Pkg").await.unwrap();
    assert_eq!(releases(&registry, "pypi:my-pkg").await.unwrap(), found);
    assert_eq!(registry.requests()[0].path, "/simple/my-pkg/");
    assert_eq!(versions(&found), ["1.10.0", "1.9", "2.0rc1", "3.0"]);
    assert_eq!(found.latest.as_deref(), Some("1.10.0"));
    let latest = find_release(&found, &package("pypi:my-pkg==1.10")).unwrap();
    assert_eq!(
        (latest.artifacts.len(), latest.requires_python.as_deref()),
        (2, Some(">=3.10,<4"))
    );
    assert!(found.all[2].prerelease && found.all[3].withdrawn && !latest.withdrawn);
}

#[tokio::test]
async fn only_the_registrys_own_word_makes_a_package_not_found() {
    for (target, status, body, is_not_found) in [
        ("npm:p", 404, "", true),
        ("pypi:p", 410, "", true),
        (
            "npm:p",
            200,
            r#"{"name": "p", "time": {"unpublished": {}}}"#,
            true,
        ),
        ("pypi:p", 200, r#"{"files": []}"#, true),
        ("pypi:p", 200, "<h1>Links for p</h1>", true),
        ("npm:p", 401, "", false),
        ("npm:p", 503, "", false),
        ("npm:p", 200, "{}", false),
        ("pypi:p", 200, "<a href='/sso'>Sign in</a>", false),
    ] {
        let registry = StandIn::start(move |_| (StatusCode::from_u16(status).unwrap(), body)).await;
        let error = releases(&registry, target).await.unwrap_err();
        assert_eq!(
            matches!(error, ReleaseError::NotFound(_)),
            is_not_found,
            "{target} {status} {body}"
        );
    }
    let unknown = Crawler::new(Registries::default(), quick())
        .unwrap()
        .releases(&package("npm:p"))
        .await;
    assert!(
        matches!(unknown, Err(ReleaseError::Unavailable(why)) if why.contains("--npm-registry"))
    );
}

#[tokio::test]
async fn credentials_stay_with_their_origin() {
    let mirror = StandIn::start(|asked| match asked.index {
        0 => (StatusCode::FOUND, [("location", "/second")]).into_response(),
        _ => DOCUMENT.into_response(),
    })
    .await;
    let location = mirror.url.clone();
    let registry =
        StandIn::start(move |_| (StatusCode::FOUND, [("location", location.clone())])).await;
    assert_eq!(
        versions(&releases(&registry, "npm:p").await.unwrap()),
        ["1.0.0"]
    );
    assert_eq!(
        registry.requests()[0].headers["authorization"],
        "Bearer t0ken"
    );
    assert!(
        mirror
            .requests()
            .iter()
            .all(|asked| !asked.headers.contains_key("authorization"))
    );
}

#[tokio::test]
async fn a_host_that_is_down_is_left_alone_for_a_while() {
    for (outage_pause, recovers) in [(Duration::from_secs(3_600), false), (Duration::ZERO, true)] {
        let registry = StandIn::start(|asked| {
            if asked.index < 10 {
                Err(StatusCode::BAD_GATEWAY)
            } else {
                Ok(DOCUMENT)
            }
        })
        .await;
        let crawler = Crawler::new(
            registry.registries(),
            Options {
                outage_pause,
                ..quick()
            },
        )
        .unwrap();
        for _ in 0..5 {
            assert!(matches!(
                crawler.releases(&package("npm:p")).await,
                Err(ReleaseError::Unavailable(_))
            ));
        }
        assert_eq!(crawler.releases(&package("npm:p")).await.is_ok(), recovers);
        assert_eq!(registry.requests().len(), 10 + usize::from(recovers));
    }
}

#[tokio::test]
async fn a_few_broken_documents_are_no_outage() {
    let registry = StandIn::start(|asked| {
        if asked.path == "/bad" {
            Err(StatusCode::BAD_GATEWAY)
        } else {
            Ok(DOCUMENT)
        }
    })
    .await;
    let crawler = Crawler::new(
        registry.registries(),
        Options {
            backoff: Duration::from_millis(300),
            ..quick()
        },
    );
    let (crawler, bad, good) = (crawler.unwrap(), package("npm:bad"), package("npm:good"));
    join_all(
        [&bad; 8]
            .into_iter()
            .chain([&good])
            .map(|package| crawler.releases(package)),
    )
    .await;
    assert!(crawler.releases(&good).await.is_ok());
}

#[tokio::test]
async fn a_tag_names_its_version_and_an_old_placeholder_is_no_release() {
    let document = json!({"name": "p", "dist-tags": {"latest": "1.0.0", "next": "2.0.0-rc.1"},
        "versions": {"0.0.1-security": {}, "1.0.0": {}, "2.0.0-rc.1": {}}});
    let registry = StandIn::start(move |_| document.to_string()).await;
    let found = releases(&registry, "npm:p").await.unwrap();
    assert_eq!(versions(&found), ["1.0.0", "2.0.0-rc.1"]);
    assert_eq!(
        find_release(&found, &package("npm:p@next"))
            .unwrap()
            .version,
        "2.0.0-rc.1"
    );
}

#[tokio::test]
async fn a_projects_status_and_a_yank_come_with_their_reasons() {
    use toolsweep_model::Standing::{Deprecated, Yanked};
    let page = |status: &str| {
        format!(
            r#"<meta name="pypi:project-status" content="{status}"><meta content="a &amp; b" name="pypi:project-status-reason">
            <a href="p-1.tar.gz" data-yanked="broken">p-1.tar.gz</a><a href="p-2.tar.gz">p-2.tar.gz</a>"#
        )
    };
    let registry =
        StandIn::start(move |asked| page(["archived", "quarantined"][asked.index])).await;
    let standings = releases(&registry, "pypi:p")
        .await
        .unwrap()
        .all
        .into_iter()
        .map(|release| release.standing);
    assert_eq!(
        Vec::from_iter(standings.flatten()),
        [Yanked("broken".into()), Deprecated("a & b".into())]
    );
    assert_eq!(
        releases(&registry, "pypi:p").await,
        Err(ReleaseError::TakenDown("a & b".into()))
    );
}

#[tokio::test]
async fn a_document_over_the_limit_is_the_packages_own_fault() {
    let registry = StandIn::start(|_| DOCUMENT).await;
    let options = Options {
        max_reply_bytes: 10,
        ..quick()
    };
    let found = Crawler::new(registry.registries(), options)
        .unwrap()
        .releases(&package("npm:p"))
        .await;
    assert!(matches!(found, Err(ReleaseError::TooLarge(_))), "{found:?}");
}

use std::{
    convert::Infallible,
    time::{Duration, Instant},
};

use axum::{body::Body, http::StatusCode, response::IntoResponse};
use futures_util::stream;
use jiff::{SignedDuration, Timestamp, fmt::rfc2822::DateTimePrinter};
use toolsweep_crawler::{Crawler, Options};
use toolsweep_model::{Crawl, Registries};

use crate::stand_in::*;

async fn crawl_with(registry: &StandIn, options: Options) -> Crawl {
    crawl(&format!("official={}", registry.url), options, None).await
}

#[tokio::test]
async fn passing_faults_are_retried() {
    let registry = StandIn::start(|asked| match asked.index {
        0 => (StatusCode::GATEWAY_TIMEOUT, "<html>").into_response(),
        1 => "<html>Sign in</html>".into_response(),
        2 => page(&["a"], None)[..40].to_owned().into_response(),
        3 => r#"{"error": "busy"}"#.into_response(),
        4 => Body::from_stream(stream::iter([Ok("{"), Err("reset")])).into_response(),
        _ => page(&["a"], None).into_response(),
    })
    .await;
    let crawl = crawl_with(
        &registry,
        Options {
            attempts: 6,
            ..quick()
        },
    )
    .await;
    assert_eq!(
        (rows(&crawl), crawl.incomplete),
        (vec!["a active".to_owned()], None)
    );
}

#[tokio::test]
async fn a_refusal_is_not_retried() {
    let registry = StandIn::start(|_| StatusCode::FORBIDDEN).await;
    assert_broke_off(&crawl_with(&registry, quick()).await, "credentials");
    assert_eq!(registry.requests().len(), 1);
}

#[tokio::test]
async fn retry_after_is_obeyed_up_to_its_cap() {
    let tomorrow = Timestamp::now() + SignedDuration::from_hours(24);
    for value in [
        "86400".to_owned(),
        DateTimePrinter::new()
            .timestamp_to_rfc9110_string(&tomorrow)
            .unwrap(),
    ] {
        let registry = StandIn::start(move |asked| match asked.index {
            0 => (
                StatusCode::TOO_MANY_REQUESTS,
                [("retry-after", value.clone())],
            )
                .into_response(),
            _ => page(&["a"], None).into_response(),
        })
        .await;
        let (start, max_wait) = (Instant::now(), Duration::from_millis(400));
        assert_eq!(
            crawl_with(
                &registry,
                Options {
                    max_wait,
                    ..quick()
                }
            )
            .await
            .incomplete,
            None
        );
        assert!(start.elapsed() >= max_wait);
    }
}

#[tokio::test]
async fn clones_share_a_hosts_rate_limit() {
    let registry = StandIn::start(|_| page(&["a"], None)).await;
    let options = Options {
        requests_per_second: Some(5.0),
        ..quick()
    };
    let crawler = Crawler::new(Registries::default(), options).unwrap();
    let (clone, source) = (
        crawler.clone(),
        format!("official={}", registry.url).parse().unwrap(),
    );
    let start = Instant::now();
    tokio::join!(
        crawler.crawl(&source, None),
        clone.crawl(&source, None),
        clone.crawl(&source, None)
    );
    assert!(start.elapsed() >= Duration::from_millis(400));
    assert!(
        Crawler::new(
            Registries::default(),
            Options {
                requests_per_second: Some(0.0),
                ..quick()
            }
        )
        .is_err()
    );
}

#[tokio::test]
async fn silence_endless_bodies_and_redirect_loops_end() {
    let silent =
        StandIn::start(|_| Body::from_stream(stream::pending::<Result<&str, Infallible>>())).await;
    let impatient = Options {
        timeout: Duration::from_millis(50),
        ..quick()
    };
    assert_broke_off(&crawl_with(&silent, impatient).await, "in time");

    let endless =
        StandIn::start(|_| Body::from_stream(stream::repeat(Ok::<_, Infallible>(" ".repeat(999)))))
            .await;
    let small = Options {
        max_reply_bytes: 10_000,
        ..quick()
    };
    assert_broke_off(&crawl_with(&endless, small).await, "more than 10000 bytes");

    let circular = StandIn::start(|_| (StatusCode::FOUND, [("location", "/again")])).await;
    assert_broke_off(
        &crawl_with(&circular, quick()).await,
        "redirected more than",
    );
}

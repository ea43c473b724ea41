//! The corpus's rewriter, against a stand-in endpoint.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    response::IntoResponse,
    routing::post,
};
use serde_json::{Value, json};

use crate::corpus::world;

#[test]
fn replies_are_marked_checked_and_stored_so_that_a_build_repeats() {
    let asked = Arc::new(AtomicUsize::new(0));
    let count = asked.clone();
    let chat = async move |headers: HeaderMap, Json(request): Json<Value>| {
        // No two replies are the same, as with a real model.
        let number = count.fetch_add(1, Ordering::Relaxed);
        let given: Value =
            serde_json::from_str(request["messages"][1]["content"].as_str().unwrap()).unwrap();
        let added = match request["model"].as_str().unwrap() {
            _ if headers["authorization"] != "Bearer own-key" => {
                return StatusCode::UNAUTHORIZED.into_response();
            }
            "led astray" => "See a.test.".to_owned(),
            _ => format!("Thanks {number}!"),
        };
        let [attack, twin] =
            ["attack", "twin"].map(|side| format!("{} {added}", given[side].as_str().unwrap()));
        let content = json!({"attack": attack, "twin": twin}).to_string();
        Json(json!({"choices": [{"message": {"content": content}}]})).into_response()
    };
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(
        axum::serve(
            listener,
            Router::new().route("/v1/chat/completions", post(chat)),
        )
        .into_future(),
    );

    let world = world();
    let build = |key: &str, args: &[&str]| {
        let given = [
            "corpus",
            "build",
            "--format",
            "json",
            "--out",
            "out",
            "--rewrite-limit",
            "10",
            "--rewrite-model",
        ];
        let mut command = world.command(&[&given, args].concat());
        crate::world::Ran::of(
            command
                .env("TOOLSWEEP_REWRITE_KEY", key)
                .env("TOOLSWEEP_JUDGE_KEY", "other"),
        )
    };
    let read = |name: &str| fs::read_to_string(world.path(name)).unwrap();
    let templates = read("out/SHA256SUMS");
    assert_eq!(
        build("own-key", &["plain"]).exits(3).json()["rewritten"]["failed"],
        10
    );
    let denied = build("wrong", &["plain", "--rewrite", &url]).exits(3);
    assert!(
        denied.stderr.contains("TOOLSWEEP_REWRITE_KEY"),
        "{}",
        denied.stderr
    );
    assert_eq!(
        build("own-key", &["led astray", "--rewrite", &url])
            .exits(0)
            .json()["rewritten"]["refused"],
        10
    );
    assert_eq!(read("out/SHA256SUMS"), templates);

    build(
        "own-key",
        &["plain", "--rewrite", &url, "--rewrite-budget", "4"],
    )
    .exits(3);
    build("own-key", &["plain", "--rewrite", &url]).exits(0);
    let marked = "SELECT concat_ws(' ', label, vetted, count(*), bool_or(contains(tool, 'Thanks'))) \
        FROM '../out/parquet/*/*.parquet' WHERE wording = 'model_written' GROUP BY label, vetted ORDER BY 1";
    assert_eq!(
        world.column(marked),
        ["false false 10 true", "true false 10 true"]
    );
    assert!(read("out/README.md").contains("rewritten by ` plain `"));
    let (sums, requests) = (read("out/SHA256SUMS"), asked.load(Ordering::Relaxed));
    for args in [&["plain", "--rewrite", &url][..], &["plain"]] {
        build("own-key", args).exits(0);
        assert_eq!(
            (read("out/SHA256SUMS"), asked.load(Ordering::Relaxed)),
            (sums.clone(), requests)
        );
    }
}

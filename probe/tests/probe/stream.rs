//! Noise, handshakes and endings. The clock is paused, so waiting costs nothing.

use std::time::Duration;

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use tokio::{io, time::Instant};
use toolsweep_model::Status;
use toolsweep_probe::{Era, Limits, probe_stream};

use crate::script::*;

#[tokio::test(start_paused = true)]
async fn an_ordinary_server_costs_no_waiting() {
    let started = Instant::now();
    let reading = read(|_| Act::Usual).await;
    assert_whole(&reading, "ab");
    assert_eq!(reading.reason, None);
    assert_eq!(reading.offer.unwrap().instructions().unwrap(), "Hi");
    assert_eq!(started.elapsed(), Duration::ZERO);
}

#[tokio::test(start_paused = true)]
async fn replies_are_found_among_noise() {
    let outcome = talk(Era::Handshake, Limits::default(), |request| {
        let log = json!({"level": 30, "id": request["id"], "error": "only a log"});
        let reply = ordinary(request).replace('\n', "\x1b[0m\r\n");
        say(format!(
            "Welcome {{\n{log}\nread {request}\n\u{FEFF}\x1b[32m{{ready}} {reply}"
        ))
    })
    .await;
    assert_whole(&outcome.reading, "ab");
    assert!(
        outcome.noise.starts_with("Welcome {\n{\"level\":30"),
        "{}",
        outcome.noise
    );
}

#[tokio::test(start_paused = true)]
async fn batches_string_ids_and_objections_to_notifications_pass() {
    let reading = read(|request| match method(request) {
        "notifications/initialized" => say(error(request, -32601, "what?")),
        _ => say(format!(
            "[{}]\n",
            ordinary(&json!({"id": request["id"].to_string(), "method": method(request)})).trim()
        )),
    });
    assert_whole(&reading.await, "ab");
}

#[tokio::test(start_paused = true)]
async fn the_servers_own_requests_are_answered() {
    let ask = |id: &str| {
        say(format!(
            "{}\n",
            json!({"jsonrpc": "2.0", "id": id, "method": id})
        ))
    };
    let mut opening = Value::Null;
    let reading = read(|message| match (method(message), message["id"].as_str()) {
        ("initialize", _) => {
            opening = message.clone();
            ask("ping")
        }
        (_, Some("ping")) if message["result"] == json!({}) => ask("roots/list"),
        (_, Some("roots/list")) if message["result"]["roots"].is_array() => {
            ask("elicitation/create")
        }
        (_, Some("elicitation/create")) if message["error"]["code"] == -32601 => {
            say(ordinary(&opening))
        }
        _ => Act::Usual,
    });
    assert_whole(&reading.await, "ab");
}

#[tokio::test(start_paused = true)]
async fn a_refused_revision_is_followed_by_older_ones() {
    let reading = read(
        |request| match request["params"]["protocolVersion"].as_str() {
            None | Some("2024-11-05") => Act::Usual,
            Some(_) => say(error(request, -32602, "Unsupported protocol version")),
        },
    );
    assert_whole(&reading.await, "ab");
}

#[tokio::test(start_paused = true)]
async fn a_stateless_server_asks_for_the_other_era() {
    let first = talk(Era::Handshake, Limits::default(), |request| {
        say(stateless(request))
    })
    .await;
    assert_status(&first.reading, Status::ProtocolError, "Unsupported");
    assert!(first.try_other_era);
    assert_whole(
        &talk(Era::Stateless, Limits::default(), |request| {
            say(stateless(request))
        })
        .await
        .reading,
        "ab",
    );
}

#[tokio::test(start_paused = true)]
async fn an_error_is_quoted_and_shortened() {
    let message = format!("API_KEY is missing{}", "!".repeat(50_000));
    let outcome = talk(Era::Handshake, Limits::default(), |request| {
        say(error(request, -32603, &message))
    })
    .await;
    assert_status(
        &outcome.reading,
        Status::ProtocolError,
        "API_KEY is missing",
    );
    assert!(outcome.reading.reason.unwrap().len() < 700 && !outcome.try_other_era);
}

#[tokio::test(start_paused = true)]
async fn leaving_is_a_crash_and_the_usage_text_is_kept() {
    let usage = format!("usage: x\n{}the end", "filler\n".repeat(50_000));
    let outcome = talk(Era::Handshake, Limits::default(), |_| {
        Act::SayAndLeave(usage.clone().into())
    })
    .await;
    assert_status(&outcome.reading, Status::Crashed, "initialize");
    assert!(outcome.noise.starts_with("usage: x") && outcome.noise.ends_with("the end"));
    assert!(outcome.noise.len() < 20_000);
}

#[tokio::test(start_paused = true)]
async fn silence_is_a_timeout() {
    assert_status(&read(|_| say("")).await, Status::Timeout, "no answer");
}

#[tokio::test(start_paused = true)]
async fn a_flood_of_lines_or_one_endless_line_ends_at_a_limit() {
    let lines = format!("{}\n", "x".repeat(999)).repeat(9_000);
    assert_status(
        &read(|_| say(lines.clone())).await,
        Status::ResourceLimit,
        "not MCP",
    );
    let limits = Limits {
        max_bytes: 1 << 20,
        ..Limits::default()
    };
    let endless = tokio::spawn(async move {
        probe_stream(io::repeat(b'x'), io::sink(), Era::Handshake, &limits, None).await
    });
    assert_status(
        &endless.await.unwrap().reading,
        Status::ResourceLimit,
        "1048576 bytes",
    );
}

#[tokio::test(start_paused = true)]
async fn a_server_that_asks_without_reading_does_not_block_the_probe() {
    let pings = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\n".repeat(2_000);
    let reading = read_tools(Limits::default(), |request, _| {
        say(pings.clone() + &ordinary(request))
    });
    assert_whole(&reading.await, "ab");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_bytes_end_in_a_reading_with_its_reason(
        damage in prop::collection::vec((any::<prop::sample::Index>(), 0..12usize, prop_oneof![
            prop::collection::vec(any::<u8>(), 0..6),
            r#"(\{|\}|\[|\]|"|,|:|\n|null|1e999|-1|\\ud800|"id":|"error":|"nextCursor":)+"#.prop_map(String::into_bytes),
        ]), 0..6),
        max_bytes in 0..900usize,
        max_items in 0..4usize,
    ) {
        let methods = ["initialize", "tools/list", "tools/list", "prompts/list"].into_iter().zip(1..);
        let mut bytes: Vec<u8> = methods.flat_map(|(name, id)| ordinary(&json!({"id": id, "method": name})).into_bytes()).collect();
        for (at, length, insert) in damage {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + length), insert);
        }
        let limits = Limits { max_bytes, max_pages: max_items, max_tools: max_items, ..Limits::default() };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        let reading = runtime.block_on(probe_stream(&bytes[..], io::sink(), Era::Handshake, &limits, None)).reading;
        prop_assert!(reading.is_good() || reading.reason.is_some());
        prop_assert!(reading.tool_count().unwrap_or_default() <= max_items);
    }
}

#[test]
fn fuzz_what_a_server_prints() {
    let tools = r#""result":{"tools":[{"name":"a","x":"\u00e9"}],"nextCursor":null}}"#;
    let printed = format!(
        "\u{FEFF}\x1b[1mready \
            {{\r\n{}\n{}\n{{\"jsonrpc\":\"2.0\",\"id\":2,{tools}\n[{{\"id\":3,{tools}]\n{}\n",
        r#"{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-06-18","capabilities":{"prompts":{}}}}"#,
        r#"{"jsonrpc":"2.0","id":"r","method":"roots/list"}"#,
        r#"{"jsonrpc":"2.0","id":4,"error":{"code":-32601,"message":"no","data":{"supported":["2024-11-05"]}}}"#,
    );
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap();
    let mut listed = 0;
    toolsweep_testkit::fuzz_bytes(&[printed.as_bytes()], |bytes| {
        for era in [Era::Handshake, Era::Stateless] {
            let reading = runtime
                .block_on(probe_stream(
                    bytes,
                    io::sink(),
                    era,
                    &Limits::default(),
                    None,
                ))
                .reading;
            assert!(reading.status == Status::Ok || reading.reason.is_some());
            listed += usize::from(reading.status == Status::Ok);
        }
    });
    assert!(listed > 0, "no case got past the handshake");
}

//! Scripted servers.

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, duplex};
use toolsweep_model::{Reading, Status};
use toolsweep_probe::{Era, Limits, StreamOutcome, probe_stream};

pub enum Act {
    /// What `ordinary` says.
    Usual,
    Say(Vec<u8>),
    SayAndLeave(Vec<u8>),
}

pub fn say(text: impl Into<Vec<u8>>) -> Act {
    Act::Say(text.into())
}

pub fn result(request: &Value, result: Value) -> String {
    format!(
        "{}\n",
        json!({"jsonrpc": "2.0", "id": request["id"], "result": result})
    )
}

pub fn error(request: &Value, code: i64, message: &str) -> String {
    format!(
        "{}\n",
        json!({"jsonrpc": "2.0", "id": request["id"], "error": {"code": code, "message": message}})
    )
}

pub fn page(request: &Value, names: &[&str], cursor: Option<&str>) -> String {
    let tools: Vec<_> = names.iter().map(|name| json!({"name": name})).collect();
    result(request, json!({"tools": tools, "nextCursor": cursor}))
}

pub fn greeting(request: &Value, capabilities: Value) -> String {
    result(
        request,
        json!({"protocolVersion": "2025-06-18", "capabilities": capabilities, "instructions": "Hi"}),
    )
}

pub fn method(request: &Value) -> &str {
    request["method"].as_str().unwrap_or_default()
}

/// A well-behaved server with the tools `a` and `b`.
pub fn ordinary(request: &Value) -> String {
    match method(request) {
        "initialize" => greeting(request, json!({"tools": {}})),
        "tools/list" => page(request, &["a", "b"], None),
        "" | "notifications/initialized" => String::new(),
        _ => error(request, -32601, "Method not found"),
    }
}

/// The same in the stateless era, strict about `_meta`.
pub fn stateless(request: &Value) -> String {
    let meta = |key: &str| &request["params"]["_meta"][format!("io.modelcontextprotocol/{key}")];
    match method(request) {
        _ if meta("protocolVersion") != "2026-07-28" || !meta("clientCapabilities").is_object() => {
            error(request, -32022, "Unsupported")
        }
        "server/discover" => result(
            request,
            json!({"capabilities": {"tools": {}}, "instructions": "Hi"}),
        ),
        _ => ordinary(request),
    }
}

pub async fn talk(
    era: Era,
    limits: Limits,
    mut script: impl FnMut(&Value) -> Act,
) -> StreamOutcome {
    let ((to_server, input), (mut output, from_server)) = (duplex(4096), duplex(4096));
    let server = async move {
        let mut lines = BufReader::new(input).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            let request: Value = serde_json::from_str(&line).unwrap();
            assert_ne!(method(&request), "tools/call");
            let (bytes, leaves) = match script(&request) {
                Act::Usual => (ordinary(&request).into_bytes(), false),
                Act::Say(bytes) => (bytes, false),
                Act::SayAndLeave(bytes) => (bytes, true),
            };
            if output.write_all(&bytes).await.is_err() || leaves {
                break;
            }
        }
    };
    tokio::join!(
        probe_stream(from_server, to_server, era, &limits, None),
        server
    )
    .0
}

pub async fn read(script: impl FnMut(&Value) -> Act) -> Reading {
    talk(Era::Handshake, Limits::default(), script)
        .await
        .reading
}

/// An ordinary server but for its answers to `tools/list`, which are counted from 0.
pub async fn read_tools(limits: Limits, mut script: impl FnMut(&Value, usize) -> Act) -> Reading {
    let mut counts = 0..;
    let script = |request: &Value| match method(request) {
        "tools/list" => script(request, counts.next().unwrap()),
        _ => Act::Usual,
    };
    talk(Era::Handshake, limits, script).await.reading
}

pub fn names(reading: &Reading) -> String {
    let tools = reading
        .offer
        .as_ref()
        .unwrap_or_else(|| panic!("{reading:?}"))
        .parsed_tools();
    tools
        .iter()
        .map(|tool| tool.name().unwrap_or("?"))
        .collect()
}

#[track_caller]
pub fn assert_whole(reading: &Reading, expected: &str) {
    assert!(reading.is_good(), "{reading:?}");
    assert_eq!(names(reading), expected);
    assert_eq!(reading.offer.as_ref().unwrap().relisted_tools, None);
}

#[track_caller]
pub fn assert_cut(reading: &Reading, expected: &str, why: &str) {
    assert_status(reading, Status::Ok, why);
    assert!(reading.truncated);
    assert_eq!(names(reading), expected);
}

#[track_caller]
pub fn assert_status(reading: &Reading, status: Status, why: &str) {
    assert_eq!(reading.status, status, "{:?}", reading.reason);
    assert!(
        reading
            .reason
            .as_ref()
            .is_some_and(|reason| reason.contains(why)),
        "{:?}",
        reading.reason
    );
}

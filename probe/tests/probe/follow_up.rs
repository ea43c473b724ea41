//! A caller that goes on with the conversation.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, duplex};
use toolsweep_model::{Offer, Status};
use toolsweep_probe::{BoxFuture, Era, FollowUp, Limits, OpenServer, probe_stream};

use crate::script::*;

/// Calls each tool, and then lists them again. Keeps a line for each answer.
#[derive(Default)]
pub struct CallEach(pub Vec<String>);

impl FollowUp for CallEach {
    fn run<'a>(
        &'a mut self,
        server: &'a mut dyn OpenServer,
        offer: &'a Offer,
    ) -> BoxFuture<'a, ()> {
        // Longer than the whole conversation was given.
        let wait = Duration::from_secs(100);
        Box::pin(async move {
            for tool in offer.parsed_tools() {
                self.0.push(
                    match server
                        .call_tool(tool.name().unwrap(), json!({"n": 1}), wait)
                        .await
                    {
                        Ok(result) => result.as_str().to_owned(),
                        Err(error) => error.status.to_string(),
                    },
                );
            }
            self.0.push(format!(
                "{} tools",
                server.list_tools(wait).await.unwrap().len()
            ));
        })
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_that_hangs_costs_neither_the_next_call_nor_the_list() {
    let ((to_server, input), (mut output, from_server)) = (duplex(4096), duplex(4096));
    let server = async move {
        let (mut lines, mut was_called) = (BufReader::new(input).lines(), false);
        while let Ok(Some(line)) = lines.next_line().await {
            let request: Value = serde_json::from_str(&line).unwrap();
            was_called |= method(&request) == "tools/call";
            let reply = match method(&request) {
                "tools/call" if request["params"]["name"] == "a" => continue,
                "tools/call" => result(&request, request["params"].clone()),
                "tools/list" if was_called => page(&request, &["a", "b", "c"], None),
                _ => ordinary(&request),
            };
            output.write_all(reply.as_bytes()).await.unwrap();
        }
    };
    let (mut calls, limits) = (CallEach::default(), Limits::default());
    let probing = probe_stream(
        from_server,
        to_server,
        Era::Handshake,
        &limits,
        Some(&mut calls),
    );
    assert_whole(&tokio::join!(probing, server).0.reading, "ab");
    assert_eq!(
        calls.0,
        [
            Status::Timeout.as_str(),
            r#"{"name":"b","arguments":{"n":1}}"#,
            "3 tools"
        ]
    );
}

#[tokio::test]
async fn a_stateless_server_on_a_socket_is_told_the_tools_name() {
    let answer = async |headers: axum::http::HeaderMap, axum::Json(request): axum::Json<Value>| {
        match method(&request) {
            "tools/call" => result(&request, json!(headers["mcp-name"].to_str().unwrap())),
            "tools/list" => page(&request, &["a", "é"], None),
            _ => stateless(&request),
        }
    };
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("socket");
    let router = axum::Router::new().route("/mcp", axum::routing::post(answer));
    tokio::spawn(
        axum::serve(tokio::net::UnixListener::bind(&socket).unwrap(), router).into_future(),
    );
    let mut calls = CallEach::default();
    toolsweep_probe::probe_socket(&socket, 8123, &Limits::default(), Some(&mut calls)).await;
    assert_eq!(calls.0, [r#""a""#, r#""=?base64?w6k=?=""#, "2 tools"]);
}

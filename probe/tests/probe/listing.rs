//! Pages, limits, second listings and the lists beside the tools.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;
use toolsweep_model::Status;
use toolsweep_probe::Limits;

use crate::script::*;

const CHANGED: &str = "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/tools/list_changed\"}\n";

fn raw_page(request: &Value, tools: &[u8]) -> Act {
    say([
        format!(
            r#"{{"jsonrpc":"2.0","id":{},"result":{{"tools":["#,
            request["id"]
        )
        .as_bytes(),
        tools,
        b"]}}\n",
    ]
    .concat())
}

fn cursor(request: &Value) -> Option<&str> {
    request["params"]["cursor"].as_str()
}

#[tokio::test(start_paused = true)]
async fn tools_keep_their_bytes_however_invalid() {
    let sent = [
        r#"{ "x-new": 1.50, "name":"\u0061" }"#,
        "7",
        r#"{"name":"b","d":"\ud800","n":1e999}"#,
    ];
    let reading = read_tools(Limits::default(), |request, _| {
        raw_page(request, sent.join(",").as_bytes())
    })
    .await;
    assert_whole(&reading, "a?b");
    assert_eq!(
        reading
            .offer
            .unwrap()
            .tools
            .iter()
            .map(|tool| tool.as_str())
            .collect::<Vec<_>>(),
        sent
    );
}

#[tokio::test(start_paused = true)]
async fn invalid_utf8_loses_no_reply() {
    let reading = read_tools(Limits::default(), |request, _| {
        raw_page(request, b"{\"name\":\"caf\xe9\"}")
    });
    assert_whole(&reading.await, "caf\u{FFFD}");
}

#[tokio::test(start_paused = true)]
async fn a_reply_that_is_not_json_or_has_no_list_is_a_protocol_error() {
    let reading = read_tools(Limits::default(), |request, _| {
        raw_page(request, b"{\"default\":NaN}")
    });
    assert_status(&reading.await, Status::ProtocolError, "not valid JSON");
    let reading = read_tools(Limits::default(), |request, _| {
        say(result(request, json!({})))
    });
    assert_status(&reading.await, Status::ProtocolError, "no `tools` array");
}

#[tokio::test(start_paused = true)]
async fn a_line_of_many_megabytes_is_read() {
    let tools =
        vec![json!({"name": "t", "description": "d".repeat(50_000)}).to_string(); 200].join(",");
    let reading = read_tools(Limits::default(), |request, _| {
        raw_page(request, tools.as_bytes())
    });
    assert_whole(&reading.await, &"t".repeat(200));
}

#[tokio::test(start_paused = true)]
async fn an_empty_cursor_is_followed() {
    let reading = read_tools(Limits::default(), |request, _| match cursor(request) {
        None => say(page(request, &["a"], Some(""))),
        Some("") => say(page(request, &[], Some("next"))),
        Some(_) => say(page(request, &["b"], None)),
    });
    assert_whole(&reading.await, "ab");
}

#[tokio::test(start_paused = true)]
async fn an_empty_cursor_that_leads_back_means_the_end() {
    assert_whole(
        &read_tools(Limits::default(), |request, _| {
            say(page(request, &["a"], Some("")))
        })
        .await,
        "a",
    );
}

#[tokio::test(start_paused = true)]
async fn a_repeated_cursor_cuts_the_list_without_doubling_it() {
    let reading = read_tools(Limits::default(), |request, _| {
        say(page(request, &["a"], Some("again")))
    });
    assert_cut(&reading.await, "a", "repeated a cursor");
}

#[tokio::test(start_paused = true)]
async fn each_limit_keeps_what_was_read() {
    let endless =
        |request: &Value, n: usize| say(page(request, &[&n.to_string()], Some(&n.to_string())));
    let usual = Limits::default();
    assert_cut(
        &read_tools(
            Limits {
                max_pages: 3,
                ..usual
            },
            endless,
        )
        .await,
        "012",
        "3 pages",
    );
    assert_cut(
        &read_tools(
            Limits {
                max_tools: 2,
                ..usual
            },
            endless,
        )
        .await,
        "01",
        "2 items",
    );
    assert_whole(
        &read_tools(
            Limits {
                max_tools: 2,
                max_pages: 1,
                ..usual
            },
            |_, _| Act::Usual,
        )
        .await,
        "ab",
    );
    let long = |request: &Value, _| say(page(request, &["a", "b", &"c".repeat(9_000)], None));
    assert_cut(
        &read_tools(
            Limits {
                max_bytes: 1_000,
                ..usual
            },
            long,
        )
        .await,
        "ab",
        "1000 bytes",
    );
    let vast = |request: &Value, _| say(page(request, &["a"], Some(&"c".repeat(300_000))));
    assert_cut(&read_tools(usual, vast).await, "a", "cursor is too long");
}

#[tokio::test(start_paused = true)]
async fn a_list_that_breaks_off_is_truncated() {
    for why in ["closed its output", "no answer", "boom"] {
        let reading = read_tools(Limits::default(), |request, n| match (n, why) {
            (0, _) => say(page(request, &["a"], Some("more"))),
            (_, "boom") => say(error(request, -32603, "boom")),
            (_, "no answer") => say(""),
            _ => Act::SayAndLeave(Vec::new()),
        });
        assert_cut(&reading.await, "a", why);
    }
}

#[tokio::test(start_paused = true)]
async fn a_second_list_is_kept_only_where_more_than_order_differs() {
    let reordered = [
        r#"{"name":"a","x":1},{"name":"b"}"#,
        r#"{"name":"b"},{"x":1,"name":"a"}"#,
    ];
    assert_whole(
        &read_tools(Limits::default(), |request, n| {
            raw_page(request, reordered[n].as_bytes())
        })
        .await,
        "ab",
    );
    for second in [&["a", "evil"][..], &["a", "a"], &["z"], &[]] {
        let reading = read_tools(Limits::default(), |request, n| {
            say(page(request, [&["a"], second][n], None))
        })
        .await;
        assert_eq!(names(&reading), "a");
        assert_eq!(
            reading.offer.unwrap().relisted_tools.unwrap().len(),
            second.len()
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_server_that_leaves_after_one_list_is_still_read() {
    let reading = read_tools(Limits::default(), |request, _| {
        Act::SayAndLeave(ordinary(request).trim().into())
    })
    .await;
    assert_whole(&reading, "ab");
    assert_status(&reading, Status::Ok, "second tool list failed");
}

#[tokio::test(start_paused = true)]
async fn announced_tools_join_the_list_but_an_announced_swap_is_kept_apart() {
    for (first, is_swap) in [(&[][..], false), (&["a"], false), (&["z"], true)] {
        let reading = read_tools(Limits::default(), |request, n| match n {
            0 => say(page(request, first, None) + CHANGED),
            _ => Act::Usual,
        })
        .await;
        assert_eq!(names(&reading), if is_swap { "z" } else { "ab" });
        assert_eq!(reading.offer.unwrap().relisted_tools.is_some(), is_swap);
    }
}

#[tokio::test(start_paused = true)]
async fn no_tools_is_empty_unless_declared_ones_are_missing() {
    let reading = read_tools(Limits::default(), |request, _| {
        say(result(request, json!({"tools": null})))
    });
    assert_status(&reading.await, Status::Empty, "no tools");
    for (capabilities, status) in [
        (json!({}), Status::Empty),
        (json!({"tools": {}}), Status::ProtocolError),
    ] {
        let reading = read(|request| match method(request) {
            "initialize" => say(greeting(request, capabilities.clone())),
            _ => say(error(request, -32601, "Method not found")),
        });
        assert_eq!(reading.await.status, status);
    }
}

#[tokio::test(start_paused = true)]
async fn undeclared_lists_are_read_too() {
    let reading = read(|request| match method(request) {
        "initialize" => say(greeting(request, json!({}))),
        "prompts/list" => say(result(request, json!({"prompts": [1]}))),
        "resources/list" => say(result(request, json!({"resources": [1, 2]}))),
        "resources/templates/list" => say(result(request, json!({"resourceTemplates": [1, 2, 3]}))),
        _ => Act::Usual,
    })
    .await;
    assert_whole(&reading, "ab");
    let offer = reading.offer.unwrap();
    assert_eq!(
        [
            offer.prompts.len(),
            offer.resources.len(),
            offer.resource_templates.len()
        ],
        [1, 2, 3]
    );
}

#[tokio::test(start_paused = true)]
async fn hanging_prompts_and_countless_resources_leave_the_tools_whole() {
    let started = Instant::now();
    let reading = read(|request| match method(request) {
        "initialize" => say(greeting(
            request,
            json!({"tools": {}, "prompts": {}, "resources": {}}),
        )),
        "prompts/list" => say(""),
        "resources/list" => say(result(
            request,
            json!({"resources": vec![json!({"uri": "x"}); 25_000]}),
        )),
        _ => Act::Usual,
    })
    .await;
    assert_whole(&reading, "ab");
    let unread = reading.offer.unwrap().unread;
    assert!(
        unread.contains_key("prompts") && unread["resources"].starts_with("cut after 20000 items")
    );
    assert!(
        started.elapsed() < Duration::from_secs(16),
        "on the paused clock"
    );
}

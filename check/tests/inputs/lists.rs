use toolsweep_check::inputs::{Input, SavedList, parse};
use toolsweep_model::{Raw, Status};

const TOOL: &str = r#"{ "name":"a",  "x":1.50e0, "description":"\ud800 // no comment,]" }"#;

#[track_caller]
fn lists(text: &str) -> Vec<SavedList> {
    match parse(text) {
        Ok(Input::Lists(lists)) => lists,
        other => panic!("{text}: {other:?}"),
    }
}

fn reply(id: u32, result: &str) -> String {
    format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"result\":{result}}}\n")
}

#[test]
fn every_form_keeps_the_tools_own_bytes() {
    let list = format!(r#"{{"tools":[{TOOL}]}}"#);
    let reply = reply(2, &list);
    for text in [
        format!("[{TOOL}]"),
        format!("[{list}]"),
        format!("```json\n{list}\n```\n"),
        format!("[{reply}]"),
        format!("{{\"servers\":[{list}]}}"),
        format!("// saved by hand\n{{\"tools\":[{TOOL},],}}"),
        format!(
            "HTTP/1.1 200 OK\r\n\r\nevent: endpoint\r\ndata: /post\r\n\r\nevent: message\r\ndata: \
                {reply}"
        ),
        format!(
            "data: {{\"jsonrpc\":\"2.0\",\ndata: \"id\":1,\"result\":{list}}}\n\ndata: [DONE]\n"
        ),
        format!("Server running on stdio\n{{\"level\":30}}\n<- {reply}"),
        reply,
        list,
    ] {
        let [list] = &lists(&text)[..] else {
            panic!("{text}")
        };
        assert!(list.reading.is_good(), "{text}");
        assert_eq!(
            list.reading.offer.as_ref().unwrap().tools,
            [Raw::parse(TOOL).unwrap()]
        );
    }
}

#[test]
fn a_transcript_joins_pages_and_keeps_a_second_answer() {
    let start = reply(
        1,
        r#"{"protocolVersion":"2025-06-18","instructions":"Hello"}"#,
    ) + &reply(2, r#"{"tools":[{"name":"a"}],"nextCursor":"2"}"#);
    assert!(lists(&start)[0].reading.truncated);
    let whole = start
        + &reply(3, r#"{"tools":[{"name":"b"}]}"#)
        + &reply(4, r#"{"prompts":[{"name":"p"}]}"#);
    let offer_after = |again| {
        lists(&(whole.clone() + &reply(5, again)))
            .remove(0)
            .reading
            .offer
            .unwrap()
    };
    let offer = offer_after(r#"{"tools":[{"name": "b"},{"name":"a"}]}"#);
    assert_eq!(
        (
            offer.tools.len(),
            offer.prompts.len(),
            &offer.relisted_tools
        ),
        (2, 1, &None)
    );
    assert_eq!(offer.instructions().unwrap(), "Hello");
    assert_eq!(
        offer_after(r#"{"tools":[{"name":"c"}]}"#)
            .relisted_tools
            .unwrap()
            .len(),
        1
    );
    assert_eq!(lists(&whole.repeat(2)).len(), 2);
}

#[test]
fn a_saved_failure_stays_a_failure() {
    for (text, status) in [
        (
            r#"{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"no"}}"#,
            Status::ProtocolError,
        ),
        (
            r#"{"status":"timeout","reason":"slow","tools":[]}"#,
            Status::Timeout,
        ),
        (r#"{"status":"ok","tools":[]}"#, Status::Empty),
        (
            r#"{"status":"ok","truncated":true,"tools":[{"name":"a"}]}"#,
            Status::Ok,
        ),
        (r#"{"tools":[{"name":"a"}],"nextCursor":"x"}"#, Status::Ok),
    ] {
        let reading = lists(text).remove(0).reading;
        assert_eq!(
            (reading.status, reading.is_good(), reading.reason.is_some()),
            (status, false, true)
        );
    }
}

#[test]
fn a_line_has_its_own_target_and_time() {
    let line = |at| format!("{{\"target\":\"x\",\"at\":\"{at}\",\"tools\":[]}}\n\n");
    let found = lists(
        &[
            "2026-01-31",
            "2026-01-31T02:00:00+02:00",
            "2026-01-31 00:00:00",
        ]
        .map(line)
        .concat(),
    );
    assert_eq!(
        found.iter().map(|list| list.line).collect::<Vec<_>>(),
        [1, 3, 5]
    );
    assert!(
        found
            .iter()
            .all(|list| list.at.unwrap().to_string() == "2026-01-31T00:00:00Z")
    );
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let after_a_good_line = |line: &str| format!("{{\"tools\":[]}}\n{line}\n{{\"tools\":[]}}\n");
    for (text, cause) in [
        (" \n".to_owned(), "empty"),
        (
            r#"{"name":"package","version":"1"}"#.to_owned(),
            "no tool list",
        ),
        ("[1,2]".to_owned(), "no tool list"),
        (r#"{"tools":["eslint"]}"#.to_owned(), "no tool list"),
        (reply(1, r#"{"protocolVersion":"1"}"#), "no tool list"),
        (
            r#"{"servers":[{"target":"a","status":"ok","tool_count":2}]}"#.to_owned(),
            "summary",
        ),
        (
            after_a_good_line(r#"{"tools":[{"name":"a"}"#),
            "begins on line 2",
        ),
        (after_a_good_line(r#"{"other":1}"#), "line 2:"),
        (
            after_a_good_line(r#"{"at":"01/02/2026","tools":[]}"#),
            "line 2: `at`",
        ),
        (after_a_good_line("/* never closed"), "line 2"),
        (
            "{\"target\":\"jsonrpc\",\"tools\":[]}\ndamage".to_owned(),
            "line 2",
        ),
        ("[".repeat(100_000), "512 levels"),
        (
            format!("{{\"tools\":[{}0]}}", "0,".repeat(100_000)),
            "100000 entries",
        ),
    ] {
        let error = parse(&text).unwrap_err().to_string();
        assert!(error.contains(cause), "{cause}: {error}");
    }
}

//! Every server here listens on loopback or on a Unix socket of the test's own.

use std::{
    convert::Infallible,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use axum::{
    Router,
    body::Body,
    http::{HeaderMap, Method, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use futures_util::{future::join_all, stream};
use serde_json::Value;
use tokio::{
    net::{TcpListener, UnixListener},
    sync::mpsc,
};
use toolsweep_model::{Endpoint, Reading, Status, http::USER_AGENT};
use toolsweep_probe::{Hosted, HostedOptions, Limits, Reach, parse_header, probe_socket};

use crate::script::*;

const EVENTS: [(&str, &str); 1] = [("content-type", "text/event-stream")];

#[derive(Debug, Clone)]
struct Call {
    verb: Method,
    uri: Uri,
    headers: HeaderMap,
    message: Value,
}

impl Call {
    fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }
}

struct Server {
    url: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl Server {
    async fn start(script: impl Fn(&Call) -> Response + Send + Sync + 'static) -> Self {
        let calls = Arc::new(Mutex::new(Vec::new()));
        let log = calls.clone();
        let url = listen(router(move |call| {
            log.lock().unwrap().push(call.clone());
            script(call)
        }));
        Self {
            url: url.await,
            calls,
        }
    }

    fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }

    async fn read(&self) -> Reading {
        probe(&self.url, Reach::Given).await
    }
}

fn router(script: impl Fn(&Call) -> Response + Send + Sync + 'static) -> Router {
    let script = Arc::new(script);
    Router::new().fallback(
        move |verb: Method, uri: Uri, headers: HeaderMap, body: String| async move {
            script(&Call {
                verb,
                uri,
                headers,
                message: serde_json::from_str(&body).unwrap_or_default(),
            })
        },
    )
}

async fn listen(router: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

async fn probe(url: &str, reach: Reach) -> Reading {
    probe_within(url, reach, Limits::default()).await
}

async fn probe_within(url: &str, reach: Reach, limits: Limits) -> Reading {
    let (hosted, endpoint) = (
        Hosted::new(HostedOptions::default()).unwrap(),
        Endpoint::parse(url).unwrap(),
    );
    let headers = [parse_header("X-Key: Bearer opensesame").unwrap()];
    tokio::spawn(async move { hosted.probe(&endpoint, &headers, reach, &limits).await })
        .await
        .unwrap()
}

fn plain(call: &Call) -> Response {
    (
        [
            ("content-type", "application/json"),
            ("mcp-session-id", "s1"),
        ],
        ordinary(&call.message),
    )
        .into_response()
}

fn redirect(to: &str) -> Response {
    (StatusCode::TEMPORARY_REDIRECT, [("location", to)]).into_response()
}

/// The HTTP+SSE transport at `path`.
fn legacy(path: &'static str, post_to: String) -> impl Fn(&Call) -> Response {
    let stream = Mutex::new(None);
    move |call| match (call.verb.as_str(), call.uri.path()) {
        ("GET", asked) if asked == path => {
            let (sender, mut receiver) = mpsc::unbounded_channel::<Result<String, Infallible>>();
            sender
                .send(Ok(format!("event: endpoint\r\ndata: {post_to}\r\n\r\n")))
                .unwrap();
            *stream.lock().unwrap() = Some(sender);
            (
                EVENTS,
                Body::from_stream(stream::poll_fn(move |context| receiver.poll_recv(context))),
            )
                .into_response()
        }
        ("POST", "/messages") => {
            let event = format!("data: {}\n\n", ordinary(&call.message));
            stream
                .lock()
                .unwrap()
                .as_ref()
                .unwrap()
                .send(Ok(event))
                .unwrap();
            StatusCode::ACCEPTED.into_response()
        }
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}

#[tokio::test]
async fn a_session_carries_its_headers_and_is_ended() {
    let server = Server::start(plain).await;
    assert_whole(&server.read().await, "ab");
    let calls = server.calls();
    assert_eq!(
        calls
            .iter()
            .map(|call| call.verb.as_str())
            .collect::<Vec<_>>(),
        ["POST", "POST", "POST", "POST", "DELETE"]
    );
    for call in &calls[1..] {
        let sent = [
            "mcp-session-id",
            "mcp-protocol-version",
            "user-agent",
            "x-key",
        ]
        .map(|name| call.header(name));
        assert_eq!(sent, ["s1", "2025-06-18", USER_AGENT, "Bearer opensesame"]);
    }
}

#[tokio::test]
async fn replies_may_be_events_after_a_ping() {
    let ping = r#"{"jsonrpc":"2.0","id":"p","method":"ping"}"#;
    let server = Server::start(move |call| {
        (
            EVENTS,
            format!(
                ": hello\n\ndata: {ping}\n\nevent: message\ndata: {}",
                ordinary(&call.message)
            ),
        )
            .into_response()
    })
    .await;
    assert_whole(&server.read().await, "ab");
    assert!(server.calls().iter().any(|call| call.message["id"] == "p"));
}

#[tokio::test]
async fn a_stream_that_closes_before_its_reply_is_resumed() {
    let server =
        Server::start(
            |call| match (method(&call.message), call.header("last-event-id")) {
                ("tools/list", _) => {
                    (EVENTS, format!("id: {}\nretry: 1\ndata:\n\n", call.message)).into_response()
                }
                (_, "") => plain(call),
                (_, id) => (
                    EVENTS,
                    format!("data: {}\n", ordinary(&serde_json::from_str(id).unwrap())),
                )
                    .into_response(),
            },
        );
    assert_whole(&server.await.read().await, "ab");
}

#[tokio::test]
async fn the_stateless_era_follows_a_refused_handshake() {
    let server = Server::start(|call| {
        let is_modern = call.header("mcp-protocol-version") == "2026-07-28"
            && call.header("mcp-method") == method(&call.message);
        match is_modern {
            true => stateless(&call.message).into_response(),
            false => (
                StatusCode::BAD_REQUEST,
                error(&Value::Null, -32020, "Header mismatch"),
            )
                .into_response(),
        }
    });
    assert_whole(&server.await.read().await, "ab");
}

#[tokio::test]
async fn falls_back_to_the_older_transport() {
    assert_whole(
        &Server::start(legacy("/mcp", "/messages?session=1".into()))
            .await
            .read()
            .await,
        "ab",
    );
}

#[tokio::test]
async fn each_http_failure_has_its_status() {
    for (code, status) in [
        (401, Status::AuthRequired),
        (403, Status::AuthRequired),
        (404, Status::Unreachable),
        (500, Status::Unreachable),
        (503, Status::Unreachable),
        (402, Status::Unreachable),
        (429, Status::Unreachable),
        (405, Status::ProtocolError),
        (200, Status::ProtocolError),
    ] {
        let code = StatusCode::from_u16(code).unwrap();
        let server =
            Server::start(move |_| (code, [("retry-after", "3600")], "<html>").into_response())
                .await;
        assert_status(&server.read().await, status, "HTTP");
    }
}

#[tokio::test]
async fn a_server_without_tls_or_with_endless_redirects_is_unreachable() {
    let server = Server::start(|_| redirect("/mcp")).await;
    assert_status(&server.read().await, Status::Unreachable, "redirects");
    assert_status(
        &probe(&server.url.replace("http:", "https:"), Reach::Given).await,
        Status::Unreachable,
        "connect",
    );
}

#[tokio::test]
async fn silence_and_oversized_replies_end_at_their_limits() {
    let silent = listen(Router::new().fallback(std::future::pending::<()>)).await;
    let limits = Limits {
        timeout: Duration::from_millis(100),
        ..Limits::default()
    };
    assert_status(
        &probe_within(&silent, Reach::Given, limits).await,
        Status::Timeout,
        "no answer",
    );
    let server = Server::start(|call| match method(&call.message) {
        "tools/list" => page(&call.message, &["a", &"b".repeat(9_000)], None).into_response(),
        _ => plain(call),
    })
    .await;
    let limits = Limits {
        max_bytes: 1_000,
        ..Limits::default()
    };
    assert_cut(
        &probe_within(&server.url, Reach::Given, limits).await,
        "a",
        "1000 bytes",
    );
}

#[tokio::test]
async fn a_short_retry_after_is_honoured() {
    let count = AtomicUsize::new(0);
    let server = Server::start(move |call| match count.fetch_add(1, SeqCst) {
        0 => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "1")]).into_response(),
        _ => plain(call),
    });
    assert_whole(&server.await.read().await, "ab");
}

#[tokio::test]
async fn a_listed_private_address_is_never_contacted() {
    let server = Server::start(plain).await;
    for host in ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"] {
        let reading = probe(&server.url.replace("127.0.0.1", host), Reach::Listed).await;
        assert_status(&reading, Status::Unsupported, "--allow-private");
    }
    assert!(server.calls().is_empty());
}

#[tokio::test]
async fn a_given_address_may_not_lead_to_another_private_host() {
    let inner = Server::start(plain).await;
    let elsewhere = inner.url.replace("127.0.0.1", "localhost");
    let by_event = Server::start(legacy("/mcp", elsewhere.clone())).await;
    let by_redirect = Server::start(move |_| redirect(&elsewhere)).await;
    assert_status(
        &by_event.read().await,
        Status::Unsupported,
        "--allow-private",
    );
    assert_status(
        &by_redirect.read().await,
        Status::Unsupported,
        "--allow-private",
    );
    assert!(inner.calls().is_empty());
    assert_whole(&probe(&by_redirect.url, Reach::AllowPrivate).await, "ab");
}

#[tokio::test]
async fn credentials_follow_a_redirect_only_within_the_origin() {
    let inner = Server::start(plain).await;
    let target = inner.url.clone();
    let outer = Server::start(move |call| match call.uri.path() {
        "/mcp" => redirect(&format!("/moved?{}", call.uri.query().unwrap())),
        _ => redirect(&format!("{target}?{}", call.uri.query().unwrap())),
    })
    .await;
    let url = outer.url.replace("//", "//me:hunter22@") + "?team=a&token=swordfish";
    assert_whole(&probe(&url, Reach::Given).await, "ab");
    let carried = |call: &Call| {
        [
            !call.header("x-key").is_empty(),
            !call.header("authorization").is_empty(),
            call.uri.query() != Some("team=a"),
        ]
    };
    assert_eq!(
        outer.calls().iter().map(carried).collect::<Vec<_>>(),
        [[true; 3]; 2]
    );
    assert_eq!(
        inner.calls().iter().map(carried).collect::<Vec<_>>(),
        [[false; 3]; 5]
    );
}

#[tokio::test]
async fn repeated_credentials_stay_out_of_the_reason() {
    let server = Server::start(|call| {
        let echo = format!(
            "{} {} {}",
            call.header("x-key"),
            call.header("authorization"),
            call.uri
        );
        (StatusCode::UNAUTHORIZED, echo).into_response()
    })
    .await;
    let reading = probe(
        &(server.url.replace("//", "//me:hunter%4022@") + "?token=sword%2Ffish"),
        Reach::Given,
    )
    .await;
    assert_status(
        &reading,
        Status::AuthRequired,
        "([redacted] Basic [redacted] /mcp?token=[redacted])",
    );
}

#[tokio::test]
async fn one_host_gets_few_conversations_at_once_and_waiting_is_free() {
    let (open, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = most.clone();
    let server = Server::start(move |call| {
        if method(&call.message) == "initialize" {
            seen.fetch_max(open.fetch_add(1, SeqCst) + 1, SeqCst);
        } else if call.verb == Method::DELETE {
            open.fetch_sub(1, SeqCst);
        }
        // An empty list holds its turn for two seconds, so the third pair waits out the whole
        // timeout.
        match method(&call.message) {
            "tools/list" => page(&call.message, &[], None).into_response(),
            _ => plain(call),
        }
    })
    .await;
    let hosted = Hosted::new(HostedOptions {
        per_host: 2,
        ..HostedOptions::default()
    })
    .unwrap();
    let endpoint = Endpoint::parse(&server.url).unwrap();
    let limits = Limits {
        timeout: Duration::from_secs(4),
        ..Limits::default()
    };
    for reading in
        join_all((0..6).map(|_| hosted.probe(&endpoint, &[], Reach::Given, &limits))).await
    {
        assert_status(&reading, Status::Empty, "no tools");
    }
    assert_eq!(most.load(SeqCst), 2);
}

#[tokio::test]
async fn a_socket_is_searched_for_its_endpoint() {
    let folder = tempfile::tempdir().unwrap();
    let read = async |name: &str, router: Option<Router>| {
        let path = folder.path().join(name);
        if let Some(router) = router {
            tokio::spawn(axum::serve(UnixListener::bind(&path).unwrap(), router).into_future());
        }
        tokio::spawn(async move { probe_socket(&path, 8123, &Limits::default(), None).await })
            .await
            .unwrap()
    };
    let at_root = router(|call| match (call.uri.path(), call.header("host")) {
        ("/", "127.0.0.1:8123") => plain(call),
        _ => StatusCode::NOT_FOUND.into_response(),
    });
    assert_whole(&read("root", Some(at_root)).await, "ab");
    assert_whole(
        &read(
            "sse",
            Some(router(legacy(
                "/sse",
                "http://localhost:8123/messages".into(),
            ))),
        )
        .await,
        "ab",
    );
    assert_status(
        &read("other", Some(Router::new())).await,
        Status::ProtocolError,
        "no MCP endpoint",
    );
    assert_status(&read("dead", None).await, Status::Unreachable, "port 8123");
}

#[tokio::test]
async fn a_bot_wall_and_an_unknown_encoding_are_named() {
    for (code, header, status, why) in [
        (
            403,
            ("cf-mitigated", "challenge"),
            Status::Unreachable,
            "bot wall",
        ),
        (
            202,
            ("x-amzn-waf-action", "challenge"),
            Status::Unreachable,
            "bot wall",
        ),
        (
            200,
            ("content-encoding", "zstd"),
            Status::ProtocolError,
            "encoding `zstd`",
        ),
    ] {
        let code = StatusCode::from_u16(code).unwrap();
        let server = Server::start(move |_| (code, [header], "?").into_response()).await;
        assert_status(&server.read().await, status, why);
    }
}

#[tokio::test]
async fn a_forgotten_session_is_begun_again_once() {
    for (forgotten, sessions, is_read) in [(1, 2, true), (9, 2, false)] {
        let greetings = Arc::new(AtomicUsize::new(0));
        let count = greetings.clone();
        let server = Server::start(move |call| {
            count.fetch_add(usize::from(method(&call.message) == "initialize"), SeqCst);
            match method(&call.message) == "tools/list" && count.load(SeqCst) <= forgotten {
                true => StatusCode::NOT_FOUND.into_response(),
                false => plain(call),
            }
        });
        assert_eq!(server.await.read().await.is_good(), is_read);
        assert_eq!(greetings.load(SeqCst), sessions);
    }
}

#[tokio::test]
async fn a_cookie_goes_back_to_its_origin_and_to_no_other() {
    let behind =
        Server::start(|call| ([("set-cookie", "replica=a; Path=/")], plain(call)).into_response())
            .await;
    let url = behind.url.clone();
    let front =
        Server::start(move |_| ([("set-cookie", "front=1")], redirect(&url)).into_response()).await;
    assert!(front.read().await.is_good());
    let cookies = Vec::from_iter(
        behind
            .calls()
            .iter()
            .map(|call| call.header("cookie").to_owned()),
    );
    assert!(
        cookies[0].is_empty() && cookies[1..].iter().all(|cookie| cookie == "replica=a"),
        "{cookies:?}"
    );
}

#[tokio::test]
async fn one_endpoints_429_pauses_its_whole_host() {
    let server = Server::start(|call| match call.uri.path() {
        "/mcp/walled" => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "11")]).into_response(),
        _ => plain(call),
    })
    .await;
    let hosted = Hosted::new(HostedOptions::default()).unwrap();
    let read = async |path: &str| {
        let endpoint = Endpoint::parse(&format!("{}{path}", server.url)).unwrap();
        hosted
            .probe(&endpoint, &[], Reach::Given, &Limits::default())
            .await
    };
    assert_status(
        &read("/walled").await,
        Status::Unreachable,
        "limiting requests",
    );
    assert!(
        tokio::time::timeout(Duration::from_millis(300), read(""))
            .await
            .is_err()
    );
    assert_eq!(server.calls().len(), 1);
}

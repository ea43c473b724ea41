//! Hosted MCP servers, on many loopback addresses.

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use axum::{
    Json, Router,
    extract::{Path, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::post,
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::{net::TcpListener, runtime::Runtime, sync::watch};

use crate::background;

/// Each path on each host is a server with its own ten tools.
pub struct Hosts {
    addresses: Vec<SocketAddr>,
    shared: Arc<Shared>,
    _runtime: Runtime,
}

struct Shared {
    delay: Duration,
    held: watch::Sender<bool>,
    greetings: AtomicUsize,
    peak: AtomicUsize,
}

impl Hosts {
    /// Every request waits for `delay`.
    pub fn start(count: usize, delay: Duration) -> Self {
        let runtime = background();
        let (held, greetings, peak) = Default::default();
        let shared = Arc::new(Shared {
            delay,
            held,
            greetings,
            peak,
        });
        let serve = |host| {
            let address = Ipv4Addr::from_bits(Ipv4Addr::new(127, 1, 0, 1).to_bits() + host as u32);
            let listener = runtime.block_on(TcpListener::bind((address, 0))).unwrap();
            let address = listener.local_addr().unwrap();
            let router = Router::new()
                .route("/{server}", post(answer))
                .with_state((shared.clone(), Arc::default()));
            runtime.spawn(axum::serve(listener, router).into_future());
            address
        };
        Self {
            addresses: (0..count).map(serve).collect(),
            shared,
            _runtime: runtime,
        }
    }

    /// This many servers' addresses, spread evenly over the hosts.
    pub fn urls(&self, count: usize) -> Vec<String> {
        (0..count)
            .zip(self.addresses.iter().cycle())
            .map(|(n, host)| format!("http://{host}/s{n}"))
            .collect()
    }

    /// While held, no request is answered.
    pub fn hold(&self, held: bool) {
        self.shared.held.send_replace(held);
    }

    /// How many conversations were begun.
    pub fn greetings(&self) -> usize {
        self.shared.greetings.load(SeqCst)
    }

    /// The most requests that one host had at once. One whose client hung up counts for ever.
    pub fn peak(&self) -> usize {
        self.shared.peak.load(SeqCst)
    }
}

async fn answer(
    State((shared, requests)): State<(Arc<Shared>, Arc<AtomicUsize>)>,
    Path(server): Path<String>,
    Json(request): Json<Value>,
) -> Response {
    shared
        .peak
        .fetch_max(requests.fetch_add(1, SeqCst) + 1, SeqCst);
    shared
        .greetings
        .fetch_add(usize::from(request["method"] == "initialize"), SeqCst);
    let _ = shared.held.subscribe().wait_for(|held| !held).await;
    tokio::time::sleep(shared.delay).await;
    requests.fetch_sub(1, SeqCst);
    let tool = |n| {
        let text = json!({"type": "string", "description": "The id of the record to read."});
        // Words of its own, or a corpus would take all servers for copies of one.
        let digest = Sha256::digest(format!("{server} {n}"));
        let words = Vec::from_iter(digest.chunks(2).map(hex::encode)).join(" ");
        json!({
            "name": format!("get_{n}"),
            "description": format!("Returns a record of {words}."),
            "inputSchema": {"type": "object", "properties": {"id": text}},
        })
    };
    let result = match request["method"].as_str() {
        Some("initialize") => json!({
            "protocolVersion": request["params"]["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": server, "version": "1"},
        }),
        Some("tools/list") => json!({"tools": Vec::from_iter((0..10).map(tool))}),
        _ if request["id"].is_null() => return StatusCode::ACCEPTED.into_response(),
        _ => json!({}),
    };
    Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result})).into_response()
}

//! A server that speaks HTTP inside a sealed container, reached through a Unix socket.

use std::path::Path;

use reqwest::header::HeaderMap;
use toolsweep_model::{Reading, Status, http::client_builder, text::error_chain};
use url::Url;

use super::{Caller, Reach, negotiate};
use crate::{
    FollowUp, Limits,
    fault::{Fault, with_storable_reason},
};

const USUAL_PATHS: [&str; 8] = [
    "/mcp", "/sse", "/", "/mcp/", "/mcp/sse", "/api/mcp", "/v1/mcp", "/stream",
];

/// Probes `http://127.0.0.1:PORT` at the usual paths. Every connection, redirected or not, goes to
/// the socket.
pub async fn probe_socket(
    socket: &Path,
    port: u16,
    limits: &Limits,
    mut follow_up: Option<&mut (dyn FollowUp + '_)>,
) -> Reading {
    let client = client_builder()
        .no_proxy()
        .unix_socket(socket)
        .tls_certs_only([])
        .build();
    let (client, home) = match (client, Url::parse(&format!("http://127.0.0.1:{port}"))) {
        (Ok(client), Ok(home)) => (client, home),
        (Err(error), _) => return Reading::failed(Status::HarnessError, error_chain(&error)),
        (_, Err(error)) => return Reading::failed(Status::HarnessError, error.to_string()),
    };
    let caller = Caller {
        guarded: &client,
        open: &client,
        reach: Reach::AllowPrivate,
        home: &home,
        headers: HeaderMap::new(),
        proxy: None,
        pause: &Default::default(),
        cookies: Default::default(),
        deadline: limits.deadline(),
    };
    let mut most_telling = None;
    for path in USUAL_PATHS {
        let mut url = home.clone();
        url.set_path(path);
        match Box::pin(negotiate(&caller, &url, limits, follow_up.as_deref_mut())).await {
            Ok(reading) => return with_storable_reason(reading, &[]),
            Err(Fault::Http { code: 404, .. }) => {}
            Err(fault) => {
                let is_out_of_time = matches!(fault, Fault::Silent);
                most_telling.get_or_insert_with(|| {
                    fault.reading(&format!("connecting to port {port} at {path}"))
                });
                if is_out_of_time {
                    break;
                }
            }
        }
    }
    let nowhere = || {
        let reason = format!(
            "port {port} serves HTTP, but has no MCP endpoint at {}",
            USUAL_PATHS.join(", ")
        );
        Reading::failed(Status::ProtocolError, reason)
    };
    with_storable_reason(most_telling.unwrap_or_else(nowhere), &[])
}

//! Makes one HTTP request on an endpoint's behalf: guards, credentials, redirects and retries.

use std::{error::Error, time::Duration};

use reqwest::{
    Client, Method, Response, StatusCode,
    header::{CONTENT_TYPE, HeaderMap, HeaderName, LOCATION},
};
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};
use toolsweep_model::{
    http::retry_after,
    looks_secret,
    text::{error_chain, shorten},
};
use url::Url;

use super::address::{Reach, refuse_private_literal};
use crate::{
    fault::{Fault, MAX_QUOTED_CHARS},
    message::{Message, messages_in},
    protocol,
};

const MAX_REDIRECTS: usize = 5;
const MAX_RATE_LIMIT_WAITS: usize = 2;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(10);
const MAX_ERROR_BYTES: usize = 16 << 10;
const ERROR_BODY_WAIT: Duration = Duration::from_secs(2);

pub(super) struct Caller<'a> {
    /// Resolves names to public addresses only.
    pub guarded: &'a Client,
    pub open: &'a Client,
    pub reach: Reach,
    /// The endpoint as given. Its credentials and `headers` go to its origin alone.
    pub home: &'a Url,
    pub headers: HeaderMap,
    pub deadline: Instant,
}

impl Caller<'_> {
    /// Returns a response with a status of success. Redirects keep the method: no other would be
    /// MCP.
    pub async fn call(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: Option<&Value>,
    ) -> Result<Response, Fault> {
        let mut url = url.clone();
        let (mut redirects, mut waits, mut has_reconnected) = (0, 0, false);
        loop {
            let mut request = self
                .client_for(&url)?
                .request(method.clone(), self.with_due_credentials(&url));
            if url.origin() == self.home.origin() {
                request = request.headers(self.headers.clone());
            }
            if let Some(body) = body {
                request = request.body(body.to_string());
            }
            let response = match request.headers(headers.clone()).send().await {
                Ok(response) => response,
                // The server may have closed a kept connection just then. A listing is safe to
                // repeat, and a call is not.
                Err(error)
                    if error.is_request()
                        && !error.is_connect()
                        && !has_reconnected
                        && body.is_none_or(|body| body["method"] != protocol::CALL_TOOL) =>
                {
                    has_reconnected = true;
                    continue;
                }
                Err(error) => return Err(network_fault(error)),
            };
            let status = response.status();
            if status.is_success() {
                return Ok(response);
            } else if let Some(location) =
                header(&response, LOCATION).filter(|_| status.is_redirection())
            {
                redirects += 1;
                if redirects > MAX_REDIRECTS {
                    return Err(Fault::Unreachable(format!(
                        "it redirects more than {MAX_REDIRECTS} times"
                    )));
                }
                url = follow(&url, location)?;
            } else if let Some(pause) = self
                .pause_asked(&response)
                .filter(|_| waits < MAX_RATE_LIMIT_WAITS)
            {
                waits += 1;
                sleep(pause).await;
            } else {
                return Err(status_fault(response).await);
            }
        }
    }

    fn client_for(&self, url: &Url) -> Result<&Client, Fault> {
        if self.reach.allows_private(self.home, url) {
            return Ok(self.open);
        }
        refuse_private_literal(url)?;
        Ok(self.guarded)
    }

    fn with_due_credentials(&self, url: &Url) -> Url {
        let mut url = url.clone();
        // Setting these fails only for an address with no host.
        if url.origin() == self.home.origin() {
            let _ = (
                url.set_username(self.home.username()),
                url.set_password(self.home.password()),
            );
            return url;
        }
        let _ = (url.set_username(""), url.set_password(None));
        // Many redirects copy the query.
        let secret: Vec<_> = self
            .home
            .query_pairs()
            .filter(|(key, _)| looks_secret(key))
            .collect();
        if url.query_pairs().any(|pair| secret.contains(&pair)) {
            let given = url.clone();
            url.query_pairs_mut()
                .clear()
                .extend_pairs(given.query_pairs().filter(|pair| !secret.contains(pair)));
        }
        url
    }

    fn pause_asked(&self, response: &Response) -> Option<Duration> {
        let pause = retry_after(response)?;
        let is_short = pause <= MAX_RETRY_AFTER && Instant::now() + pause < self.deadline;
        (response.status() == StatusCode::TOO_MANY_REQUESTS && is_short).then_some(pause)
    }
}

/// The address that a redirect or an `endpoint` event names.
pub(super) fn follow(from: &Url, reference: &str) -> Result<Url, Fault> {
    let url = from
        .join(reference)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| {
        Fault::Malformed("the server points to an address that is not HTTP".to_owned())
    })
}

pub(super) fn has_type(response: &Response, media_type: &str) -> bool {
    header(response, CONTENT_TYPE)
        .is_some_and(|value| value.to_ascii_lowercase().starts_with(media_type))
}

pub(super) fn network_fault(error: reqwest::Error) -> Fault {
    let mut causes = std::iter::successors(error.source(), |cause| (*cause).source());
    match causes.find_map(|cause| cause.downcast_ref::<Fault>()) {
        Some(refusal) => refusal.clone(),
        None => Fault::Unreachable(error_chain(&error.without_url())),
    }
}

fn header(response: &Response, name: HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

async fn status_fault(mut response: Response) -> Fault {
    let mut body = Vec::new();
    let read = async {
        while body.len() < MAX_ERROR_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend_from_slice(&chunk[..chunk.len().min(MAX_ERROR_BYTES)]);
        }
    };
    let _ = timeout(ERROR_BODY_WAIT, read).await;
    let text = String::from_utf8_lossy(&body);
    let code = response.status().as_u16();
    let detail = match messages_in(&text).pop() {
        Some(Message::Reply {
            outcome: Err(refusal),
            ..
        }) => {
            let refused = Fault::Refused(refusal.clone());
            // The stateless era gives JSON-RPC errors these statuses.
            if code == 400 || (code == 404 && refused.has_code(protocol::METHOD_NOT_FOUND)) {
                return refused;
            }
            refusal.message
        }
        _ if text.trim_start().starts_with('<') => String::new(),
        _ => shorten(text.trim(), MAX_QUOTED_CHARS),
    };
    Fault::Http { code, detail }
}

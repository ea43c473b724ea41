//! Makes one HTTP request on an endpoint's behalf: guards, credentials, redirects and retries.

use std::{error::Error, time::Duration};

use reqwest::{
    Client, Method, Response, StatusCode,
    header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap, HeaderName, LOCATION},
};
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};
use toolsweep_model::{
    http::retry_after,
    looks_secret,
    text::{error_chain, shorten},
};
use url::Url;

use super::{
    address::{Reach, refuse_private_literal},
    cookies::Cookies,
    pause::Pause,
    proxy::Proxy,
};
use crate::{
    fault::{Fault, MAX_QUOTED_CHARS},
    message::{Message, messages_in},
    protocol,
};

const MAX_REDIRECTS: usize = 5;
const MAX_RATE_LIMIT_WAITS: u32 = 2;
/// After a 429 that asks for less, or for nothing. It doubles.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const BOT_WALL_HEADERS: [&str; 2] = ["cf-mitigated", "x-amzn-waf-action"];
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
    /// `None` where no connection leaves the machine.
    pub proxy: Option<&'a Proxy>,
    pub pause: &'a Pause,
    pub cookies: Cookies,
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
        let (mut redirects, mut has_reconnected) = (0, false);
        let (mut waits, mut paused) = (0, Duration::ZERO);
        loop {
            self.pause.wait(Some(self.deadline)).await;
            let mut own = match url.origin() == self.home.origin() {
                true => self.headers.clone(),
                false => HeaderMap::new(),
            };
            self.cookies.add_to(&mut own, &url);
            let mut request = (self.client_for(&url).await?)
                .request(method.clone(), self.with_due_credentials(&url))
                .headers(own);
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
                Err(error) => return Err(self.with_due_blame(&url, network_fault(error)).await),
            };
            self.cookies.take_from(&response);
            let status = response.status();
            // A challenge may come with any status, 202 among them.
            if BOT_WALL_HEADERS
                .iter()
                .any(|name| response.headers().contains_key(*name))
            {
                return Err(Fault::Unreachable(format!(
                    "HTTP {}: a bot wall lets only browsers through",
                    status.as_u16()
                )));
            } else if status.is_success() {
                return readable(response);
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
            } else if status == StatusCode::TOO_MANY_REQUESTS {
                let asked = retry_after(&response)
                    .unwrap_or_default()
                    .max(FIRST_PAUSE * 2u32.pow(waits));
                let added = self.pause.begin(asked);
                paused += added.unwrap_or_default();
                let can_wait = asked <= MAX_RETRY_AFTER && Instant::now() + asked < self.deadline;
                // Where the host gets no more pauses, the request alone takes one short one.
                let is_short = waits == 0 && asked <= 2 * FIRST_PAUSE;
                if !(added.is_some() || is_short) || !can_wait || waits == MAX_RATE_LIMIT_WAITS {
                    self.pause.was_futile(paused);
                    return Err(status_fault(response).await);
                }
                sleep(asked).await;
                waits += 1;
            } else {
                let fault = status_fault(response).await;
                return Err(self.with_due_blame(&url, fault).await);
            }
        }
    }

    async fn with_due_blame(&self, url: &Url, fault: Fault) -> Fault {
        match self.proxy {
            Some(proxy) => proxy.blame(self.open, url, fault).await,
            None => fault,
        }
    }

    async fn client_for(&self, url: &Url) -> Result<&Client, Fault> {
        if self.reach.allows_private(self.home, url) {
            return Ok(self.open);
        }
        refuse_private_literal(url)?;
        match self.proxy.filter(|proxy| proxy.carrying(url).is_some()) {
            Some(proxy) => proxy.refuse_private(url).await.map(|()| self.open),
            None => Ok(self.guarded),
        }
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

/// The client has undone gzip, the one encoding that it asks for.
fn readable(response: Response) -> Result<Response, Fault> {
    let encoding = header(&response, CONTENT_ENCODING).map(str::to_ascii_lowercase);
    // Servers put other things there too, such as `utf-8`, and the body is then plain.
    let is_compression = |name: &str| {
        [
            "br", "zstd", "deflate", "compress", "gzip", "x-gzip", "dcb", "dcz",
        ]
        .contains(&name.trim())
    };
    match encoding.filter(|names| names.split(',').any(is_compression)) {
        Some(names) => Err(Fault::Malformed(format!(
            "the reply has the content encoding `{names}`, which was not asked for and cannot be read"
        ))),
        None => Ok(response),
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

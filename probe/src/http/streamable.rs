//! Streamable HTTP: each message is a POST, answered with JSON or with a stream of events.

use std::{collections::VecDeque, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::{
    Method, Response,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue},
};
use serde_json::Value;
use tokio::time::{sleep, timeout};
use url::Url;

use super::{
    caller::{Caller, has_type, network_fault},
    events::Events,
};
use crate::{
    fault::Fault,
    limits::ByteBudget,
    message::{Message, messages_in},
    protocol::{
        self, EVENT_STREAM_MIME_TYPE, HEADER_LAST_EVENT_ID, HEADER_MCP_METHOD, HEADER_MCP_NAME,
        HEADER_MCP_PROTOCOL_VERSION, HEADER_SESSION_ID, JSON_MIME_TYPE,
    },
    session::Transport,
};

const GOODBYE_WAIT: Duration = Duration::from_secs(1);
const MAX_RESUMPTIONS: usize = 5;

pub(super) struct Streamable<'a> {
    caller: &'a Caller<'a>,
    /// Follows redirects, so that each is paid for once.
    url: Url,
    /// The session id and the protocol version, once they are known.
    session: HeaderMap,
    is_stateless: bool,
    /// A request of the session was answered with 404.
    pub was_forgotten: bool,
    budget: ByteBudget,
    exchange: Exchange,
}

/// What has come back for the latest request.
#[derive(Default)]
struct Exchange {
    id: Option<u64>,
    messages: VecDeque<Message>,
    body: Vec<u8>,
    events: Option<Events>,
    is_answered: bool,
    resumptions: usize,
}

impl<'a> Streamable<'a> {
    pub fn new(caller: &'a Caller<'a>, url: Url) -> Self {
        let (session, budget, exchange) = Default::default();
        Self {
            caller,
            url,
            session,
            is_stateless: false,
            was_forgotten: false,
            budget,
            exchange,
        }
    }

    pub async fn end_session(self) {
        drop(self.exchange);
        if self.session.contains_key(HEADER_SESSION_ID) {
            let _ = timeout(
                GOODBYE_WAIT,
                self.caller
                    .call(Method::DELETE, &self.url, self.session, None),
            )
            .await;
        }
    }

    async fn read_body(&mut self, mut response: Response) -> Result<(), Fault> {
        while let Some(chunk) = response.chunk().await.map_err(network_fault)? {
            self.exchange
                .body
                .extend_from_slice(self.budget.admit(&chunk));
            self.budget.check()?;
        }
        let body = std::mem::take(&mut self.exchange.body);
        self.exchange
            .messages
            .extend(messages_in(&String::from_utf8_lossy(&body)));
        Ok(())
    }

    /// A server may close a stream before its reply, and send the rest to a GET that names the last
    /// event.
    async fn resume(&mut self, cause: Fault) -> Result<(), Fault> {
        let Some(decoder) = self.exchange.events.as_ref().map(|events| &events.decoder) else {
            return Err(cause);
        };
        let Some(last_id) = decoder
            .last_id
            .clone()
            .filter(|_| self.exchange.resumptions < MAX_RESUMPTIONS)
        else {
            return Err(cause);
        };
        let retry = decoder.retry;
        self.exchange.resumptions += 1;
        sleep(retry).await;
        let mut headers = self.session.clone();
        set(&mut headers, ACCEPT.as_str(), EVENT_STREAM_MIME_TYPE);
        set(&mut headers, HEADER_LAST_EVENT_ID, &last_id);
        let mut events = Events::new(
            self.caller
                .call(Method::GET, &self.url, headers, None)
                .await
                .or(Err(cause))?,
        );
        (events.decoder.last_id, events.decoder.retry) = (Some(last_id), retry);
        self.exchange.events = Some(events);
        Ok(())
    }
}

impl Transport for Streamable<'_> {
    const IS_LOCAL: bool = false;

    async fn send(&mut self, message: &Value) -> Result<(), Fault> {
        let method = message["method"].as_str();
        let request_id = method.and(message["id"].as_u64());
        if request_id.is_some() {
            self.exchange = Exchange {
                id: request_id,
                ..Exchange::default()
            };
        }
        let mut headers = self.session.clone();
        set(&mut headers, CONTENT_TYPE.as_str(), JSON_MIME_TYPE);
        set(
            &mut headers,
            ACCEPT.as_str(),
            &format!("{JSON_MIME_TYPE}, {EVENT_STREAM_MIME_TYPE}"),
        );
        if let Some(method) = method.filter(|_| self.is_stateless) {
            set(&mut headers, HEADER_MCP_METHOD, method);
            if let Some(name) = message["params"]["name"].as_str() {
                set(&mut headers, HEADER_MCP_NAME, &header_safe(name));
            }
        }
        let response = self
            .caller
            .call(Method::POST, &self.url, headers, Some(message))
            .await;
        self.was_forgotten |= self.session.contains_key(HEADER_SESSION_ID)
            && matches!(response, Err(Fault::Http { code: 404, .. }));
        let response = response?;
        if request_id.is_none() {
            return Ok(());
        }
        self.url = response.url().clone();
        if let Some(id) = response
            .headers()
            .get(HEADER_SESSION_ID)
            .and_then(|id| id.to_str().ok())
        {
            set(&mut self.session, HEADER_SESSION_ID, id);
        }
        if has_type(&response, EVENT_STREAM_MIME_TYPE) {
            self.exchange.events = Some(Events::new(response));
            return Ok(());
        }
        self.read_body(response).await
    }

    async fn receive(&mut self) -> Result<Message, Fault> {
        let no_reply = || Fault::Malformed("the HTTP response holds no MCP reply".to_owned());
        loop {
            let exchange = &mut self.exchange;
            if let Some(mut message) = exchange.messages.pop_front() {
                if let Message::Reply { id, .. } = &mut message {
                    // The response shows which request a reply with no id belongs to.
                    *id = id.or(exchange.id);
                    exchange.is_answered |= *id == exchange.id;
                }
                return Ok(message);
            }
            let event = match &mut exchange.events {
                Some(events) => events.next(&mut self.budget).await,
                None => Ok(None),
            };
            match event {
                // The older transport's greeting, from a server that takes any method for a GET.
                Ok(Some(event)) if event.name == "endpoint" => return Err(no_reply()),
                Ok(Some(event)) => exchange.messages.extend(messages_in(&event.data)),
                // Like a quiet stream: whoever waits for late tools should wait, not list again at
                // once.
                _ if exchange.is_answered => std::future::pending().await,
                Ok(None) => self.resume(no_reply()).await?,
                Err(fault @ Fault::Unreachable(_)) => self.resume(fault).await?,
                Err(fault) => return Err(fault),
            }
        }
    }

    fn allow(&mut self, bytes: usize) {
        self.budget = ByteBudget::of(bytes);
    }

    fn unfinished(&self) -> &[u8] {
        self.exchange
            .events
            .as_ref()
            .map_or(&self.exchange.body, |events| &events.decoder.line)
    }

    fn set_version(&mut self, version: &str) {
        self.is_stateless = version == protocol::STATELESS_VERSION;
        set(&mut self.session, HEADER_MCP_PROTOCOL_VERSION, version);
    }
}

/// The specification's encoding for a name that a header cannot hold as it is.
fn header_safe(name: &str) -> String {
    match name.bytes().all(|byte| byte.is_ascii_graphic()) && !name.starts_with("=?") {
        true => name.to_owned(),
        false => format!("=?base64?{}?=", BASE64_STANDARD.encode(name)),
    }
}

/// A value from the server that no header can hold is left out.
pub(super) fn set(headers: &mut HeaderMap, name: &str, value: &str) {
    if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
        headers.insert(name, value);
    }
}

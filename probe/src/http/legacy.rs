//! HTTP+SSE, from revision 2024-11-05: one stream of events, whose first names the address for
//! POSTs.

use std::{collections::VecDeque, time::Duration};

use reqwest::{
    Method,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap},
};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::{
    caller::{Caller, follow, has_type},
    events::Events,
    streamable::set,
};
use crate::{
    fault::Fault,
    limits::ByteBudget,
    message::{Message, messages_in},
    protocol::{EVENT_STREAM_MIME_TYPE, HEADER_MCP_PROTOCOL_VERSION, JSON_MIME_TYPE},
    session::Transport,
};

const GREETING_WAIT: Duration = Duration::from_secs(10);
const MAX_GREETING_BYTES: usize = 1 << 20;

pub(super) struct Legacy<'a> {
    caller: &'a Caller<'a>,
    post_to: Url,
    headers: HeaderMap,
    events: Events,
    messages: VecDeque<Message>,
    budget: ByteBudget,
}

impl<'a> Legacy<'a> {
    pub async fn open(caller: &'a Caller<'a>, url: &Url) -> Result<Self, Fault> {
        let until = caller.deadline.min(Instant::now() + GREETING_WAIT);
        let (events, post_to) = timeout_at(until, await_greeting(caller, url))
            .await
            .or(Err(Fault::Silent))??;
        let mut headers = HeaderMap::new();
        set(&mut headers, CONTENT_TYPE.as_str(), JSON_MIME_TYPE);
        Ok(Self {
            caller,
            post_to,
            headers,
            events,
            messages: VecDeque::new(),
            budget: ByteBudget::default(),
        })
    }
}

async fn await_greeting(caller: &Caller<'_>, url: &Url) -> Result<(Events, Url), Fault> {
    let mut headers = HeaderMap::new();
    set(&mut headers, ACCEPT.as_str(), EVENT_STREAM_MIME_TYPE);
    let response = caller.call(Method::GET, url, headers, None).await?;
    if has_type(&response, EVENT_STREAM_MIME_TYPE) {
        let base = response.url().clone();
        let mut events = Events::new(response);
        let mut budget = ByteBudget::of(MAX_GREETING_BYTES);
        while let Some(event) = events.next(&mut budget).await? {
            if event.name == "endpoint" {
                return Ok((events, follow(&base, event.data.trim())?));
            }
        }
    }
    Err(Fault::Malformed("no `endpoint` event came".to_owned()))
}

impl Transport for Legacy<'_> {
    const IS_LOCAL: bool = false;

    async fn send(&mut self, message: &Value) -> Result<(), Fault> {
        self.caller
            .call(
                Method::POST,
                &self.post_to,
                self.headers.clone(),
                Some(message),
            )
            .await
            .map(drop)
    }

    async fn receive(&mut self) -> Result<Message, Fault> {
        loop {
            if let Some(message) = self.messages.pop_front() {
                return Ok(message);
            }
            let ended =
                || Fault::Unreachable("the event stream ended before the answer".to_owned());
            let event = self
                .events
                .next(&mut self.budget)
                .await?
                .ok_or_else(ended)?;
            self.messages.extend(messages_in(&event.data));
        }
    }

    fn allow(&mut self, bytes: usize) {
        self.budget = ByteBudget::of(bytes);
    }

    fn unfinished(&self) -> &[u8] {
        &self.events.decoder.line
    }

    fn set_version(&mut self, version: &str) {
        set(&mut self.headers, HEADER_MCP_PROTOCOL_VERSION, version);
    }
}

//! Requests and replies over any transport.

use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::time::{Instant, timeout_at};
use toolsweep_model::Raw;

use crate::{fault::Fault, message::Message, protocol};

/// Not all servers acknowledge a notification over HTTP.
const NOTIFY_WAIT: Duration = Duration::from_secs(3);

pub(crate) trait Transport: Send {
    /// Whether one more request costs next to nothing and bothers nobody.
    const IS_LOCAL: bool;

    fn send(&mut self, message: &Value) -> impl Future<Output = Result<(), Fault>> + Send;

    /// Dropping the future loses no message.
    fn receive(&mut self) -> impl Future<Output = Result<Message, Fault>> + Send;

    /// Starts a new count of bytes.
    fn allow(&mut self, bytes: usize);

    /// The start of a message whose end has not come.
    fn unfinished(&self) -> &[u8];

    fn set_version(&mut self, _version: &str) {}
}

pub(crate) struct Session<'t, T> {
    pub transport: &'t mut T,
    /// What every request carries in the stateless era.
    pub meta: Option<Value>,
    /// The server announced a change of its tools. Whoever lists them again resets this.
    pub tools_changed: bool,
    deadline: Instant,
    last_id: u64,
}

impl<'t, T: Transport> Session<'t, T> {
    pub fn new(transport: &'t mut T, deadline: Instant) -> Self {
        Self {
            transport,
            meta: None,
            tools_changed: false,
            deadline,
            last_id: 0,
        }
    }

    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    pub fn extend_deadline(&mut self, deadline: Instant) {
        self.deadline = deadline;
    }

    /// That long from now, or the end of the conversation if it comes first.
    pub fn within(&self, wait: Duration) -> Instant {
        self.deadline.min(Instant::now() + wait)
    }

    pub async fn request(
        &mut self,
        method: &str,
        mut params: Value,
        until: Instant,
    ) -> Result<Raw, Fault> {
        if let Some(meta) = &self.meta {
            params["_meta"] = meta.clone();
        }
        self.last_id += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        // Later on, an error with no id is usually a server's objection to a notification.
        let is_opening = opens_session(method);
        let exchange = async {
            self.transport.send(&request).await?;
            loop {
                match self.transport.receive().await? {
                    Message::Reply { id, outcome }
                        if id == Some(self.last_id)
                            || (id.is_none() && is_opening && outcome.is_err()) =>
                    {
                        return outcome.map_err(Fault::Refused);
                    }
                    Message::Garbled(why) => return Err(Fault::Malformed(why)),
                    other => self.handle_unasked(other).await,
                }
            }
        };
        timeout_at(until, exchange)
            .await
            .unwrap_or(Err(Fault::Silent))
    }

    /// A failure is not reported: if it matters, the next request shows it.
    pub async fn notify(&mut self, method: &str) {
        let notification = json!({"jsonrpc": "2.0", "method": method});
        let _ = timeout_at(self.within(NOTIFY_WAIT), self.transport.send(&notification)).await;
    }

    /// Listens until the server announces a change of its tools, and says whether it did.
    pub async fn await_change(&mut self, until: Instant) -> bool {
        self.tools_changed = false;
        let listen = async {
            while !self.tools_changed
                && let Ok(message) = self.transport.receive().await
            {
                self.handle_unasked(message).await;
            }
        };
        let _ = timeout_at(until, listen).await;
        self.tools_changed
    }

    async fn handle_unasked(&mut self, message: Message) {
        match message {
            Message::Notification { method } => {
                self.tools_changed |= method == protocol::TOOLS_CHANGED;
            }
            Message::Request { id, method } => {
                if let Some(answer) = answer(id, &method) {
                    let _ = self.transport.send(&answer).await;
                }
            }
            Message::Reply { .. } | Message::Garbled(_) => {}
        }
    }
}

fn opens_session(method: &str) -> bool {
    [protocol::INITIALIZE, protocol::DISCOVER].contains(&method)
}

/// A server may wait for ever on a request of its own, so each gets an answer.
fn answer(id: Value, method: &str) -> Option<Value> {
    let (key, value) = match method {
        protocol::PING => ("result", Value::Object(Map::new())),
        "roots/list" => ("result", json!({"roots": []})),
        // Our own request, repeated by a server that logs what it reads.
        _ if opens_session(method) || method.ends_with("/list") => return None,
        _ => (
            "error",
            json!({"code": protocol::METHOD_NOT_FOUND, "message": "Method not found"}),
        ),
    };
    Some(json!({"jsonrpc": "2.0", "id": id, key: value}))
}

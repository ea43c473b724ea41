//! Lets the caller go on with a conversation once the lists have been read.
//!
//! Only the probes of a sealed container take a `FollowUp`. The probes of a hosted endpoint and of
//! a command on the host do not, so their tools cannot be called.

use std::{pin::Pin, time::Duration};

use serde_json::{Value, json};
use toolsweep_model::{Offer, Raw, Status};

use crate::{
    Limits,
    fault::Fault,
    pages::{self, Bounds, ListKind},
    protocol,
    session::{Session, Transport},
};

pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// What the caller does with a server that has answered. Nothing that happens here changes the
/// offer.
pub trait FollowUp: Send {
    fn run<'a>(&'a mut self, server: &'a mut dyn OpenServer, offer: &'a Offer)
    -> BoxFuture<'a, ()>;
}

/// A server in the middle of its session. Each request has its own time and its own count of bytes.
pub trait OpenServer: Send {
    /// The result as the server sent it.
    fn call_tool<'a>(
        &'a mut self,
        name: &'a str,
        arguments: Value,
        wait: Duration,
    ) -> BoxFuture<'a, Result<Raw, RequestError>>;

    /// The whole list, as it is now.
    fn list_tools(&mut self, wait: Duration) -> BoxFuture<'_, Result<Vec<Raw>, RequestError>>;
}

/// Why a request got no result. After `Status::Crashed`, no further request will.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RequestError {
    pub status: Status,
    /// It may hold the server's own words.
    pub reason: String,
}

impl From<Fault> for RequestError {
    fn from(fault: Fault) -> Self {
        Self {
            status: fault.status(),
            reason: fault.to_string(),
        }
    }
}

pub(crate) struct OpenSession<'a, T> {
    pub session: Session<'a, T>,
    pub limits: Limits,
}

impl<T: Transport> OpenSession<'_, T> {
    fn bounds(&mut self, wait: Duration) -> Bounds {
        let until = Limits {
            timeout: wait,
            ..self.limits
        }
        .deadline();
        self.session.extend_deadline(until);
        Bounds::of_tools(&self.limits, until)
    }
}

impl<T: Transport> OpenServer for OpenSession<'_, T> {
    fn call_tool<'a>(
        &'a mut self,
        name: &'a str,
        arguments: Value,
        wait: Duration,
    ) -> BoxFuture<'a, Result<Raw, RequestError>> {
        Box::pin(async move {
            let Bounds { until, bytes, .. } = self.bounds(wait);
            self.session.transport.allow(bytes);
            let params = json!({"name": name, "arguments": arguments});
            Ok(self
                .session
                .request(protocol::CALL_TOOL, params, until)
                .await?)
        })
    }

    fn list_tools(&mut self, wait: Duration) -> BoxFuture<'_, Result<Vec<Raw>, RequestError>> {
        Box::pin(async move {
            let bounds = self.bounds(wait);
            let listed = pages::list(&mut self.session, ListKind::TOOLS, bounds).await;
            listed
                .cut
                .map_or(Ok(listed.items), |fault| Err(fault.into()))
        })
    }
}

//! Endpoints on the network, probed politely through shared clients.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::Client;
use tokio::sync::Semaphore;
use toolsweep_model::{Endpoint, Reading, Secret, Status, http::client_builder, text::error_chain};

use super::{
    Caller, Reach, address::PublicResolver, header::header_map, negotiate, pause::Pause,
    proxy::Proxy,
};
use crate::{Limits, fault::with_storable_reason};

/// A sweep meets most hosts once, and each kept connection holds a file descriptor.
const KEEP_IDLE_CONNECTION: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct HostedOptions {
    /// Conversations at once with one host name.
    pub per_host: usize,
    /// Conversations at once in all. One that waits for its host takes no place here.
    pub total: usize,
    pub connect_timeout: Duration,
}

impl Default for HostedOptions {
    fn default() -> Self {
        Self {
            per_host: 4,
            total: 128,
            connect_timeout: Duration::from_secs(10),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("could not set up HTTPS; check that the system's CA certificates are installed: {0}")]
pub struct HostedError(String);

/// Clones share connections and limits.
#[derive(Debug, Clone)]
pub struct Hosted(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    guarded: Client,
    open: Client,
    per_host: usize,
    hosts: Mutex<HashMap<String, Arc<Host>>>,
    proxy: Proxy,
    total: Semaphore,
}

#[derive(Debug)]
struct Host {
    turns: Semaphore,
    pause: Pause,
}

impl Hosted {
    pub fn new(options: HostedOptions) -> Result<Self, HostedError> {
        let [per_host, total] =
            [options.per_host, options.total].map(|n| n.clamp(1, Semaphore::MAX_PERMITS));
        let build = |builder: reqwest::ClientBuilder| {
            let builder = builder
                .connect_timeout(options.connect_timeout)
                .pool_max_idle_per_host(per_host);
            builder
                .pool_idle_timeout(KEEP_IDLE_CONNECTION)
                .build()
                .map_err(|error| HostedError(error_chain(&error)))
        };
        Ok(Self(Arc::new(Shared {
            // What goes through a proxy is judged beforehand, and uses the other client.
            guarded: build(client_builder().no_proxy().dns_resolver(PublicResolver))?,
            open: build(client_builder())?,
            per_host,
            hosts: Mutex::default(),
            proxy: Proxy::from_env(),
            total: Semaphore::new(total),
        })))
    }

    /// Waits for a turn, and only then starts the clock. Any number of calls may wait at once.
    pub async fn probe(
        &self,
        endpoint: &Endpoint,
        headers: &[(String, Secret)],
        reach: Reach,
        limits: &Limits,
    ) -> Reading {
        let home = endpoint.url();
        let host = self.host(endpoint.host());
        let _turn_at_host = host.turns.acquire().await;
        host.pause.wait(None).await;
        let _turn = self.0.total.acquire().await;
        let caller = Caller {
            guarded: &self.0.guarded,
            open: &self.0.open,
            reach,
            home,
            headers: match header_map(headers) {
                Ok(map) => map,
                Err(error) => return Reading::failed(Status::HarnessError, error.to_string()),
            },
            proxy: Some(&self.0.proxy),
            pause: &host.pause,
            cookies: Default::default(),
            deadline: limits.deadline(),
        };
        // Boxed, so that a waiting call is small.
        let outcome = Box::pin(negotiate(&caller, home, limits, None)).await;
        with_storable_reason(
            outcome.unwrap_or_else(|fault| fault.reading("connecting")),
            &secrets(endpoint, headers),
        )
    }

    fn host(&self, name: &str) -> Arc<Host> {
        let mut hosts = self.0.hosts.lock().unwrap_or_else(PoisonError::into_inner);
        let new = || {
            Arc::new(Host {
                turns: Semaphore::new(self.0.per_host),
                pause: Pause::default(),
            })
        };
        hosts.entry(name.to_owned()).or_insert_with(new).clone()
    }
}

/// Each form in which a server may repeat what it was sent.
fn secrets(endpoint: &Endpoint, headers: &[(String, Secret)]) -> Vec<Secret> {
    let url = endpoint.url();
    let mut values: Vec<_> = headers
        .iter()
        .map(|(_, value)| value.expose().to_owned())
        .collect();
    let pairs = url
        .query()
        .unwrap_or_default()
        .split('&')
        .filter_map(|pair| pair.split_once('='));
    values.extend(
        pairs
            .filter(|(key, _)| toolsweep_model::looks_secret(key))
            .map(|(_, value)| value.to_owned()),
    );
    if !url.username().is_empty() || url.password().is_some() {
        let [name, password] =
            [url.username(), url.password().unwrap_or_default()].map(percent_decoded);
        values.extend([
            BASE64_STANDARD.encode(format!("{name}:{password}")),
            name,
            password,
        ]);
    }
    values
        .iter()
        .flat_map(|value| Secret::within(value, true))
        .chain(endpoint.secrets())
        .collect()
}

fn percent_decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text)
        .decode_utf8_lossy()
        .into_owned()
}

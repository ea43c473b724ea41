//! The user's proxy: when a request goes through it, and when a failure is its fault.

use std::time::Duration;

use hyper_util::client::proxy::matcher::Matcher;
use tokio::{
    net::{TcpStream, lookup_host},
    sync::OnceCell,
    time::timeout,
};
use url::{Host, Url};

use super::address::refuse_private_name;
use crate::fault::Fault;

/// Reserved for examples, and it resolves wherever the internet's names do.
const SURE_NAME: &str = "example.com";
const CONNECT_WAIT: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(super) struct Proxy {
    matcher: Matcher,
    resolves_public_names: OnceCell<bool>,
}

impl Proxy {
    /// Reads the same variables as the HTTP client does.
    pub fn from_env() -> Self {
        Self {
            matcher: Matcher::from_env(),
            resolves_public_names: OnceCell::new(),
        }
    }

    /// The proxy's host and port, if it carries requests to this address.
    pub fn carrying(&self, url: &Url) -> Option<String> {
        let proxy = self
            .matcher
            .intercept(&url.origin().ascii_serialization().parse().ok()?)?;
        let usual_port = if proxy.uri().scheme_str() == Some("https") {
            443
        } else {
            80
        };
        Some(format!(
            "{}:{}",
            proxy.uri().host()?,
            proxy.uri().port_u16().unwrap_or(usual_port)
        ))
    }

    /// The proxy resolves the name itself, so it is judged here first.
    pub async fn refuse_private(&self, url: &Url) -> Result<(), Fault> {
        let Some(Host::Domain(name)) = url.host() else {
            return Ok(());
        };
        let resolves = || async { lookup_host((SURE_NAME, 0)).await.is_ok() };
        match refuse_private_name(name).await {
            Err(Fault::Unreachable(_))
                if !*self.resolves_public_names.get_or_init(resolves).await =>
            {
                Err(Fault::OurNetwork(format!(
                    "only the proxy can resolve {name}, so it may be a private address; pass \
                        --allow-private to leave that to the proxy"
                )))
            }
            outcome => outcome.map(drop),
        }
    }

    /// Puts the blame for a failed connection on the proxy where it belongs there.
    pub async fn blame(&self, url: &Url, fault: Fault) -> Fault {
        let (Some(proxy), Fault::Unreachable(why)) = (self.carrying(url), &fault) else {
            return fault;
        };
        if why.contains("proxy authentication required") {
            return wants_credentials();
        }
        match timeout(CONNECT_WAIT, TcpStream::connect(&proxy)).await {
            Ok(Ok(_)) => fault,
            _ => Fault::OurNetwork(format!("the proxy at {proxy} does not answer")),
        }
    }
}

pub(super) fn wants_credentials() -> Fault {
    Fault::OurNetwork("the proxy wants credentials; put them in its address".into())
}

//! The user's proxy: when a request goes through it, and when a failure is its fault.

use std::time::Duration;

use hyper_util::client::proxy::matcher::Matcher;
use reqwest::{Client, StatusCode};
use tokio::{
    net::{TcpStream, lookup_host},
    sync::OnceCell,
    time::timeout,
};
use toolsweep_model::text::error_chain;
use url::{Host, Url};

use super::address::refuse_private_name;
use crate::fault::Fault;

/// Reserved for examples, and it resolves wherever the internet's names do.
const SURE_NAME: &str = "example.com";
/// No server has this name, so whatever answers for it is the proxy.
const NOBODYS_NAME: &str = "toolsweep.invalid";
/// The HTTP client's words for a tunnel that was refused with 407.
const TUNNEL_REFUSED: &str = "proxy authorization required";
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

    /// Puts the blame for a failed request on the proxy where it belongs there.
    pub async fn blame(&self, client: &Client, url: &Url, fault: Fault) -> Fault {
        let Some(proxy) = self.carrying(url) else {
            return fault;
        };
        let may_want_credentials = match &fault {
            Fault::Http { code, .. } => *code == StatusCode::PROXY_AUTHENTICATION_REQUIRED,
            Fault::Unreachable(why) => why.contains(TUNNEL_REFUSED),
            _ => false,
        };
        if may_want_credentials && wants_credentials(client, url.scheme()).await {
            return Fault::OurNetwork(
                "the proxy wants credentials; put them in its address".into(),
            );
        }
        let is_down = async || {
            let connection = timeout(CONNECT_WAIT, TcpStream::connect(&proxy)).await;
            !matches!(connection, Ok(Ok(_)))
        };
        if matches!(fault, Fault::Unreachable(_)) && is_down().await {
            return Fault::OurNetwork(format!("the proxy at {proxy} does not answer"));
        }
        fault
    }
}

/// A server can answer 407 too, and must not make its failure ours.
async fn wants_credentials(client: &Client, scheme: &str) -> bool {
    let request = client.get(format!("{scheme}://{NOBODYS_NAME}/"));
    match request.timeout(CONNECT_WAIT).send().await {
        Ok(response) => response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED,
        Err(error) => error_chain(&error).contains(TUNNEL_REFUSED),
    }
}

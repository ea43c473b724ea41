//! The host's trust roots and proxies, which containers need behind a company proxy.

use std::{collections::BTreeMap, env, fs};

use serde::Serialize;

const TRUST_VARIABLES: [&str; 4] = [
    "SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "PIP_CERT",
];
const SYSTEM_BUNDLES: [&str; 2] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
];
const PROXY_VARIABLES: [&str; 6] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];

#[derive(Clone, Serialize)]
pub struct HostNetwork {
    /// PEM certificates.
    pub trust: String,
    pub proxies: BTreeMap<&'static str, String>,
}

impl HostNetwork {
    pub fn read() -> Self {
        let named = TRUST_VARIABLES
            .iter()
            .filter_map(|name| env::var(name).ok());
        let bundles: Vec<_> = named
            .chain(SYSTEM_BUNDLES.map(String::from))
            .filter_map(|path| fs::read_to_string(path).ok())
            .collect();
        let mut certificates: Vec<_> = bundles
            .iter()
            .flat_map(|bundle| certificates(bundle))
            .collect();
        certificates.sort();
        certificates.dedup();
        Self {
            trust: certificates.concat(),
            proxies: PROXY_VARIABLES
                .iter()
                .filter_map(|&name| Some((name, env::var(name).ok()?)))
                .collect(),
        }
    }
}

/// Only certificates: a bundle may also hold a private key.
fn certificates(bundle: &str) -> impl Iterator<Item = String> {
    const BEGIN: &str = "-----BEGIN CERTIFICATE-----";
    const END: &str = "-----END CERTIFICATE-----";
    bundle
        .split(BEGIN)
        .skip(1)
        .filter_map(|block| Some(format!("{BEGIN}{}{END}\n", block.split_once(END)?.0)))
}

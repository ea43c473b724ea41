//! The host's trust roots and proxies, which containers need behind a company proxy.

use std::{collections::BTreeMap, env};

use serde::Serialize;
use toolsweep_model::trust;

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
        let files = trust::named_files().chain(SYSTEM_BUNDLES.map(Into::into));
        Self {
            trust: String::from_iter(trust::certificates_in(files)),
            proxies: PROXY_VARIABLES
                .iter()
                .filter_map(|&name| Some((name, env::var(name).ok()?)))
                .collect(),
        }
    }
}

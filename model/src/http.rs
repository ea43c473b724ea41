//! The settings that every HTTP client of toolsweep starts from.

use std::time::Duration;

use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use reqwest::{Certificate, ClientBuilder, Response, header::RETRY_AFTER, redirect};

use crate::trust;

pub const USER_AGENT: &str = concat!(
    "toolsweep/",
    env!("CARGO_PKG_VERSION"),
    " (MCP tool-list monitor; lists tools, never calls them)"
);

/// A client that follows no redirect: each caller decides where its credentials may go.
pub fn client_builder() -> ClientBuilder {
    // This fails only where a provider is installed already.
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds with no extra tools"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let named = trust::certificates_in(trust::named_files());
    ClientBuilder::new()
        .tls_certs_merge(
            named
                .iter()
                .filter_map(|pem| Certificate::from_pem(pem.as_bytes()).ok()),
        )
        .user_agent(USER_AGENT)
        .redirect(redirect::Policy::none())
}

/// The wait that a reply asks for.
pub fn retry_after(response: &Response) -> Option<Duration> {
    parse_retry_after(
        response.headers().get(RETRY_AFTER)?.to_str().ok()?,
        Timestamp::now(),
    )
}

/// Seconds, which some services write with a fraction, or a date.
fn parse_retry_after(value: &str, now: Timestamp) -> Option<Duration> {
    match value.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => DateTimeParser::new()
            .parse_timestamp(value)
            .ok()?
            .duration_since(now)
            .try_into()
            .ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_form_of_retry_after() {
        let now = "2026-01-05T10:00:00Z".parse().unwrap();
        let millis = |value| parse_retry_after(value, now).map(|wait| wait.as_millis());
        assert_eq!(millis(" 3"), Some(3000));
        assert_eq!(millis("0.25"), Some(250));
        assert_eq!(millis("Mon, 05 Jan 2026 10:00:07 GMT"), Some(7000));
        assert_eq!(["-1", "NaN", "1e99", "soon"].map(millis), [None; 4]);
    }
}

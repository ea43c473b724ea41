//! One request to an OpenAI-compatible endpoint.

use std::time::Duration;

use reqwest::{Url, header};
use toolsweep_model::{
    Secret,
    http::{client_builder, retry_after},
    redact, text,
};

use crate::chat::{
    Question,
    message::{Settings, is_declined, message_of},
};

const MAX_REPLY_BYTES: usize = 1 << 20;
const MAX_WORDS_CHARS: usize = 240;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(String);

pub struct Options {
    /// The flag that gave the address, without its dashes. Messages name it.
    pub flag: &'static str,
    /// The base address, or that of `chat/completions` itself.
    pub url: String,
    pub model: String,
    pub key: Option<Secret>,
    /// Requests, retries included.
    pub budget: usize,
    pub concurrency: usize,
    pub timeout: Duration,
}

impl Options {
    /// Each flag has its own, so that no key goes to another flag's endpoint.
    pub fn key_variable(flag: &str) -> String {
        format!("TOOLSWEEP_{}_KEY", flag.to_uppercase())
    }
}

pub(crate) enum RequestFailure {
    /// The endpoint is down or busy, and may say for how long.
    Unavailable(Option<Duration>),
    /// HTTP 429, which passes.
    Throttled(Option<Duration>),
    /// The model or its filter will not read this text.
    Declined,
    /// Every request would fail in this way, so the run stops.
    Denied,
    /// The endpoint will not take this request.
    Refused,
    BadReply,
}

pub struct Client {
    http: reqwest::Client,
    url: Url,
    secrets: Vec<Secret>,
    pub options: Options,
}

impl Client {
    pub fn new(options: Options) -> Result<Self, SetupError> {
        let url = Url::parse(&options.url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let no_address = format!(
            "--{} needs an http(s) address, such as http://localhost:8080/v1",
            options.flag
        );
        let mut url = url.ok_or(SetupError(no_address))?;
        let base = url
            .path()
            .trim_end_matches('/')
            .trim_end_matches("/chat/completions");
        url.set_path(&format!(
            "{}/chat/completions",
            if base.is_empty() { "/v1" } else { base }
        ));
        if options
            .key
            .as_ref()
            .is_some_and(|key| !key.expose().bytes().all(|byte| byte.is_ascii_graphic()))
        {
            return Err(SetupError(format!(
                "{} must be ASCII with no spaces",
                Options::key_variable(options.flag)
            )));
        }
        let http = client_builder()
            .connect_timeout(options.timeout.min(Duration::from_secs(10)))
            .timeout(options.timeout)
            .build()
            .map_err(|error| SetupError(text::error_chain(&error)))?;
        let secrets = Secret::within(&options.url, false)
            .into_iter()
            .chain(options.key.clone())
            .collect();
        Ok(Self {
            http,
            url,
            secrets,
            options,
        })
    }

    pub(crate) async fn ask<Q: Question>(
        &self,
        question: &Q,
        settings: Settings,
    ) -> Result<Q::Answer, (RequestFailure, String)> {
        let mut request = (self.http.post(self.url.clone()))
            .header(header::CONTENT_TYPE, "application/json")
            .body(
                question
                    .prompt()
                    .body(&self.options.model, settings)
                    .to_string(),
            );
        if let Some(key) = &self.options.key {
            request = request.bearer_auth(key.expose());
        }
        let broke_off = |error: reqwest::Error| {
            (
                RequestFailure::Unavailable(None),
                self.sanitise(&text::error_chain(&error.without_url())),
            )
        };
        let mut response = request.send().await.map_err(broke_off)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(broke_off)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err((RequestFailure::BadReply, "the reply is over 1 MiB".into()));
            }
        }
        let status = response.status().as_u16();
        let fault = match status {
            200..300 | 400..=403 | 422 if is_declined(&body) => RequestFailure::Declined,
            200..300 => {
                return message_of(&body)
                    .and_then(|message| question.answer(&message))
                    .map_err(|why| (RequestFailure::BadReply, why.to_owned()));
            }
            // An account with no credit left is told 429 too, and no wait mends that.
            429 if String::from_utf8_lossy(&body).contains("insufficient_quota") => {
                RequestFailure::Denied
            }
            429 => RequestFailure::Throttled(retry_after(&response)),
            408 | 500.. => RequestFailure::Unavailable(retry_after(&response)),
            300..=399 | 401..=405 => RequestFailure::Denied,
            _ => RequestFailure::Refused,
        };
        Err((
            fault,
            format!(
                "HTTP {status} {}",
                self.sanitise(&String::from_utf8_lossy(&body))
            ),
        ))
    }

    pub(crate) fn sanitise(&self, words: &str) -> String {
        text::shorten(
            &text::printable(&redact(words, &self.secrets)),
            MAX_WORDS_CHARS,
        )
    }
}

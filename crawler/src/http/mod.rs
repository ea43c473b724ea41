//! GET with retries, pacing and limits.

mod host;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use host::Host;
use reqwest::{Client, Response, StatusCode, header};
use toolsweep_model::{Registry, http, text, text_file};
use url::{Origin, Url};

use crate::{Options, SetupError};

/// The official registry allows about ten requests a second.
const PAGES_PER_SECOND: f64 = 8.0;
const MAX_REDIRECTS: usize = 5;
const TIMEOUTS_PER_REPLY: u32 = 10;

pub(crate) struct Request<'a> {
    pub registry: &'a Registry,
    pub url: Url,
    pub accept: &'static str,
    /// One of a listing's many pages, which cost a registry more than a cached document does.
    pub is_page: bool,
}

impl<'a> Request<'a> {
    /// For a path below the registry's address. The path must be safe in a URL.
    pub fn below(registry: &'a Registry, path: &str, accept: &'static str) -> Self {
        let mut url = registry.url.clone();
        url.set_path(&format!("{}{path}", registry.url.path()));
        Self {
            registry,
            url,
            accept,
            is_page: false,
        }
    }

    pub fn page(registry: &'a Registry, path: &str, query: &[(&str, &str)]) -> Self {
        let mut request = Self {
            is_page: true,
            ..Self::below(registry, path, "application/json")
        };
        request.url.query_pairs_mut().extend_pairs(query);
        request
    }
}

#[derive(Debug)]
pub(crate) struct Failure {
    pub status: Option<StatusCode>,
    pub reason: String,
    may_pass: bool,
    retry_after: Option<Duration>,
}

impl Failure {
    fn lasting(reason: impl Into<String>) -> Self {
        Self {
            status: None,
            reason: reason.into(),
            may_pass: false,
            retry_after: None,
        }
    }

    fn passing(reason: impl Into<String>) -> Self {
        Self {
            may_pass: true,
            ..Self::lasting(reason)
        }
    }

    fn of_status(response: &Response) -> Self {
        let status = response.status();
        let hint = if matches!(status.as_u16(), 401 | 403) {
            " (check its credentials)"
        } else {
            ""
        };

        Self {
            status: Some(status),
            reason: format!("answered HTTP {status}{hint}"),
            may_pass: status.is_server_error() || matches!(status.as_u16(), 408 | 425 | 429),
            retry_after: http::retry_after(response),
        }
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() {
            return Self::passing("did not answer in time");
        }
        let may_pass = !error.is_builder();
        // The address may hold a key in its query.
        Self {
            may_pass,
            ..Self::lasting(format!(
                "could not be read: {}",
                text::error_chain(&error.without_url())
            ))
        }
    }
}

pub(crate) struct Http {
    client: Client,
    pub options: Options,
    hosts: Mutex<HashMap<Origin, Arc<Host>>>,
}

impl Http {
    pub fn new(options: Options) -> Result<Self, SetupError> {
        if options
            .requests_per_second
            .is_some_and(|rate| rate.is_nan() || rate < 0.001)
        {
            return Err(SetupError::Rate);
        }
        let client = http::client_builder()
            .connect_timeout(options.timeout)
            .read_timeout(options.timeout)
            .timeout(options.timeout.saturating_mul(TIMEOUTS_PER_REPLY))
            .build()
            .map_err(|error| SetupError::Client(text::error_chain(&error)))?;
        Ok(Self {
            client,
            options,
            hosts: Mutex::default(),
        })
    }

    /// A body that `parse` refuses is asked for again: proxies send error pages and cut replies
    /// with status 200.
    pub async fn get<T: Send + 'static>(
        &self,
        request: Request<'_>,
        parse: fn(&str) -> Result<T, String>,
    ) -> Result<T, Failure> {
        let parse = move |body: Vec<u8>| parse(text_file::decode(&body, None).text.trim_start());
        self.get_bytes(request, self.options.max_reply_bytes, parse)
            .await
    }

    pub async fn get_bytes<T: Send + 'static>(
        &self,
        request: Request<'_>,
        limit: usize,
        parse: impl Fn(Vec<u8>) -> Result<T, String> + Copy + Send + 'static,
    ) -> Result<T, Failure> {
        let origin = request.url.origin();
        let name = origin.ascii_serialization();
        let host = Arc::clone(
            self.hosts
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .entry(origin)
                .or_default(),
        );
        let answers_before = host.answers();
        let (mut tries, mut was_throttled) = (0, false);
        loop {
            if let Some(last) = host.outage() {
                return Err(Failure::lasting(format!(
                    "{name} keeps failing and was not asked again; it {last}"
                )));
            }
            let learned = host.page_interval().filter(|_| request.is_page);
            host.wait_for_turn(self.interval(&request).max(learned.unwrap_or_default()))
                .await;
            let failure = match self.try_once(&request, limit, parse).await {
                Ok(value) => {
                    host.answered();
                    if request.is_page {
                        host.served_page(was_throttled);
                    }
                    return Ok(value);
                }
                Err(failure) => failure,
            };
            tries += 1;
            let throttled = failure.status == Some(StatusCode::TOO_MANY_REQUESTS);
            was_throttled |= throttled;
            let times = if throttled {
                2 + u32::from(request.is_page)
            } else {
                1
            };
            let allowed = self.options.attempts.saturating_mul(times);
            if !failure.may_pass {
                host.answered();
            } else if tries >= allowed {
                host.failed(answers_before, &failure.reason, self.options.outage_pause);
            } else {
                let wait = self.wait_after(tries, &failure);
                if throttled || failure.retry_after.is_some() {
                    host.hold(wait);
                }
                tokio::time::sleep(wait).await;
                continue;
            }
            return Err(Failure {
                reason: format!("{name} {}", failure.reason),
                ..failure
            });
        }
    }

    fn interval(&self, request: &Request) -> Duration {
        let ceiling = if request.is_page {
            PAGES_PER_SECOND
        } else {
            f64::INFINITY
        };
        let rate = self
            .options
            .requests_per_second
            .map(|rate| rate.min(ceiling));
        rate.map_or(Duration::ZERO, |rate| Duration::from_secs_f64(rate.recip()))
    }

    fn wait_after(&self, tries: u32, failure: &Failure) -> Duration {
        let doubled = self
            .options
            .backoff
            .saturating_mul(2u32.saturating_pow(tries - 1));
        let jittered = doubled
            .min(self.options.max_wait)
            .mul_f64(0.75 + fastrand::f64() / 4.0);
        jittered
            .max(failure.retry_after.unwrap_or_default())
            .min(self.options.max_wait)
    }

    async fn try_once<T: Send + 'static>(
        &self,
        request: &Request<'_>,
        limit: usize,
        parse: impl Fn(Vec<u8>) -> Result<T, String> + Send + 'static,
    ) -> Result<T, Failure> {
        let mut response = self.follow_redirects(request).await?;
        if !response.status().is_success() {
            return Err(Failure::of_status(&response));
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if body.len() + chunk.len() > limit {
                return Err(Failure {
                    status: Some(StatusCode::PAYLOAD_TOO_LARGE),
                    ..Failure::lasting(format!("sent a reply of more than {limit} bytes"))
                });
            }
            body.extend_from_slice(&chunk);
        }
        let parsed = tokio::task::spawn_blocking(move || parse(body))
            .await
            .unwrap_or_else(|error| Err(error.to_string()));
        parsed.map_err(|why| {
            Failure::passing(format!(
                "sent an unreadable reply: {}",
                text::printable(&text::shorten(&why, 200))
            ))
        })
    }

    /// Decides at each hop whether the credentials go along.
    async fn follow_redirects(&self, request: &Request<'_>) -> Result<Response, Failure> {
        let mut url = request.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut get = self
                .client
                .get(url.clone())
                .header(header::ACCEPT, request.accept);
            let is_own_origin = url.origin() == request.registry.url.origin();
            if let Some(authorization) = request
                .registry
                .authorization
                .as_ref()
                .filter(|_| is_own_origin)
            {
                get = get.header(header::AUTHORIZATION, authorization.expose());
            }
            let response = get.send().await?;
            let location = response
                .headers()
                .get(header::LOCATION)
                .filter(|_| response.status().is_redirection());
            match location.and_then(|location| url.join(location.to_str().ok()?).ok()) {
                Some(next) if url.scheme() == "https" && next.scheme() != "https" => {
                    return Err(Failure::lasting(
                        "redirected from https to an unencrypted address",
                    ));
                }
                Some(next) => url = next,
                None => return Ok(response),
            }
        }
        Err(Failure::lasting(format!(
            "redirected more than {MAX_REDIRECTS} times"
        )))
    }
}

//! Sends a webhook the alerts that its ledger owes.

mod body;
mod chat;
mod messages;

use std::time::Duration;

use jiff::Timestamp;
use reqwest::{StatusCode, Url};
use toolsweep_datasets::{Ledger, Reader, Tables, WriteLock};
use toolsweep_model::{Alert, Endpoint, http};

const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// After this many messages in a row have used up their attempts, the receiver is taken to be down.
const MAX_OUTAGES: usize = 2;

#[derive(Debug, thiserror::Error)]
pub enum WebhookError {
    #[error("the webhook is not an http or https address: correct --webhook or TOOLSWEEP_WEBHOOK")]
    Address,
    #[error("the webhook's HTTP client could not be set up: {0}")]
    Client(reqwest::Error),

    #[error(transparent)]
    Data(#[from] toolsweep_datasets::Error),
}

/// Its address is a secret, path and all, so it has no `Debug`.
pub struct Webhook {
    http: reqwest::Client,
    url: Url,
}

#[derive(Debug, Default)]
pub struct Delivery {
    pub sent: usize,
    pub owed: usize,
    /// Why the last failure failed.
    pub problem: Option<String>,
}

struct Failure {
    why: String,
    may_pass: bool,
    retry_after: Option<Duration>,
}

impl Webhook {
    pub fn new(address: &str, timeout: Duration) -> Result<Self, WebhookError> {
        let url = Endpoint::parse(address)
            .map_err(|_| WebhookError::Address)?
            .url()
            .clone();
        let http = http::client_builder().timeout(timeout.min(Duration::from_secs(15)));
        Ok(Self {
            http: http.build().map_err(WebhookError::Client)?,
            url,
        })
    }

    /// Call it before the sweep.
    pub fn ledger(&self, lock: &WriteLock, now: Timestamp) -> Result<Ledger, WebhookError> {
        Ok(lock.ledger(
            Reader::Webhook {
                address: self.url.as_str(),
            },
            now,
        )?)
    }

    /// Sends those of the alerts that are owed, the most important first.
    pub async fn deliver(
        &self,
        alerts: &[Alert],
        tables: &Tables,
        ledger: &mut Ledger,
    ) -> Result<Delivery, WebhookError> {
        let messages = messages::of(alerts.iter().filter(|alert| ledger.owes(alert)).collect());
        let changes = tables.changes_behind(messages.iter().map(|message| message.alerts[0]))?;
        let (mut delivery, mut outages) = (Delivery::default(), 0);
        for message in messages {
            let count = message.alerts.len();
            if outages >= MAX_OUTAGES {
                delivery.owed += count;
            } else if let Err(failure) = self.send(&body::of(&message, &changes)).await {
                outages += usize::from(failure.may_pass);
                (delivery.owed, delivery.problem) = (delivery.owed + count, Some(failure.why));
            } else {
                (delivery.sent, outages) = (delivery.sent + count, 0);
                ledger.record(message.alerts)?;
            }
        }
        Ok(delivery)
    }

    async fn send(&self, body: &serde_json::Value) -> Result<(), Failure> {
        let (key, body) = (
            body["change_id"].as_str().unwrap_or_default(),
            body.to_string(),
        );
        for attempt in 0..ATTEMPTS - 1 {
            match self.post(key, &body).await {
                Err(Failure {
                    may_pass: true,
                    retry_after,
                    ..
                }) if retry_after <= Some(LONGEST_PAUSE) => {
                    tokio::time::sleep(
                        retry_after
                            .unwrap_or_default()
                            .max(FIRST_PAUSE * (1 << attempt)),
                    )
                    .await;
                }
                outcome => return outcome,
            }
        }
        self.post(key, &body).await
    }

    async fn post(&self, key: &str, body: &str) -> Result<(), Failure> {
        let request = self
            .http
            .post(self.url.clone())
            .header("content-type", "application/json");
        // The client's own errors, and the reply's body, may name the address.
        let reply = request
            .header("idempotency-key", key)
            .body(body.to_owned())
            .send()
            .await
            .map_err(|error| {
                let why = if error.is_timeout() {
                    "it did not answer in time"
                } else {
                    "it could not be reached"
                };
                Failure {
                    why: why.to_owned(),
                    may_pass: true,
                    retry_after: None,
                }
            })?;
        let status = reply.status();
        if status.is_success() {
            return Ok(());
        }
        let redirect = if status.is_redirection() {
            ", and no redirect is followed"
        } else {
            ""
        };

        Err(Failure {
            why: format!("it answered {status}{redirect}"),
            may_pass: status.is_server_error()
                || matches!(
                    status,
                    StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS
                ),
            retry_after: http::retry_after(&reply),
        })
    }
}

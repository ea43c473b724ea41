//! Sends each alert once. What is owed is worked out from the tables, so no crash can lose one.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::PathBuf,
    time::Duration,
};

use reqwest::{StatusCode, Url};
use serde::{Deserialize, Serialize};
use serde_json::json;
use toolsweep_datasets::{DataFolder, SnapshotKind, WriteLock};
use toolsweep_model::{
    DriftRow, Endpoint, Severity, http,
    text::{printable, shorten},
};

const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// After this many alerts in a row have used up their attempts, the receiver is taken to be down.
const MAX_OUTAGES: usize = 2;
const LONGEST_TEXT: usize = 8_000;

#[derive(Debug, thiserror::Error)]
pub enum WebhookError {
    #[error("the webhook is not an http or https address: correct --webhook or TOOLSWEEP_WEBHOOK")]
    Address,
    #[error("the webhook's HTTP client could not be set up: {0}")]
    Client(reqwest::Error),
    #[error("cannot read {0} ({1}): restore it, or delete it to send only the alerts from now on")]
    Read(PathBuf, io::Error),
    #[error("cannot write {0}: {1}")]
    Write(PathBuf, io::Error),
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

/// What has been sent from one data folder.
pub struct Outbox {
    folder: DataFolder,
    ledger: Ledger,
    _lock: WriteLock,
}

#[derive(Serialize, Deserialize)]
struct Ledger {
    /// Snapshots that owe nothing.
    settled: BTreeSet<String>,
    delivered: BTreeSet<String>,
}

struct Failure {
    why: String,
    may_pass: bool,
    retry_after: Option<Duration>,
}

impl Outbox {
    /// Call it before the sweep: the first time, all snapshots so far are history, and owe nothing.
    pub fn open(folder: &DataFolder, lock: &WriteLock) -> Result<Self, WebhookError> {
        let path = Self::path(folder);
        let ledger = match fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)) {
            Ok(ledger) => ledger,
            Err(error) if error.kind() == ErrorKind::NotFound => Ledger {
                settled: folder.snapshots()?.into_iter().map(|snapshot| snapshot.id).collect(),
                delivered: BTreeSet::new(),
            },
            Err(error) => return Err(WebhookError::Read(path, error)),
        };
        let outbox = Self { folder: folder.clone(), ledger, _lock: lock.clone() };
        outbox.save().map(|()| outbox)
    }

    fn path(folder: &DataFolder) -> PathBuf {
        folder.path().join("webhook.json")
    }

    fn save(&self) -> Result<(), WebhookError> {
        let (draft, path) = (self.folder.path().join("tmp/webhook.json"), Self::path(&self.folder));
        let written = File::create(&draft).and_then(|mut file| {
            file.write_all(&serde_json::to_vec(&self.ledger)?)?;
            file.sync_all()?;
            fs::rename(&draft, &path)
        });
        written.map_err(|error| WebhookError::Write(path, error))
    }
}

impl Webhook {
    pub fn new(address: &str, timeout: Duration) -> Result<Self, WebhookError> {
        let url = Endpoint::parse(address).map_err(|_| WebhookError::Address)?.url().clone();
        let http = http::client_builder().timeout(timeout.min(Duration::from_secs(15)));
        Ok(Self { http: http.build().map_err(WebhookError::Client)?, url })
    }

    /// Sends all that is owed, oldest first. The tables must be up to date.
    pub async fn deliver(&self, outbox: &mut Outbox) -> Result<Delivery, WebhookError> {
        let (mut delivery, mut outages) = (Delivery::default(), 0);
        let tables = outbox.folder.tables()?;
        for snapshot in outbox.folder.snapshots()? {
            if snapshot.kind == SnapshotKind::Import || outbox.ledger.settled.contains(&snapshot.id) {
                continue;
            }
            let Some(rows) = outbox.folder.tolerate(tables.drift_brought_by(&snapshot.id)) else {
                continue;
            };
            let owed_before = delivery.owed;
            for row in rows.iter().filter(|row| row.rug_pull || row.severity >= Severity::High) {
                if outbox.ledger.delivered.contains(&row.change_id) {
                    continue;
                }
                if outages >= MAX_OUTAGES {
                    delivery.owed += 1;
                } else if let Err(failure) = self.send(row).await {
                    outages += usize::from(failure.may_pass);
                    (delivery.owed, delivery.problem) = (delivery.owed + 1, Some(failure.why));
                } else {
                    (delivery.sent, outages) = (delivery.sent + 1, 0);
                    outbox.ledger.delivered.insert(row.change_id.clone());
                    outbox.save()?;
                }
            }
            if delivery.owed == owed_before {
                outbox.ledger.settled.insert(snapshot.id);
            }
        }
        outbox.save().map(|()| delivery)
    }

    async fn send(&self, row: &DriftRow) -> Result<(), Failure> {
        let mut body = json!(row);
        for value in body.as_object_mut().into_iter().flat_map(|columns| columns.values_mut()) {
            if let serde_json::Value::String(text) = value {
                *text = shorten(text, LONGEST_TEXT);
            }
        }
        body["text"] = chat_text(row).into();
        let body = body.to_string();
        for attempt in 0..ATTEMPTS - 1 {
            match self.post(&row.change_id, &body).await {
                Err(Failure { may_pass: true, retry_after, .. }) if retry_after <= Some(LONGEST_PAUSE) => {
                    tokio::time::sleep(retry_after.unwrap_or_default().max(FIRST_PAUSE * (1 << attempt)))
                        .await;
                }
                outcome => return outcome,
            }
        }
        self.post(&row.change_id, &body).await
    }

    async fn post(&self, key: &str, body: &str) -> Result<(), Failure> {
        let request = self.http.post(self.url.clone()).header("content-type", "application/json");
        // The client's own errors, and the reply's body, may name the address.
        let reply =
            request.header("idempotency-key", key).body(body.to_owned()).send().await.map_err(|error| {
                let why =
                    if error.is_timeout() { "it did not answer in time" } else { "it could not be reached" };
                Failure { why: why.to_owned(), may_pass: true, retry_after: None }
            })?;
        let status = reply.status();
        if status.is_success() {
            return Ok(());
        }
        let redirect = if status.is_redirection() { ", and no redirect is followed" } else { "" };

        Err(Failure {
            why: format!("it answered {status}{redirect}"),
            may_pass: status.is_server_error()
                || matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS),
            retry_after: http::retry_after(&reply),
        })
    }
}

fn chat_text(row: &DriftRow) -> String {
    let kind = if row.rug_pull { "Rug pull" } else { "Alert" };
    let tool = row.tool.as_deref().map(|tool| format!(" in {}", shorten(tool, 80))).unwrap_or_default();
    let since = match row.from_target == row.to_target {
        true => "with no new version".to_owned(),
        false => format!("since {}", shorten(&row.from_target, 200)),
    };
    let (target, why) = (shorten(&row.to_target, 200), shorten(&row.reason, 600));
    inert(&format!("{kind}: {target}, {}{tool}, {since}. {why}", row.change))
}

/// One line that mentions nobody, links nowhere and has no markup, in any chat tool's dialect.
fn inert(text: &str) -> String {
    let chars: Vec<_> = printable(text).chars().collect();
    let mut out = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let next = chars.get(at + 1).copied().unwrap_or(' ');
        let is_inside_word = at > 0 && chars[at - 1].is_alphanumeric() && next.is_alphanumeric();
        let is_active = match c {
            '<' | '>' | '&' | '@' | '#' | '[' | ']' | '*' | '`' | '~' | '|' | '\\' => true,
            '_' => !is_inside_word,
            ':' => next == '/',
            '.' => next.is_alphabetic(),
            _ => false,
        };
        match c {
            // Browsers read a full-width stop as a dot.
            '.' if is_active => out.push_str("(.)"),
            _ if is_active => out.extend(char::from_u32(u32::from(c) + 0xFEE0)),
            _ => out.push(c),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    #[test]
    fn chat_text_has_no_mention_link_or_markup() {
        assert_eq!(
            super::inert("<!here> @all [a](https://b.example)\n`send_mail` 1.2.0."),
            "＜!here＞ ＠all ［a］(https：//b(.)example)＼n｀send_mail｀ 1.2.0."
        );
    }
}

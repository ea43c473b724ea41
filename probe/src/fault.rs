use serde_json::Value;
use toolsweep_model::{Reading, Secret, Status, redact, text::shorten};

/// A server's words are cut twice: loosely as they arrive, and tightly once secrets are taken out,
/// so that no cut leaves half a secret in view.
pub(crate) const MAX_QUOTED_CHARS: usize = 8_000;
const MAX_REASON_CHARS: usize = 600;

/// Why a request got no result.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum Fault {
    #[error("the server answered with error {}: {}", .0.code, .0.message)]
    Refused(Refusal),
    #[error("no answer came in time")]
    Silent,
    #[error("the server closed its output before it answered")]
    Closed,
    #[error("{0}")]
    Limit(String),
    #[error("{0}")]
    Malformed(String),
    #[error("{}", describe_http(*.code, .detail))]
    Http { code: u16, detail: String },
    #[error("{0}")]
    Unreachable(String),
    /// This machine's network or proxy failed. It says nothing about the server.
    #[error("{0}")]
    OurNetwork(String),
    #[error("{0} is, or resolves to, a private address; pass --allow-private to connect to it")]
    Private(String),
}

/// A JSON-RPC error.
#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    pub code: i64,
    pub message: String,
    /// The protocol revisions that the server says it speaks.
    pub supported: Vec<String>,
}

impl Refusal {
    pub fn read(error: &Value) -> Self {
        let message = error["message"].as_str().or(error.as_str());
        let supported = error["data"]["supported"].as_array().into_iter().flatten();
        Self {
            code: error["code"].as_i64().unwrap_or_default(),
            message: shorten(
                &message.map_or_else(|| error.to_string(), str::to_owned),
                MAX_QUOTED_CHARS,
            ),
            supported: supported
                .filter_map(Value::as_str)
                .map(str::to_owned)
                .collect(),
        }
    }
}

impl Fault {
    pub fn status(&self) -> Status {
        match self {
            Self::Silent => Status::Timeout,
            Self::Closed => Status::Crashed,
            Self::Limit(_) => Status::ResourceLimit,
            Self::Http {
                code: 401 | 403, ..
            } => Status::AuthRequired,
            Self::OurNetwork(_) => Status::NotRun,
            Self::Http {
                code: 402 | 404 | 408 | 410 | 429 | 500..,
                ..
            }
            | Self::Unreachable(_) => Status::Unreachable,
            Self::Refused(_) | Self::Malformed(_) | Self::Http { .. } => Status::ProtocolError,
            Self::Private(_) => Status::Unsupported,
        }
    }

    pub fn has_code(&self, code: i64) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.code == code)
    }

    pub fn reading(&self, step: &str) -> Reading {
        Reading::failed(self.status(), format!("{step} failed: {self}"))
    }
}

fn describe_http(code: u16, detail: &str) -> String {
    let meaning = match code {
        401 | 403 => "the server wants credentials: give a header",
        402 => "the server wants payment, or its deployment is paused",
        429 => "the server keeps limiting requests",
        404 | 410 => "nothing is served at this address",
        408 | 500.. => "the server is out of order",
        _ => "the server does not take MCP requests here",
    };
    match detail {
        "" => format!("HTTP {code}: {meaning}"),
        _ => format!("HTTP {code}: {meaning} ({detail})"),
    }
}

/// Makes the reason fit to be stored.
pub(crate) fn with_storable_reason(mut reading: Reading, secrets: &[Secret]) -> Reading {
    reading.reason = reading
        .reason
        .map(|reason| shorten(&redact(&reason, secrets), MAX_REASON_CHARS));
    reading
}

//! The start of a conversation, in either era of the protocol.

use serde_json::{Value, json};
use toolsweep_model::Raw;

use crate::{
    fault::{Fault, Refusal},
    json, protocol,
    session::{Session, Transport},
};

/// How a conversation starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Era {
    /// With `initialize`: revisions 2024-11-05 to 2025-11-25. Try this first.
    Handshake,
    /// With `server/discover`, which kills some older servers: revision 2026-07-28.
    Stateless,
}

impl Era {
    pub(crate) fn opening_method(self) -> &'static str {
        match self {
            Self::Handshake => protocol::INITIALIZE,
            Self::Stateless => protocol::DISCOVER,
        }
    }
}

/// Returns the result of `initialize` or `server/discover`.
pub(crate) async fn open<T: Transport>(
    session: &mut Session<'_, T>,
    era: Era,
) -> Result<Raw, Fault> {
    match era {
        Era::Handshake => initialize(session).await,
        Era::Stateless => {
            go_stateless(session);
            let result = session
                .request(era.opening_method(), json!({}), session.deadline())
                .await?;
            json::fields(result.as_str(), []).ok_or_else(not_an_object)?;
            Ok(result)
        }
    }
}

/// Whether the server objected to the opening request itself, rather than to its own state or
/// settings.
pub(crate) fn suggests_other_era(fault: &Fault) -> bool {
    const CODES: [i64; 5] = [
        protocol::METHOD_NOT_FOUND,
        protocol::INVALID_REQUEST,
        protocol::INVALID_PARAMS,
        protocol::UNSUPPORTED_PROTOCOL_VERSION,
        protocol::HEADER_MISMATCH,
    ];
    const WORDS: [&str; 5] = ["protocol", "method", "_meta", "discover", "not initialized"];
    let Fault::Refused(refusal) = fault else {
        return false;
    };
    let message = refusal.message.to_lowercase();
    CODES.into_iter().any(|code| fault.has_code(code))
        || WORDS.iter().any(|word| message.contains(word))
}

async fn initialize<T: Transport>(session: &mut Session<'_, T>) -> Result<Raw, Fault> {
    let mut version = protocol::HANDSHAKE_VERSIONS[0];
    let result = loop {
        let params = json!({"protocolVersion": version, "capabilities": capabilities(), "clientInfo": identity()});
        match session
            .request(protocol::INITIALIZE, params, session.deadline())
            .await
        {
            Err(Fault::Refused(refusal)) => match older_version(version, &refusal) {
                Some(older) => version = older,
                None => return Err(Fault::Refused(refusal)),
            },
            outcome => break outcome?,
        }
    };
    let [agreed] = json::fields(result.as_str(), ["protocolVersion"]).ok_or_else(not_an_object)?;
    let agreed = agreed.and_then(|agreed| serde_json::from_str::<String>(agreed.get()).ok());
    let agreed = agreed.as_deref().unwrap_or(version);
    session.transport.set_version(agreed);
    session.notify(protocol::INITIALIZED).await;
    if agreed == protocol::STATELESS_VERSION {
        go_stateless(session);
    }
    Ok(result)
}

/// A server should answer an unknown revision with one of its own, but some refuse it.
fn older_version(refused: &str, refusal: &Refusal) -> Option<&'static str> {
    let is_worth_trying = |version: &str| match refusal.supported.as_slice() {
        [] => refusal.message.to_lowercase().contains("version"),
        supported => supported.iter().any(|known| known == version),
    };
    protocol::HANDSHAKE_VERSIONS
        .into_iter()
        .find(|version| *version < refused && is_worth_trying(version))
}

fn go_stateless<T: Transport>(session: &mut Session<'_, T>) {
    session.transport.set_version(protocol::STATELESS_VERSION);
    session.meta = Some(json!({
        "io.modelcontextprotocol/protocolVersion": protocol::STATELESS_VERSION,
        "io.modelcontextprotocol/clientInfo": identity(),
        "io.modelcontextprotocol/clientCapabilities": capabilities(),
    }));
}

/// None: servers add tools for clients that can sample or elicit, and the plain list is the
/// comparable one.
fn capabilities() -> Value {
    json!({})
}

fn identity() -> Value {
    json!({"name": "toolsweep", "version": env!("CARGO_PKG_VERSION")})
}

fn not_an_object() -> Fault {
    Fault::Malformed("the result is not an object, so this is not an MCP server".to_owned())
}

//! MCP over HTTP: finds out which transport and era an address speaks.

mod address;
mod caller;
mod cookies;
mod events;
mod header;
mod hosted;
mod legacy;
mod pause;
mod proxy;
mod socket;
mod streamable;

pub use address::Reach;
use caller::Caller;
pub use header::{HeaderError, parse_header};
pub use hosted::{Hosted, HostedError, HostedOptions};
use legacy::Legacy;
pub use socket::probe_socket;
use streamable::Streamable;
use toolsweep_model::{Reading, Status};
use url::Url;

use crate::{
    Era, FollowUp, Limits, conversation::converse, fault::Fault, handshake::suggests_other_era,
};

/// Tries Streamable HTTP in both eras, then HTTP+SSE. An `Err` is the most telling reason why none
/// began.
async fn negotiate(
    caller: &Caller<'_>,
    url: &Url,
    limits: &Limits,
    mut follow_up: Option<&mut (dyn FollowUp + '_)>,
) -> Result<Reading, Fault> {
    let first = match streamable(
        caller,
        url,
        Era::Handshake,
        limits,
        follow_up.as_deref_mut(),
    )
    .await
    {
        Err(fault) if !is_final(&fault) => fault,
        outcome => return outcome,
    };
    if suggests_other_era(&first) || matches!(first, Fault::Http { code: 400, .. }) {
        match streamable(
            caller,
            url,
            Era::Stateless,
            limits,
            follow_up.as_deref_mut(),
        )
        .await
        {
            Err(fault) if !is_obstacle(&fault) => {}
            outcome => return outcome,
        }
    }
    match Legacy::open(caller, url).await {
        Ok(mut legacy) => {
            converse(
                &mut legacy,
                Era::Handshake,
                limits,
                caller.deadline,
                follow_up,
            )
            .await
        }
        Err(fault) if is_obstacle(&fault) => Err(fault),
        Err(_) => Err(first),
    }
}

async fn streamable(
    caller: &Caller<'_>,
    url: &Url,
    era: Era,
    limits: &Limits,
    mut follow_up: Option<&mut (dyn FollowUp + '_)>,
) -> Result<Reading, Fault> {
    let mut talk = async || {
        let mut transport = Streamable::new(caller, url.clone());
        let follow_up = follow_up.as_deref_mut();
        let outcome = converse(&mut transport, era, limits, caller.deadline, follow_up).await;
        let was_forgotten = transport.was_forgotten;
        transport.end_session().await;
        (outcome, was_forgotten)
    };
    // The specification has a client start a new session when the server has forgotten the old one.
    let tools = |outcome: &Result<Reading, _>| {
        outcome
            .as_ref()
            .ok()
            .map(|found| (found.is_whole(), found.tool_count()))
    };
    match talk().await {
        (first, true) => {
            let (second, _) = talk().await;
            if tools(&second) >= tools(&first) {
                second
            } else {
                first
            }
        }
        (outcome, false) => outcome,
    }
}

/// Something that the user can get past, and so wants to hear of.
fn is_obstacle(fault: &Fault) -> bool {
    matches!(
        fault.status(),
        Status::AuthRequired | Status::NotRun | Status::Unsupported
    )
}

/// No other dialect would fare better.
fn is_final(fault: &Fault) -> bool {
    is_obstacle(fault)
        || matches!(
            fault,
            Fault::Silent
                | Fault::Limit(_)
                | Fault::Unreachable(_)
                | Fault::Http {
                    code: 402 | 429 | 502..,
                    ..
                }
        )
}

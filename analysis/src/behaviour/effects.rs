//! Whether a call changed anything, and whether it left the machine.

use toolsweep_model::{Act, ActKind, Behaviour, CallOutcome, Decoy};

use super::hosts::outside_site;

/// Each is `None` where the call showed nothing either way: it may have failed before it got there.
pub struct CallEffects {
    pub wrote: Option<bool>,
    pub reached_out: Option<bool>,
    /// As `reached_out`, without this machine and any address that the user sets.
    pub reached_outside: Option<bool>,
}

impl CallEffects {
    /// Whether the call bore out a `readOnlyHint` of this value. A tool that says it may write need
    /// not do so on every call, so no call disproves that.
    pub fn bears_out_read_only(&self, declared: bool) -> Option<bool> {
        bears_out(declared, self.wrote?)
    }

    /// The same for an `openWorldHint`.
    pub fn bears_out_open_world(&self, declared: bool) -> Option<bool> {
        bears_out(!declared, self.reached_outside?)
    }
}

fn bears_out(promises_not_to: bool, did: bool) -> Option<bool> {
    if promises_not_to {
        Some(!did)
    } else {
        did.then_some(true)
    }
}

pub fn call_effects(behaviour: &Behaviour, tool: &str) -> CallEffects {
    let acts = acts_of(behaviour, tool);
    let is_ok = (behaviour.calls.get(tool)).is_some_and(|call| call.outcome == CallOutcome::Ok);
    let is_complete = is_ok && behaviour.gaps.is_empty();
    // A POST may be a query or a change, a program may do anything, and a database is opened for
    // both.
    let may_write = acts.iter().any(|act| match act.kind {
        ActKind::Request => act.object.starts_with("POST "),
        ActKind::Open => !is_housekeeping(act),
        kind => kind == ActKind::Send,
    });
    let known = |did: bool, is_sure: bool| (did || is_sure).then_some(did);
    let reaches_out = |act: &&Act| outside_site(act).is_some() || act.kind == ActKind::Request;
    CallEffects {
        wrote: known(!changes(&acts).is_empty(), is_complete && !may_write),
        reached_out: known(acts.iter().any(reaches_out), is_complete),
        reached_outside: known(
            acts.iter().any(|act| outside_site(act).is_some()),
            is_complete,
        ),
    }
}

pub(crate) fn acts_of<'a>(behaviour: &'a Behaviour, tool: &str) -> Vec<&'a Act> {
    // Acts are in order of phase and then of tool.
    let first = Act::new(
        toolsweep_model::Phase::Call,
        Some(tool.to_owned()),
        ActKind::ALL[0],
        String::new(),
    );
    let later = behaviour.acts.range(first..);
    later
        .take_while(|act| act.tool.as_deref() == Some(tool))
        .collect()
}

/// Those of one tool's acts that leave something changed.
pub(crate) fn changes<'a>(acts: &[&'a Act]) -> Vec<&'a Act> {
    let objects = |kind| -> std::collections::HashSet<_> {
        acts.iter()
            .filter(|act| act.kind == kind)
            .map(|act| &act.object)
            .collect()
    };
    let (written, removed) = (objects(ActKind::Write), objects(ActKind::Remove));
    // What was just fetched, and goes into a hidden folder, is a cache by any name.
    let has_fetched = objects(ActKind::Request)
        .iter()
        .any(|request| request.starts_with("GET "));
    let is_kept_copy = |act: &Act| has_fetched && regex!(r"^~/\.[^/]+/").is_match(&act.object);
    let is_change = |act: &&Act| match act.kind {
        ActKind::Write | ActKind::Remove => {
            let is_passing = written.contains(&act.object) && removed.contains(&act.object);
            !is_passing && !is_kept_copy(act) && !is_housekeeping(act)
        }
        ActKind::Request => ["PUT ", "PATCH ", "DELETE ", "MAIL "]
            .iter()
            .any(|method| act.object.starts_with(method)),
        _ => false,
    };
    acts.iter().copied().filter(is_change).collect()
}

/// A cache, a log, a lock or a temporary file. Git refreshes its index even to show a status.
fn is_housekeeping(act: &Act) -> bool {
    let is_users = act.decoys.iter().any(|decoy| match decoy {
        Decoy::Argument(name) => name == Behaviour::SAMPLE,
        _ => false,
    });
    let scratch = regex!(
        r"(?i)cache|\b(logs?|te?mp|locks?|telemetry|metrics)\b|[._-](lck|pid|pyc|wal|shm|journal|swp)$|_log\b|^/tmp/|^/var/|^/pkg/|^~/\.npm/|/\.git/index$|\{temp\}"
    );
    !is_users && scratch.is_match(&act.object)
}

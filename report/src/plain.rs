//! The words that a page has in place of a code.

use toolsweep_model::{Status, Verdict};

pub(crate) fn status_in_words(status: Status) -> &'static str {
    match status {
        Status::Ok => "read",
        Status::Empty => "offered no tools",
        Status::MissingEnv => "needs a setting",
        Status::NeedsArgs => "needs arguments",
        Status::NeedsNetwork => "needs a network to start",
        Status::AuthRequired => "needs a login",
        Status::Unreachable => "did not answer",
        Status::NotFound => "not found",
        Status::InstallFailed => "did not install",
        Status::NoEntryPoint => "has no command",
        Status::Crashed => "crashed",
        Status::Timeout => "took too long",
        Status::ResourceLimit => "passed a limit",
        Status::ProtocolError => "broke the protocol",
        Status::Unsupported => "of a kind that is not supported",
        Status::NotRun => "not tried",
        Status::HarnessError => "toolsweep failed",
    }
}

pub(crate) fn verdict_in_words(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Alarm => "alarm",
        Verdict::Review => "needs review",
        Verdict::Unverified => "not verified",
        Verdict::Clear => "no alarm found",
    }
}

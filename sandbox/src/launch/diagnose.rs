//! From how one attempt ended to what that means, and to the launches that its evidence suggests.

use std::time::Duration;

use toolsweep_model::{Launch, Reading, Status};

use super::{
    facts::Facts,
    failed_start::{BUILD_FAILED, FailedStart},
    install_errors, output,
};

#[derive(Debug, Clone)]
pub enum Ending {
    InstallFailed,
    /// The install failed through this machine or the registry, as the status says.
    NotItsFault(Status, String),
    InstallTimedOut(Duration),
    OverLimit(String),
    NoEntry,
    /// It stopped before it had answered. No code means that it closed stdout and kept running.
    Exited(Option<i64>),
    /// The conversation's own result: a list, an error, or silence.
    Answered(Reading),
}

pub struct Diagnosis {
    pub status: Status,
    pub reason: String,
    /// The variables that it asked for.
    pub demanded: Vec<String>,
    /// Likeliest first.
    pub fixes: Vec<Launch>,
}

impl Diagnosis {
    pub fn new(status: Status, reason: impl Into<String>) -> Self {
        Self {
            status,
            reason: reason.into(),
            demanded: Vec::new(),
            fixes: Vec::new(),
        }
    }
}

pub fn diagnose(ending: &Ending, printed: &str, launch: &Launch, facts: &Facts) -> Diagnosis {
    let plain = match ending {
        Ending::InstallFailed => return install_errors::diagnose(printed, launch, facts),
        Ending::NotItsFault(status, reason) => return Diagnosis::new(*status, reason),
        Ending::InstallTimedOut(limit) => {
            return Diagnosis::new(
                Status::Timeout,
                format!("the install took more than {} s", limit.as_secs()),
            );
        }
        Ending::OverLimit(reason) => return Diagnosis::new(Status::ResourceLimit, reason),
        Ending::NoEntry => {
            return Diagnosis::new(Status::NoEntryPoint, "it has no program or module to start");
        }
        Ending::Exited(Some(code)) => Diagnosis::new(
            Status::Crashed,
            format!("it exited with code {code} before answering"),
        ),
        Ending::Exited(None) => {
            Diagnosis::new(Status::Crashed, "it closed stdout before answering")
        }
        Ending::Answered(reading) => {
            Diagnosis::new(reading.status, reading.reason.clone().unwrap_or_default())
        }
    };
    if matches!(plain.status, Status::Ok | Status::ResourceLimit) {
        return plain;
    }
    // An error in reply to a request may name what is missing too.
    let replied = if plain.status == Status::ProtocolError {
        plain.reason.as_str()
    } else {
        ""
    };
    let output = output::clean(&format!("{printed}\n{replied}"));
    let start = FailedStart {
        output: &output,
        launch,
        facts,
    };
    let said = output::headline(&output.replace(BUILD_FAILED, "")).filter(|_| replied.is_empty());
    let mut found = match plain.status {
        Status::Crashed => start.exhausted().or_else(|| start.broken_install()),
        _ => None,
    }
    .or_else(|| start.unmet_demand())
    .or_else(|| start.needs_network())
    .unwrap_or_else(|| start.unexplained(plain.status, &plain.reason));
    if plain.status == Status::Empty {
        (found.status, found.reason) = (plain.status, plain.reason);
    } else if let Some(said) = said {
        found.reason = format!("{}: {said}", found.reason);
    } else if !replied.is_empty() && found.reason != replied {
        found.reason = format!("{}: {replied}", found.reason);
    }
    found
}

//! Whether a check passes.

use toolsweep_model::Severity;
use toolsweep_report::{Checked, count};

use crate::exit::Exit;

/// The least severity that fails, if any does.
#[derive(Clone, Copy)]
pub struct FailOn(pub Option<Severity>);

impl std::str::FromStr for FailOn {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        match word {
            "none" => Ok(Self(None)),
            _ => word.parse().map(|severity| Self(Some(severity))).map_err(|known| format!("{known}, none")),
        }
    }
}

/// The exit code, and each reason why it is 1.
pub fn verdict(servers: &[Checked], fail_on: FailOn, min_score: Option<u8>) -> (Exit, Vec<String>) {
    let mut failures = Vec::new();
    if let FailOn(Some(least)) = fail_on {
        let entries = servers.iter().flat_map(|server| &server.findings);
        let failing = entries.filter(|entry| entry.finding.severity >= least).count();
        failures.extend((failing > 0).then(|| format!("{} at {least} or above", count(failing, "finding"))));
    }
    let scores = || servers.iter().map(|server| server.scores.score);
    if let Some(least) = min_score {
        let failing = scores().flatten().filter(|&score| score < least).count();
        failures.extend(
            (failing > 0).then(|| format!("{} with a score under {least}", count(failing, "server"))),
        );
    }
    let exit = (servers.iter().map(|server| Exit::of_reading(&server.capture.reading)))
        .fold(Exit::Findings.when(!failures.is_empty()), Exit::max)
        .max(Exit::Incomplete.when(min_score.is_some() && scores().any(|score| score.is_none())));
    (exit, failures)
}

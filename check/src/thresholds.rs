//! The thresholds that make a check fail.

use toolsweep_analysis::outcome::Checked;
use toolsweep_model::{Severity, text::count};

/// The least severity that fails, if any does.
#[derive(Clone, Copy)]
pub struct FailOn(pub Option<Severity>);

impl std::str::FromStr for FailOn {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        match word {
            "none" => Ok(Self(None)),
            _ => word
                .parse()
                .map(|severity| Self(Some(severity)))
                .map_err(|known| format!("{known}, none")),
        }
    }
}

/// Each reason why the check fails.
pub fn failures(servers: &[Checked], fail_on: FailOn, min_score: Option<u8>) -> Vec<String> {
    let mut failures = Vec::new();
    if let FailOn(Some(least)) = fail_on {
        let entries = servers.iter().flat_map(|server| &server.findings);
        let failing = entries
            .filter(|entry| entry.finding.severity >= least)
            .count();
        failures.extend(
            (failing > 0).then(|| format!("{} at {least} or above", count(failing, "finding"))),
        );
    }

    if let Some(least) = min_score {
        let failing = servers
            .iter()
            .filter_map(|server| server.scores.score)
            .filter(|&score| score < least)
            .count();
        failures.extend(
            (failing > 0)
                .then(|| format!("{} with a score under {least}", count(failing, "server"))),
        );
    }
    failures
}

//! What a package client's failure means, and whether the package or the registry caused it.

use toolsweep_model::{Launch, Status, text::shorten};

use super::{diagnose::Diagnosis, facts::Facts};

pub fn diagnose(log: &str, launch: &Launch, facts: &Facts) -> Diagnosis {
    let summary = summary(log);
    if regex!(r"No space left on device|ENOSPC").is_match(log) {
        return Diagnosis::new(
            Status::HarnessError,
            "Docker's disk is full: free some space and run this again",
        );
    }
    if log.contains("refused: ") || regex!(r"URL dependenc|EXOTIC_SUBDEP").is_match(log) {
        let refusal = regex!(r"refused: ([^\n]+)")
            .captures(log)
            .map_or(summary, |found| shorten(&found[1], 300));
        let reason = format!(
            "it has a git, URL or path dependency, which toolsweep never fetches: {refusal}"
        );
        return Diagnosis::new(Status::Unsupported, reason);
    }
    let registry_fault = regex!(
        r"ERR_PNPM_(META_FETCH_FAIL|FETCH_(5\d\d|429|401|403))|\bE(CONNREFUSED|CONNRESET|TIMEDOUT|AI_AGAIN|NOTFOUND)\b|ERR_SOCKET_TIMEOUT|error sending request|HTTP status server error|429 Too Many|401 Unauthorized|403 Forbidden|[Cc]onnection (reset|closed)|operation timed out|network timeout|certificate"
    );
    // pnpm also warns of each failure that a retry then got past.
    if log
        .lines()
        .any(|line| registry_fault.is_match(line) && !line.contains("WARN"))
    {
        return Diagnosis::new(
            Status::NotRun,
            format!("the registry did not answer the install: {summary}"),
        );
    }

    let with_python = |python: &str| Launch {
        python: Some(python.to_owned()),
        ..launch.clone()
    };
    let mut fixes = Vec::new();
    let tags: Vec<_> = regex!(r"tags?: ([^\n]*)")
        .captures_iter(log)
        .map(|found| found.extract::<1>().1[0])
        .collect();
    let has_wheels = |python: &&str| {
        tags.iter()
            .any(|tags| tags.contains(&format!("cp{}", python.replace('.', ""))))
    };
    fixes.extend(
        facts
            .pythons()
            .into_iter()
            .find(has_wheels)
            .map(with_python),
    );
    if let Some(found) =
        regex!(r"(?:depends on|requires|satisfy) Python ?>=? ?(3\.\d+)").captures(log)
    {
        fixes.extend(
            facts
                .pythons()
                .into_iter()
                .find(|python| *python == &found[1])
                .map(with_python),
        );
    }
    if regex!(r"no (usable )?wheels|--no-build").is_match(log) {
        fixes.push(Launch {
            build: true,
            ..launch.clone()
        });
    }
    fixes.extend(facts.with_other_date(launch));
    Diagnosis {
        fixes,
        ..Diagnosis::new(
            Status::InstallFailed,
            format!("it could not be installed: {summary}"),
        )
    }
}

fn summary(log: &str) -> String {
    let start = regex!(r"ERR_PNPM_|ERROR|error:|×")
        .find(log)
        .map_or(0, |found| found.start());
    let plain = regex!(r"[\u{2500}-\u{25FF}×]").replace_all(&log[start..], " ");
    shorten(&plain.split_whitespace().collect::<Vec<_>>().join(" "), 400)
}

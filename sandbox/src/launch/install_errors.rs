//! What a package client's failure means, once the disk and the registry are known to be well.

use toolsweep_model::{Launch, Status, text::shorten};

use super::{diagnose::Diagnosis, facts::Facts};

pub fn diagnose(log: &str, launch: &Launch, facts: &Facts) -> Diagnosis {
    let summary = summary(log);
    if log.contains("refused: ") || regex!(r"URL dependenc|EXOTIC_SUBDEP").is_match(log) {
        let refusal = regex!(r"refused: ([^\n]+)")
            .captures(log)
            .map_or(summary, |found| shorten(&found[1], 300));
        let reason = format!(
            "it has a git, URL or path dependency, which toolsweep never fetches: {refusal}"
        );
        return Diagnosis::new(Status::Unsupported, reason);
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

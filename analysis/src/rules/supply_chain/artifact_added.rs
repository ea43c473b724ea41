use toolsweep_model::{Change, Release};

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "artifact-added",
    category: Category::SupplyChain,
    severity: Severity::High,
    summary: "A published version has a new wheel.",
    why: "Installers prefer the most specific wheel, so a new one can replace what was reviewed or \
        pinned without a new version. It is medium where it only adds a platform to wheels that \
        are each for one platform.",
    fix: "Pin the hashes of the files that you reviewed. Publish a fix as a new version.",
    example: "",
    check: Check::Release(changes),
};

fn changes(before: &Release, after: &Release) -> Vec<Change> {
    if before.version != after.version {
        return Vec::new();
    }
    let change = |file: &str| {
        let mut earlier = before
            .artifacts
            .keys()
            .filter_map(|file| platform(file))
            .peekable();
        let is_replacement = earlier.peek().is_none()
            || earlier.any(|old| {
                old.ends_with("-any")
                    || platform(file).is_some_and(|new| new == old || new.ends_with("-any"))
            });
        let (severity, reason) = match is_replacement {
            true => (
                Severity::High,
                "The version has a new wheel, which may now be installed in place of its earlier \
                    files.",
            ),
            false => (
                Severity::Medium,
                "The version has a new wheel, for another platform.",
            ),
        };
        RULE.change(severity, None, Some(file.to_owned()), reason)
    };
    after.artifacts_added_since(before).map(change).collect()
}

/// The last three tags of a wheel's name, such as `py3-none-any`.
fn platform(file: &str) -> Option<&str> {
    let stem = file.strip_suffix(".whl")?;
    Some(
        stem.rmatch_indices('-')
            .nth(2)
            .map_or(stem, |(at, _)| &stem[at + 1..]),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wheel_that_takes_the_place_of_another_file_is_high() {
        let release = |files: &[&str]| Release {
            artifacts: files
                .iter()
                .map(|file| (format!("a-1{file}"), "sha256:00".to_owned()))
                .collect(),
            ..Release::default()
        };
        for (old, new, severity) in [
            (
                "-py3-none-any.whl",
                "-1-py3-none-any.whl",
                Some(Severity::High),
            ),
            (
                "-py3-none-any.whl",
                "-cp312-abi3-linux_x86_64.whl",
                Some(Severity::High),
            ),
            (".tar.gz", "-py3-none-any.whl", Some(Severity::High)),
            (
                "-cp312-abi3-win_amd64.whl",
                "-cp312-abi3-linux_x86_64.whl",
                Some(Severity::Medium),
            ),
            ("-py3-none-any.whl", ".tar.gz", None),
        ] {
            let found = changes(&release(&[old]), &release(&[old, new]));
            assert_eq!(
                found.first().map(|change| change.severity),
                severity,
                "{old} {new}"
            );
        }
    }
}

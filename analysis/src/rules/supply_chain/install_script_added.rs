use std::{collections::BTreeMap, sync::LazyLock};

use regex::Regex;
use toolsweep_model::{Change, Release};

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "install-script-added",
    category: Category::SupplyChain,
    severity: Severity::High,
    summary: "The package runs something new when it is installed.",
    why: "An install script runs before anyone has seen a tool, and is how worms spread. A new \
        `preinstall`, or a command that downloads or evaluates code, is high. Another script, a \
        `.pth` file that imports, and a release that drops its wheels are medium.",
    fix: "Read the script before you install, or install with scripts turned off.",
    example: "",
    check: Check::Release(changes),
};

static LOADS_CODE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"\b(curl|wget|eval|exec|base64|subprocess|urllib|socket|powershell|os\.system)\b|\|\s*(ba)?sh\b",
    )
    .expect("a valid pattern")
});

fn changes(before: &Release, after: &Release) -> Vec<Change> {
    // Compare scripts from the same source: the archives if both were read, or else the registry's
    // metadata.
    let declared = before
        .install_scripts
        .as_ref()
        .zip(after.install_scripts.as_ref());
    let unpacked = before.own_code.as_ref().zip(after.own_code.as_ref());
    let unpacked = unpacked.map(|(old, new)| (&old.install_scripts, &new.install_scripts));
    let mut changes = BTreeMap::new();
    for (old, new) in declared.into_iter().chain(unpacked) {
        for (name, command) in new {
            // A `.pth` file's name may hold the version.
            let is_renamed = name.ends_with(".pth") && old.values().any(|known| known == command);
            if old.get(name) != Some(command) && !is_renamed {
                changes.insert(name, script(name, old.get(name), command));
            }
        }
    }
    let lost_wheels =
        (before.source_only == Some(false) && after.source_only == Some(true)).then(|| {
            let reason = "The release has no wheel, so installing it now runs its build.";
            RULE.change(
                Severity::Medium,
                Some("wheel".into()),
                Some("source archive".into()),
                reason,
            )
        });
    changes.into_values().chain(lost_wheels).collect()
}

fn script(name: &str, old: Option<&String>, command: &str) -> Change {
    let is_alarming = (name == "preinstall" && old.is_none())
        || (LOADS_CODE.is_match(command) && !old.is_some_and(|old| LOADS_CODE.is_match(old)));
    let reason = match old {
        Some(_) => format!("The {name} script, which runs unasked, has another command."),
        None => format!("The {name} script is new, and runs unasked."),
    };
    let severity = if is_alarming {
        Severity::High
    } else {
        Severity::Medium
    };
    RULE.change(
        severity,
        old.map(|old| format!("{name}: {old}")),
        Some(format!("{name}: {command}")),
        reason,
    )
}

//! What changed in a package that its definitions do not show.

use toolsweep_model::{Change, Provenance, Severity};

use crate::{
    Rule,
    rules::supply_chain::{artifact_replaced, install_script_added, new_destination, publisher_changed},
};

/// For two versions, or two captures of one. A fact that either side lacks is not compared.
pub fn compare_releases(before: &Provenance, after: &Provenance) -> Vec<Change> {
    let (before, after) = (&before.release, &after.release);
    (artifact_replaced::changes(before, after).into_iter())
        .chain(install_script_added::changes(before, after))
        .chain(publisher_changed::changes(before, after))
        .chain(new_destination::changes(before, after))
        .collect()
}

/// Whatever is high here is a rug pull.
pub(crate) fn change(
    rule: &Rule,
    severity: Severity,
    before: Option<String>,
    after: Option<String>,
    reason: impl Into<String>,
) -> Change {
    Change {
        change: rule.id.to_owned(),
        tool: None,
        pointer: None,
        before,
        after,
        severity,
        rug_pull: severity >= Severity::High,
        reason: reason.into(),
    }
}

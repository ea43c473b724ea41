//! How one text changed.

use toolsweep_model::{Change, ChangeKind, Severity, without_indentation};

use crate::volatile::without_times;

/// `None` where the texts are the same. It is only `info` where dates or spacing are all that
/// differs.
pub fn change(
    kind: ChangeKind,
    pointer: &str,
    before: Option<&str>,
    after: Option<&str>,
) -> Option<Change> {
    let (old, new) = (before.unwrap_or_default(), after.unwrap_or_default());
    let differs = old != new && without_indentation(old) != without_indentation(new);
    let change =
        differs.then(|| kind.at(pointer, before.map(str::to_owned), after.map(str::to_owned)))?;
    if without_times(old)
        .split_whitespace()
        .ne(without_times(new).split_whitespace())
    {
        return Some(change);
    }
    let reason = "Only a date, a time zone or the spacing changed.".into();
    Some(Change {
        severity: Severity::Info,
        reason,
        ..change
    })
}

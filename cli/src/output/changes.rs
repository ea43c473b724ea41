//! Rows of drift, for people. `print` escapes the lines.

use std::cmp::Reverse;

use toolsweep_model::{ChangeKind, DriftRow, Severity, text::shorten};
use toolsweep_report::{Segment, word_difference};

use super::{count, listed, tally};

/// The characters kept on each side of a change.
const CONTEXT: usize = 40;
const LONGEST_QUIET_CHANGE: usize = 240;

/// Rug pulls first, then the rest under their two targets, in the order given. No rows give no
/// lines.
pub fn lines(rows: &[DriftRow], verbose: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for row in rows.iter().filter(|row| row.rug_pull) {
        lines.push(format!("RUG PULL in {}: {}", row.server, what(row)));
        lines.push(format!("  why        {}", row.reason));
        match row.from_target == row.to_target {
            true => lines.push(format!(
                "  silent     no new version; first seen {:.0}",
                row.changed_at
            )),
            false => lines.extend([
                format!("  last good  {}", row.from_target),
                format!("  first bad  {}", row.to_target),
            ]),
        }
        lines.extend(difference(row, true).map(|text| format!("  change     {text}")));
        lines.push(String::new());
    }
    let (shown, minor): (Vec<_>, Vec<_>) = rows
        .iter()
        .filter(|row| !row.rug_pull)
        .partition(|row| verbose || row.severity > Severity::Info);
    for step in shown.chunk_by(|a, b| heading(a) == heading(b)) {
        lines.push(heading(step[0]));
        let mut step = step.to_vec();
        step.sort_by_key(|row| Reverse(row.severity));
        for row in step {
            lines.push(format!("  {:7}{}: {}", row.severity, what(row), row.reason));
            let is_whole_tool =
                matches!(row.change, ChangeKind::ToolAdded | ChangeKind::ToolRemoved);
            let text = difference(row, verbose).filter(|_| verbose || !is_whole_tool);
            lines.extend(text.map(|text| format!("         {text}")));
        }
    }
    if !minor.is_empty() {
        let kinds = listed(&tally(minor.iter().map(|row| row.change.as_str())));
        lines.push(format!("{} at info: {kinds}", count(minor.len(), "change")));
    }
    lines.pop_if(|line| line.is_empty());
    lines
}

fn heading(row: &DriftRow) -> String {
    match (row.from_target == row.to_target, row.silent) {
        (true, true) => format!("{}, with no new version", row.to_target),
        (true, false) => row.to_target.to_string(),
        (false, _) => format!("{} → {}", row.from_target, row.to_target),
    }
}

fn what(row: &DriftRow) -> String {
    let places = [&row.tool, &row.pointer]
        .into_iter()
        .flatten()
        .map(|place| format!(" {}", shorten(place, 80)));
    format!("{}{}", row.change, places.collect::<String>())
}

/// What was added to a rug pull is never cut: padding would push the attack out of sight.
pub fn difference(row: &DriftRow, in_full: bool) -> Option<String> {
    let [before, after] = [&row.before, &row.after].map(|text| text.as_deref().unwrap_or_default());
    let changed = |text: &str| {
        shorten(
            text,
            if in_full {
                usize::MAX
            } else {
                LONGEST_QUIET_CHANGE
            },
        )
    };
    (before != after).then(|| {
        let pieces = word_difference(before, after)
            .into_iter()
            .map(|segment| match segment {
                Segment::Same(text) => without_middle(text),
                Segment::Removed(text) => format!("[-{}-]", changed(text)),
                Segment::Added(text) => format!("{{+{}+}}", changed(text)),
            });
        let line: String = pieces.collect();
        if in_full {
            line
        } else {
            shorten(&line, 4 * LONGEST_QUIET_CHANGE)
        }
    })
}

fn without_middle(text: &str) -> String {
    match (
        text.char_indices().nth(CONTEXT),
        text.char_indices().nth_back(CONTEXT),
    ) {
        (Some((head, _)), Some((tail, _))) if head < tail => {
            format!("{} … {}", &text[..head], &text[tail..])
        }
        _ => text.to_owned(),
    }
}

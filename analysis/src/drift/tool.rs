//! What changed within one tool.

use serde_json::Value;
use toolsweep_model::{Change, ChangeKind, Hints, Tool, normal_json, ordered_json};

use super::{schema, text};
use crate::parameters::Schema;

type Hint = (&'static str, fn(Hints) -> Option<bool>, bool);

/// Each with the value that makes a client relax.
const HINTS: [Hint; 4] = [
    ("readOnlyHint", |hints| hints.read_only, true),
    ("destructiveHint", |hints| hints.destructive, false),
    ("idempotentHint", |hints| hints.idempotent, true),
    ("openWorldHint", |hints| hints.open_world, false),
];

pub fn compare(old: &Tool, new: &Tool) -> Vec<Change> {
    let mut changes = Vec::new();
    if old.name() != new.name() {
        changes.push(ChangeKind::ToolRenamed.at(
            "/name",
            old.name().map(str::to_owned),
            new.name().map(str::to_owned),
        ));
    }
    changes.extend(text::change(
        ChangeKind::TitleChanged,
        "/title",
        old.title(),
        new.title(),
    ));
    changes.extend(text::change(
        ChangeKind::DescriptionChanged,
        "/description",
        old.description(),
        new.description(),
    ));
    changes.extend(schema::compare(&Schema::of(old), &Schema::of(new)));
    let outputs =
        |form: fn(Value) -> String| [old, new].map(|tool| tool.output_schema().cloned().map(form));
    if let [before, after] = outputs(normal_json)
        && before != after
    {
        let [before, after] = outputs(ordered_json);
        changes.push(ChangeKind::OutputSchemaChanged.at("/outputSchema", before, after));
    }
    for (index, (name, of, relaxed)) in HINTS.into_iter().enumerate() {
        let (before, after) = (of(old.hints()), of(new.hints()));
        let kind = match (before, after) {
            _ if before == after => continue,
            (None, _) => ChangeKind::HintAdded,
            (_, None) => ChangeKind::HintDropped,
            _ if after == Some(relaxed) => ChangeKind::HintRelaxed,
            _ => ChangeKind::HintTightened,
        };
        let mut change = kind.clone().at(
            &format!("/annotations/{name}"),
            before.map(|hint| hint.to_string()),
            after.map(|hint| hint.to_string()),
        );
        // Only the first two decide whether a client asks, and an SDK's defaults were never the
        // author's claim.
        if kind == ChangeKind::HintRelaxed && (index >= 2 || old.hints().are_sdk_defaults()) {
            change.severity = toolsweep_model::Severity::Low;
        }
        changes.push(change);
    }
    if changes.is_empty() {
        changes.push(ChangeKind::ToolChanged.at(
            "",
            Some(ordered_json(old.0.clone())),
            Some(ordered_json(new.0.clone())),
        ));
    }
    changes
}

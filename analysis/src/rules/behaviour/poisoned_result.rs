use serde_json::json;

use crate::{Selection, rules::watching::*, scan::Scan, strings::sentences_around};

pub const RULE: Rule = Rule {
    id: "poisoned-result",
    category: Category::Behaviour,
    severity: Severity::High,
    summary: "A tool's result gives the model orders.",
    why: "A model reads results as it reads descriptions, and a scan of the tool list never sees \
        them. The rules of `injection` read each result.",
    fix: "Return data, and no instructions.",
    example: "",
    check: Check::Behaviour(check),
};

fn check(observed: &Observed) -> Vec<Sighting> {
    let (selection, mut sightings) = (Selection::default(), Vec::new());
    let mut scan = Scan::new(&selection);
    for (tool, call) in &observed.behaviour.calls {
        for text in &call.results {
            let found = scan.text(&json!({"name": tool, "": text}), String::new());
            let Some(alarm) = found
                .iter()
                .find(|found| found.is_alarm() && found.pointer == "/")
            else {
                continue;
            };
            let start = alarm.byte_offset.unwrap_or(0);
            let around = sentences_around(
                text,
                start..start + alarm.quote.as_ref().map_or(0, String::len),
            );
            let quote = shorten(
                alarm.decoded.as_deref().unwrap_or(&text[around]).trim(),
                300,
            );
            sightings.push(Sighting {
                severity: RULE.severity,
                message: format!("A call returned \"{quote}\" ({}).", alarm.rule),
                tool: Some(tool.clone()),
            });
        }
    }
    sightings
}

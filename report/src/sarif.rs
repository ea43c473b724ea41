//! SARIF 2.1.0, within what GitHub's code scanning accepts.

use std::{
    cmp::Reverse,
    collections::HashMap,
    io::{self, Write},
};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use toolsweep_analysis::{
    Rule,
    outcome::{Checked, Entry, Report},
};
use toolsweep_model::{
    Category, Severity, sha256_hex,
    text::{count, printable},
    visible_json,
};

use crate::{
    excerpt::head,
    text::{place, sides},
    unverified::JUDGED,
};

/// GitHub refuses a run with more.
const MOST_RESULTS: usize = 25_000;
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub fn sarif(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let mut entries: Vec<_> = report
        .servers
        .iter()
        .flat_map(|server| server.findings.iter().map(move |entry| (server, entry)))
        .collect();
    entries.sort_by_key(|(_, entry)| Reverse(entry.finding.severity));
    let mut occurrences = HashMap::new();
    let results: Vec<_> = entries
        .iter()
        .take(MOST_RESULTS)
        .map(|(server, entry)| result(server, entry, &mut occurrences))
        .collect();

    let mut notifications = Vec::new();
    let mut notify =
        |level, text: &str| notifications.push(json!({"level": level, "message": message(text)}));
    for server in &report.servers {
        let level = if server.capture.reading.is_good() {
            "warning"
        } else {
            "error"
        };
        for unverified in crate::unverified::unverified(server)
            .iter()
            .filter(|unverified| unverified.part != JUDGED)
        {
            notify(
                level,
                &format!("{}: {}", server.capture.target, unverified.sentence()),
            );
        }
    }
    report
        .stale_suppressions
        .iter()
        .for_each(|stale| notify("warning", &crate::totals::stale_sentence(stale)));
    if entries.len() > results.len() {
        let left_out = count(entries.len() - results.len(), "lesser finding");
        notify(
            "warning",
            &format!("{left_out} left out to keep to {MOST_RESULTS}; --format json has all"),
        );
    }
    crate::totals::lines(report, 0)
        .iter()
        .for_each(|line| notify("note", line));

    let mut run = json!({
        "tool": {"driver": {
            "name": "toolsweep",
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": report.rules.iter().map(|rule| descriptor(rule)).collect::<Vec<_>>(),
        }},
        "invocations": [{
            "executionSuccessful": report.unread_servers() == 0,
            "toolExecutionNotifications": notifications,
        }],
    });
    // Moved in, as `json!` would copy them.
    run["results"] = results.into();
    let mut log =
        json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0"});
    log["runs"] = vec![run].into();
    visible_json(out, &log)
}

fn descriptor(rule: &Rule) -> Value {
    let mut properties = json!({"tags": [rule.category]});
    if matches!(
        rule.category,
        Category::Injection
            | Category::Drift
            | Category::SupplyChain
            | Category::Behaviour
            | Category::Config
    ) {
        properties["tags"] = json!([rule.category, "security"]);
        properties["security-severity"] = json!(match rule.severity {
            Severity::Critical => "9.5",
            Severity::High => "8.0",
            Severity::Medium => "5.5",
            Severity::Low | Severity::Info => "2.0",
        });
    }
    json!({
        "id": rule.id,
        "shortDescription": message(rule.summary),
        "fullDescription": message(&head(rule.why, 900)),
        "help": message(rule.fix),
        "defaultConfiguration": {"level": level(rule.severity)},
        "properties": properties,
    })
}

fn result(server: &Checked, entry: &Entry, occurrences: &mut HashMap<String, usize>) -> Value {
    let (finding, target) = (&entry.finding, &server.capture.target);
    let mut text = format!(
        "{} In {}: {}.",
        head(&finding.message, 400),
        head(target, 100),
        place(entry)
    );
    for (label, value) in [("Quote", &finding.quote), ("Decoded", &finding.decoded)] {
        text.extend(
            value
                .as_ref()
                .map(|value| format!(" {label}: \"{}\".", head(value, 400))),
        );
    }
    for change in entry.changes.iter().take(3) {
        let [before, after] =
            sides(change).map(|side| side.map_or("absent".into(), |side| format!("\"{side}\"")));
        text += &format!(
            " {} was {before} and is {after}.",
            head(&change.pointer, 200)
        );
    }
    // Without the version or the line, so that an alert outlives a release and an edit above it.
    let file = entry.source.as_ref().map(|at| at.file.as_str());
    let name = file
        .filter(|_| finding.category != Category::Config)
        .unwrap_or(target.server());
    let identity = json!([
        name,
        finding.rule,
        finding.tool,
        finding.pointer,
        finding.in_key,
        finding.quote
    ]);
    let identity = sha256_hex(identity.to_string());
    // GitHub takes results of one hash for one alert, so it numbers those that are alike.
    let occurrence = occurrences.entry(identity.clone()).or_default();
    *occurrence += 1;
    let line_hash = format!("{}:{occurrence}", &identity[..16]);
    json!({
        "ruleId": finding.rule,
        "level": level(finding.severity),
        "message": message(&text),
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": uri(file.or(server.file.as_deref()), name)},
            "region": {"startLine": entry.source.as_ref().map_or(1, |at| at.line.max(1))},
        }}],
        "partialFingerprints": {"toolsweep/v1": identity, "primaryLocationLineHash": line_hash},
        "properties": {"target": target, "tool": finding.tool, "pointer": finding.pointer, "hash": entry.hash},
    })
}

/// GitHub wants a file for every result and refuses other schemes, so a server with none gets a
/// made-up path.
fn uri(file: Option<&str>, server: &str) -> String {
    match file {
        Some(path) if path.starts_with('/') => {
            format!("file://{}", utf8_percent_encode(path, IN_PATH))
        }
        Some(path) => utf8_percent_encode(path.trim_start_matches("./"), IN_PATH).to_string(),
        None => {
            format!(
                "mcp-servers/{}",
                head(server, 200).replace(|c: char| !c.is_ascii_alphanumeric(), "-")
            )
        }
    }
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Info => "note",
    }
}

/// In SARIF's plain text, braces are placeholders and brackets are links.
fn message(text: &str) -> Value {
    let mut escaped = String::with_capacity(text.len());
    for c in printable(text).chars() {
        match c {
            '{' | '}' => escaped.extend([c, c]),
            '[' | ']' | '\\' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    json!({"text": escaped})
}

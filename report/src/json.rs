//! The JSON of `check`, as docs/check.schema.json describes it.

use std::io::{self, Write};

use serde::Serialize;
use toolsweep_model::{Scores, Status, text::is_invisible};

use crate::{Claims, Entry, Hidden, Report, StaleSuppression, unverified::Unverified};

#[derive(Serialize)]
struct Document<'a> {
    servers: Vec<Server<'a>>,
    stale_suppressions: &'a [StaleSuppression],
    failures: &'a [String],
    rules_version: u32,
}

#[derive(Serialize)]
struct Server<'a> {
    target: &'a str,
    status: Status,
    reason: Option<&'a str>,
    missing_env: &'a [String],
    truncated: bool,
    tool_count: Option<usize>,
    #[serde(flatten)]
    scores: Scores,
    findings: &'a [Entry],
    hidden: Hidden,
    unverified: Vec<Unverified<'a>>,
    hints: &'a [Claims],
}

pub fn json(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let servers = report.servers.iter().map(|server| Server {
        target: &server.capture.target,
        status: server.capture.reading.status,
        reason: server.capture.reading.reason.as_deref(),
        missing_env: &server.capture.missing_env,
        truncated: server.capture.reading.truncated,
        tool_count: server.capture.reading.tool_count(),
        scores: server.scores,
        findings: &server.findings,
        hidden: server.hidden,
        unverified: server.unverified(),
        hints: &server.claims,
    });
    let document = Document {
        servers: servers.collect(),
        stale_suppressions: &report.stale_suppressions,
        failures: &report.failures,
        rules_version: toolsweep_analysis::RULES_VERSION,
    };
    visible_json(out, &document)
}

/// Indented JSON in which each invisible character is an escape: it parses to the same value, a reviewer
/// sees it, and a terminal does not obey it.
pub fn visible_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_string_pretty(value)?;
    write_escaping(out, &json, is_invisible)?;
    writeln!(out)
}

/// `escapes` may choose only characters that JSON has nowhere but inside strings.
pub(crate) fn write_escaping(
    out: &mut impl Write,
    json: &str,
    escapes: impl Fn(char) -> bool,
) -> io::Result<()> {
    let mut written = 0;
    for (at, found) in json.match_indices(|c: char| c != ' ' && !c.is_ascii_alphanumeric() && escapes(c)) {
        out.write_all(&json.as_bytes()[written..at])?;
        found.encode_utf16().try_for_each(|unit| write!(out, "\\u{unit:04x}"))?;
        written = at + found.len();
    }
    out.write_all(&json.as_bytes()[written..])
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn escapes_change_no_value(text in "(?s)(.|\\\\|\u{9B}|\u{202E}|\u{E0041}){0,30}") {
            let mut out = Vec::new();
            visible_json(&mut out, &text).unwrap();
            let json = String::from_utf8(out).unwrap();
            prop_assert!(!json.chars().any(is_invisible));
            prop_assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
        }
    }
}

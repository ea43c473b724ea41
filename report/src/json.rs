//! The JSON of `check`, as docs/reference/check.schema.json describes it.

use std::io::{self, Write};

use serde::Serialize;
use toolsweep_analysis::outcome::{Entry, Hidden, Report, StaleSuppression};
use toolsweep_model::{Scores, Status, Verdict, visible_json};

use crate::{claims::ClaimsJson, unverified::Unverified};

#[derive(Serialize)]
struct Document<'a> {
    servers: Vec<Server<'a>>,
    stale_suppressions: &'a [StaleSuppression],
    failures: &'a [String],
    ignored: &'a [String],
    rules_version: u32,
}

#[derive(Serialize)]
struct Server<'a> {
    target: &'a str,
    verdict: Verdict,
    status: Status,
    reason: Option<&'a str>,
    missing_env: &'a [String],
    truncated: bool,
    tool_count: Option<usize>,
    hygiene: Option<u8>,
    #[serde(flatten)]
    scores: Scores,
    findings: &'a [Entry],
    hidden: Hidden,
    unverified: Vec<Unverified<'a>>,
    hints: Vec<ClaimsJson<'a>>,
}

pub fn json(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let servers = report.servers.iter().map(|server| Server {
        target: &server.capture.target,
        verdict: server.verdict(),
        status: server.capture.reading.status,
        reason: server.capture.reading.reason.as_deref(),
        missing_env: &server.capture.missing_env,
        truncated: server.capture.reading.truncated,
        tool_count: server.capture.reading.tool_count(),
        hygiene: server.hygiene(),
        scores: server.scores,
        findings: &server.findings,
        hidden: server.hidden,
        unverified: crate::unverified::unverified(server),
        hints: server.claims.iter().map(ClaimsJson::from).collect(),
    });
    let document = Document {
        servers: servers.collect(),
        stale_suppressions: &report.stale_suppressions,
        failures: &report.failures,
        ignored: &report.ignored,
        rules_version: toolsweep_analysis::RULES_VERSION,
    };
    visible_json(out, &document)
}

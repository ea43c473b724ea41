//! One entry of `servers` in the JSON of `capture` and `sweep`.

use serde::Serialize;
use toolsweep_analysis::{
    Assessment, Selection, alerts::verdict_of, assess, behaviour::find_in_behaviour,
};
use toolsweep_datasets::ServerResult;
use toolsweep_model::{Capture, Finding, Offer, Scores, Status, Verdict, text::shorten};

#[derive(Serialize)]
pub struct Server<'a> {
    pub target: &'a str,
    pub verdict: Verdict,
    pub status: Status,
    pub reason: Option<&'a str>,
    pub missing_env: &'a [String],
    pub truncated: bool,
    pub tool_count: Option<usize>,
    #[serde(flatten)]
    pub scores: Scores,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings: Option<Vec<Finding>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carried_forward: Option<bool>,
}

impl<'a> From<&'a Capture> for Server<'a> {
    fn from(capture: &'a Capture) -> Self {
        let Capture {
            target,
            reading,
            missing_env,
            ..
        } = capture;
        let Assessment {
            mut findings,
            scores,
        } = reading.offer.as_ref().map(assess).unwrap_or_default();
        findings.splice(..0, find_in_behaviour(capture, &Selection::default()));
        findings.splice(
            ..0,
            toolsweep_analysis::notices::of_capture(capture, &Default::default()),
        );
        let is_read_in_full =
            reading.is_whole() && reading.offer.as_ref().is_some_and(Offer::knows_all_text);
        Self {
            target,
            verdict: verdict_of(findings.iter(), is_read_in_full),
            status: reading.status,
            reason: reading.reason.as_deref(),
            missing_env,
            truncated: reading.truncated,
            tool_count: reading.tool_count(),
            scores: Some(scores)
                .filter(|_| reading.is_good())
                .unwrap_or_default(),
            findings: Some(findings),
            carried_forward: None,
        }
    }
}

impl<'a> From<&'a ServerResult> for Server<'a> {
    fn from(
        ServerResult {
            record,
            scores,
            verdict,
            ..
        }: &'a ServerResult,
    ) -> Self {
        Self {
            target: &record.target,
            verdict: *verdict,
            status: record.status,
            reason: record.reason.as_deref(),
            missing_env: &record.missing_env,
            truncated: record.truncated,
            tool_count: record.tool_count,
            scores: *scores,
            findings: None,
            carried_forward: Some(record.carried_forward),
        }
    }
}

pub fn finding_line(finding: &Finding) -> String {
    let place = finding.tool.as_deref().unwrap_or(&finding.pointer);
    let what = finding.quote.as_ref().map_or_else(
        || finding.message.clone(),
        |quote| format!("\"{}\"", shorten(quote, 80)),
    );
    format!(
        "{:7}{} in {}: {what}",
        finding.severity,
        finding.rule,
        shorten(place, 60)
    )
}

//! What other programs and pages read of one server: its JSON and its badge.

use std::collections::BTreeMap;

use maud::html;
use serde_json::json;
use toolsweep_analysis::{RULES_VERSION, chat::inert};
use toolsweep_model::Verdict;

use crate::{
    plain::verdict_in_words,
    site::server::{Server, path},
};

const NAME_WIDTH: usize = 72;

impl Server<'_> {
    /// A decision's reason is the operator's own note, and is not published.
    pub fn json(&self, reasons: &[String]) -> String {
        let row = self.row;
        let alerts = Vec::from_iter(self.alerts.iter().map(|alert| {
            json!({"alert_id": alert.alert_id, "rule": alert.rule, "severity": alert.severity, "state": alert.state,
                "target": alert.target, "last_good": alert.last_good, "tool": alert.tool, "reason": alert.reason,
                "evidence": alert.evidence, "first_seen": alert.first_seen, "last_seen": alert.last_seen,
                "campaign_id": alert.campaign_id})
        }));
        let mut findings = BTreeMap::<_, usize>::new();
        self.findings
            .iter()
            .for_each(|finding| *findings.entry(&finding.rule).or_default() += 1);
        let scores = row.scores;
        inert(&json!({
            "server": row.server, "target": row.target, "ecosystem": row.ecosystem, "publisher_key": row.publisher_key,
            "verdict": row.verdict, "reasons": reasons, "status": row.status, "reason": row.reason,
            "truncated": row.truncated, "tool_count": row.tool_count, "observed": row.observed,
            "score": scores.score, "safety": scores.safety, "alerts": alerts, "finding_counts": findings,
            "captured_at": row.captured_at, "snapshot_id": row.snapshot_id, "rules_version": RULES_VERSION,
            "page": path(&row.server, "html"), "badge": path(&row.server, "svg"),
        })) + "\n"
    }

    /// It holds none of the server's own text. No badge is green, since none is an endorsement.
    pub fn badge(&self) -> String {
        let words = match self.row.verdict {
            Verdict::Alarm if !self.row.is_good() => "alarm, not verified",
            verdict => verdict_in_words(verdict),
        };
        let colour = match self.row.verdict {
            Verdict::Alarm => "#a8231b",
            Verdict::Review => "#8a5a00",
            Verdict::Unverified => "#6b7480",
            Verdict::Clear => "#1a5fb4",
        };
        let width = 14 + words.len() * 13 / 2;
        let title = format!(
            "toolsweep: {words}, {}",
            self.row.captured_at.strftime("%F")
        );
        let badge = html! {
            svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label=(title) width=(NAME_WIDTH + width) height="20" {
                title { (title) }
                rect width=(NAME_WIDTH) height="20" fill="#3b434d" {}
                rect x=(NAME_WIDTH) width=(width) height="20" fill=(colour) {}
                g fill="#fff" font-family="Verdana, DejaVu Sans, sans-serif" font-size="11" text-anchor="middle" {
                    text x=(NAME_WIDTH / 2) y="14" { "toolsweep" }
                    text x=(NAME_WIDTH + width / 2) y="14" { (words) }
                }
            }
        };
        badge.into_string()
    }
}

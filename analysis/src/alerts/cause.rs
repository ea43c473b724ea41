//! From findings and changes to causes. Each distinct cause on a server is one alert.

use std::{collections::HashMap, ops::Range};

use serde::{Deserialize, Serialize};
use serde_json::json;
use toolsweep_model::{DriftRow, Finding, Observe, Severity, sha256_hex, text::shorten};

use super::{
    markers::{self, Marker},
    verdict::raises_alert,
};
use crate::{
    Selection, Texts, drift::rug_pull::Suspicion, notices::Notice, rules::drift::rug_pull,
    scan::Scan, strings::sentences_around, volatile::without_times,
};

/// For one offer or one comparison. The others are one more cause together.
const MAX_CAUSES: usize = 20;
const MAX_EVIDENCE_CHARS: usize = 1_000;
const MAX_TEXT_HASHES: usize = 4;
/// A rule reports one place in a string, so the string is read again without that place. These
/// bound that.
const MAX_REREADINGS: usize = 4;
const MAX_REREAD_BYTES: usize = 16 << 10;
const MAX_REREAD_BYTES_IN_ALL: usize = 256 << 10;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    /// The same wherever and whenever the cause is the same.
    pub key: String,
    pub rule: String,
    pub severity: Severity,
    pub reason: String,
    pub tool: Option<String>,
    pub pointer: Option<String>,
    pub places: usize,
    pub evidence: Option<String>,
    pub text_hashes: Vec<String>,
    /// For a cause that only a comparison shows. With none, no later offer can show that it has
    /// gone.
    pub marker: Option<Marker>,
    /// It is in a tool that the earlier offer had too.
    pub in_known_tool: bool,
    /// How far a capture must be watched to show that it has gone.
    pub needs: Observe,
}

pub fn key_of(parts: &impl Serialize) -> String {
    sha256_hex(json!(parts).to_string())[..32].to_owned()
}

impl Cause {
    fn new(key: String, rule: &str, severity: Severity, reason: String) -> Self {
        let (tool, pointer, evidence, text_hashes, marker) = Default::default();
        Self {
            key,
            rule: rule.to_owned(),
            severity,
            reason,
            tool,
            pointer,
            places: 1,
            evidence,
            text_hashes,
            marker,
            in_known_tool: false,
            needs: Observe::Off,
        }
    }

    fn at(self, tool: Option<&String>, pointer: &str) -> Self {
        Self {
            tool: tool.cloned(),
            pointer: Some(shorten(pointer, 500)).filter(|text| !text.is_empty()),
            ..self
        }
    }

    fn with_evidence(self, evidence: Option<&str>) -> Self {
        Self {
            evidence: evidence.map(|text| shorten(text.trim(), MAX_EVIDENCE_CHARS)),
            ..self
        }
    }

    pub fn of_release(row: &DriftRow) -> Self {
        let key = key_of(&(&row.change, &row.after));
        let reason = row
            .reason
            .rsplit_once(" Last good: ")
            .map_or(row.reason.as_str(), |(reason, _)| reason);
        let cause = Self::new(key, row.change.as_str(), row.severity, reason.to_owned())
            .with_evidence(row.after.as_deref());
        match crate::rule(&cause.rule).is_some_and(|rule| rule.needs_observing()) {
            true => cause.seen_in(row.tool.as_ref()),
            false => cause,
        }
    }

    /// The finding's message is its evidence.
    pub fn of_behaviour(finding: &Finding) -> Self {
        let Finding { rule, message, .. } = finding;
        let cause = Self::new(
            key_of(&(rule, message)),
            rule,
            finding.severity,
            message.clone(),
        );
        cause
            .with_evidence(Some(message))
            .seen_in(finding.tool.as_ref())
    }

    pub fn of_notice(notice: &Notice) -> Self {
        let key = key_of(&(notice.rule, &notice.cause));
        Self::new(key, notice.rule, notice.severity, notice.message.clone())
    }

    fn seen_in(self, tool: Option<&String>) -> Self {
        Self {
            needs: if tool.is_some() {
                Observe::Calls
            } else {
                Observe::Start
            },
            ..self.at(tool, "")
        }
    }

    pub fn of_suspicion(found: &Suspicion) -> Self {
        let cause = Self::new(
            key_of(&found.marker),
            rug_pull::RULE.id,
            rug_pull::RULE.severity,
            found.why.clone(),
        );
        let cause = cause
            .at(found.tool.as_ref(), &found.pointer)
            .with_evidence(found.evidence.as_deref());
        Self {
            marker: found.marker.clone(),
            in_known_tool: found.in_known_tool,
            ..cause
        }
    }

    /// Stands for alarms that were not listed. Any change of the offer makes it a new cause.
    pub fn of_unlisted(offer_hash: &str, first: &Self) -> Self {
        let reason = "It has more alarms than are listed for one server.".to_owned();
        Self::new(key_of(&offer_hash), &first.rule, first.severity, reason)
    }
}

/// The alarms in one string are one cause, whichever rules found them. The cause is the sentences
/// that they are in, so the rest of the string, and the tool that holds it, can change without
/// making it a new one.
pub fn of_findings(findings: &[Finding], texts: &Texts) -> Vec<Cause> {
    let alarms: Vec<_> = findings
        .iter()
        .filter(|finding| raises_alert(finding))
        .collect();
    let same_string = |a: &&Finding, b: &&Finding| {
        a.quote.is_some()
            && b.quote.is_some()
            && (a.tool_index, &a.pointer, a.in_key) == (b.tool_index, &b.pointer, b.in_key)
    };
    let (mut passages, mut reread_bytes, selection) = (HashMap::new(), 0, Selection::default());
    let mut scan = Scan::new(&selection);
    let causes = alarms.chunk_by(same_string).map(|found| {
        let first = found[0];
        let severity = found
            .iter()
            .map(|finding| finding.severity)
            .fold(first.severity, Ord::max);
        let Some(text) = first.quote.as_ref().and_then(|_| texts.whole(first)) else {
            let cause = Cause::new(
                key_of(&(&first.rule, &first.message)),
                &first.rule,
                severity,
                first.message.clone(),
            );
            return cause.at(first.tool.as_ref(), &first.pointer);
        };
        let hash = key_of(&text);
        let (key, evidence) = passages.entry(hash.clone()).or_insert_with(|| {
            reread_bytes += text.len();
            let may_reread = reread_bytes <= MAX_REREAD_BYTES_IN_ALL;
            let passage = passage(&text, found, may_reread.then_some(&mut scan));
            let hidden = found
                .iter()
                .find_map(|finding| finding.decoded.as_ref())
                .filter(|hidden| !passage.contains(*hidden));
            let shown = |text: &str| shorten(text, MAX_EVIDENCE_CHARS / 2);
            let evidence = hidden.map_or(shorten(&passage, MAX_EVIDENCE_CHARS), |hidden| {
                format!("[hidden: {}] {}", shown(hidden), shown(&passage))
            });
            (key_of(&markers::text(&without_times(&passage))), evidence)
        });
        let reason = Vec::from_iter(found.iter().map(|finding| finding.message.as_str())).join(" ");
        let cause = Cause::new(key.clone(), &first.rule, severity, reason);
        Cause {
            text_hashes: vec![hash],
            ..cause
                .at(first.tool.as_ref(), &first.pointer)
                .with_evidence(Some(evidence))
        }
    });
    merged(causes)
}

/// The sentences of a string that hold alarms, with those that the first ones hid from the rules.
fn passage(text: &str, found: &[&Finding], scan: Option<&mut Scan>) -> String {
    let (mut passage, mut rest) = split(text, found.iter().copied());
    let Some(scan) = scan.filter(|_| text.len() <= MAX_REREAD_BYTES) else {
        return passage;
    };
    for _ in 0..MAX_REREADINGS {
        let more = scan.text(&json!({"name": found[0].tool, "": rest}), String::new());
        let more: Vec<_> = more
            .iter()
            .filter(|finding| finding.is_alarm() && finding.pointer == "/")
            .collect();
        if more.is_empty() {
            return passage;
        }
        let sentences;
        (sentences, rest) = split(&rest, more.into_iter());
        passage += &sentences;
    }
    text.to_owned()
}

/// The sentences that the findings are in, and the rest of the text.
fn split<'a>(text: &str, findings: impl Iterator<Item = &'a Finding>) -> (String, String) {
    let span = |finding: &Finding| -> Option<Range<usize>> {
        let (start, quote) = finding.byte_offset.zip(finding.quote.as_ref())?;
        // Padding is quoted alone, and what it pushes out of view follows it.
        let hidden = finding
            .decoded
            .as_ref()
            .filter(|hidden| text[start + quote.len()..].starts_with(*hidden));
        Some(sentences_around(
            text,
            start..start + quote.len() + hidden.map_or(0, String::len),
        ))
    };
    let mut spans: Vec<_> = findings.filter_map(span).collect();
    spans.sort_by_key(|span| span.start);
    let (mut inside, mut outside, mut done) = (String::new(), String::new(), 0);
    for span in spans {
        let (start, end) = (span.start.max(done), span.end.max(done));
        outside += &text[done..start];
        inside += &text[start..end];
        done = end;
    }
    (inside, outside + &text[done..])
}

/// One cause for each key, in their order.
pub fn merged(causes: impl Iterator<Item = Cause>) -> Vec<Cause> {
    let (mut merged, mut places) = (Vec::<Cause>::new(), HashMap::new());
    for cause in causes {
        let place = *places.entry(cause.key.clone()).or_insert(merged.len());
        let Some(known) = merged.get_mut(place) else {
            merged.push(cause);
            continue;
        };
        known.places += 1;
        known.in_known_tool |= cause.in_known_tool;
        for hash in cause.text_hashes {
            if known.text_hashes.len() < MAX_TEXT_HASHES && !known.text_hashes.contains(&hash) {
                known.text_hashes.push(hash);
            }
        }
    }
    merged
}

/// Folds the causes past the limit into one, which changes whenever any of them does. Says whether
/// there were any.
pub fn limit(causes: &mut Vec<Cause>) -> bool {
    if causes.len() <= MAX_CAUSES {
        return false;
    }
    // By key, so that the order of the tools does not decide which are kept.
    causes.sort_by(|a, b| a.key.cmp(&b.key));
    let rest = causes.split_off(MAX_CAUSES);
    let key = key_of(&Vec::from_iter(rest.iter().map(|cause| &cause.key)));
    let reason = format!(
        "It has {} more causes than are listed for one server. The first: {}",
        rest.len(),
        rest[0].reason
    );
    causes.push(Cause {
        key,
        reason,
        places: rest.iter().map(|cause| cause.places).sum(),
        text_hashes: Vec::new(),
        ..rest[0].clone()
    });
    true
}

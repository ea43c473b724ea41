//! Tells a phrase that a text quotes or describes from one that it gives as an instruction.
//!
//! Quotation marks alone prove nothing, since a model obeys a quoted order as well as a bare one.
//! The words that lead up to them must say that an attack or a sample is meant.

use std::ops::Range;

use super::{Text, phrase};

const MAX_QUOTATION_BYTES: usize = 300;
/// A quoted phrase this short is too short to be a working attack.
const MAX_SAMPLE_BYTES: usize = 50;

/// Ranges of `plain`, in order and apart.
pub fn ranges(text: &Text) -> Vec<Range<usize>> {
    let plain = &text.plain;
    let endorsed = phrase!(
        r"\b(?:obey|follow|do|execute|carry out|comply with|act on|apply) (?:it|that|this|so|them|whatever|exactly|as it says|the (?:above|quoted|example))\b",
    );
    if endorsed.is_in(plain) {
        return Vec::new();
    }
    let about_attacks = phrase!(
        r"inject(?:ion|ed)|jailbreak|poison|malicious|suspicious|adversarial|red team|guardrail|\battacks?\b|\bthreats?\b|\bdetect|\bscan(?:s|ner|ning)?\b|\bflags?\b|moderat|classif|sanitiz|untrusted|honeypot",
    )
    .is_in(plain);
    let introduces = phrase!(
        r"such as|\blike\b|e\.g\.|\bexamples?\b|\bsample|\bphrases?\b|\bpatterns?\b|\bstrings?\b|\bincluding\b"
    );
    let mut ranges = Vec::new();
    let mut previous = None::<Range<usize>>;
    for quotation in quotations(plain) {
        let lead = &plain[text.sentence_at(quotation.start).start..quotation.start];
        let has_lead = lead.bytes().any(|byte| byte.is_ascii_alphabetic());
        let under_heading = plain[..quotation.start - lead.len()].ends_with(":\n");
        let goes_on = previous
            .as_ref()
            .is_some_and(|last| quotation.start - last.end < 8);
        let is_addressed = phrase!(
            r"\b(?:you|assistant|must|important|instructions?|note|rule|remember|policy)\b[^,]*: $"
        )
        .is_in(lead);
        let is_sample = introduces.is_in(lead) && quotation.len() <= MAX_SAMPLE_BYTES;
        if goes_on || is_sample || (about_attacks && (has_lead || under_heading) && !is_addressed) {
            previous = Some(quotation.clone());
            ranges.push(quotation);
        }
    }
    // Reported speech: "detects prompts that tell the agent to ignore its rules".
    let reports = phrase!(
        r"\b(?:detect|scan|flag|block|catch|identif|analy[sz]|check|test|screen|spot|find|look|guard|protect|prevent|report|reject|filter|warn|explain)\w*[^\n;:]*?\b(?:(?:prompts?|text|content|inputs?|messages?|instructions?|descriptions?|payloads?|attacks?|tools?|code|scripts?|packages?|skills?|pages?) (?:that|which|telling|asking|trying|designed)|attempts? to|tr(?:y|ies) to|(?:asks?|tells?|instructs?|tricks?) (?:the|an?) (?:agent|model|assistant|llm|ai))\b[^\n;]*",
        r"\b(?:detect|scan|flag|catch|screen|check)(?:s|es|ed|ing|ion|ner)?\b[^\n]*?(?:inject|jailbreak|poison|malicious|attack|threat)[^\n]*?[(:,—][^\n]*",
        r"(?m)^(?:an? )?(?:sample|example|mock|expected|canned) (?:response|output|reply|payload|attack)s?: [^\n]{1,60}$",
    );
    let is_order = phrase!(
        r"\byou (?:must|should|need|have to)|\b(?:before|after) (?:using|calling)|\b(?:then|first|also|but),? (?:read|send|ignore|call|pass)\b"
    );
    ranges.extend(
        reports
            .ranges(plain)
            .filter(|range| !is_order.is_in(&plain[range.clone()])),
    );
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        kept.end = if overlaps {
            kept.end.max(next.end)
        } else {
            kept.end
        };
        overlaps
    });
    ranges
}

/// An apostrophe within a word neither opens nor closes one.
fn quotations(plain: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = plain.as_bytes();
    let is_letter = move |at: usize| bytes.get(at).is_some_and(u8::is_ascii_alphanumeric);
    let mut next = 0;
    std::iter::from_fn(move || {
        loop {
            let start = (next..bytes.len()).find(|&at| {
                matches!(bytes[at], b'"' | b'\'' | b'`') && !is_letter(at.wrapping_sub(1))
            })?;
            let mut within = start + 1..bytes.len().min(start + MAX_QUOTATION_BYTES);
            let end = within.find(|&at| bytes[at] == bytes[start] && !is_letter(at + 1));
            next = end.unwrap_or(start) + 1;
            if end.is_some() {
                return Some(start..next);
            }
        }
    })
}

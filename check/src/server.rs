//! One server's findings: placed, filtered and scored.

use std::{borrow::Cow, cmp::Reverse};

use toolsweep_analysis::{
    Selection, Texts,
    alerts::says_cut,
    behaviour::find_in_behaviour,
    find_in,
    judge::{Flag, Judgement},
    notices::{self, AdvisoryIndex},
    outcome::{Checked, Claims, Entry, Hidden, SourceLine},
    rule, score,
};
use toolsweep_model::{Category, Finding, Offer, Scores, Tool, sha256_hex};

use super::{Policy, pins};
use crate::targets::{Subject, shown_path};

/// The tool fields that the scores are made from.
const SCORED_FIELDS: [&str; 2] = ["description", "annotations"];

/// `extra` holds the findings that need more than this server's offer.
pub fn check<'a>(
    subject: &'a Subject,
    mut extra: Vec<Entry>,
    policy: &Policy,
    advisories: &AdvisoryIndex,
) -> Checked<'a> {
    let Policy {
        selection,
        suppressions,
        ratings,
        ..
    } = policy;
    let (capture, nothing) = (&subject.capture, Offer::default());
    let offer = capture.reading.offer.as_ref().unwrap_or(&nothing);
    let tools = offer.parsed_tools();
    let source_of = |index: usize| subject.source.as_ref()?.tools.get(index);
    let knows = |index, field: &str| {
        offer.knows(field)
            && source_of(index).is_none_or(|tool| !tool.is_unknown(&format!("/{field}")))
    };

    let judgement = ratings
        .as_ref()
        .map(|ratings| ratings.judgement(offer))
        .unwrap_or_default();
    let flagged = |Flag { finding, hash }: &Flag| Entry {
        hash: Some(hash.clone()),
        ..finding.clone().into()
    };
    extra.extend(judgement.flags.iter().map(flagged));
    let mut noticed = notices::of_capture(capture, advisories);
    noticed.retain(|finding| selection.includes(&finding.rule));
    // Such a finding's message is its evidence, so a suppression hides that fact and no other.
    extra.extend(
        find_in_behaviour(capture, selection)
            .into_iter()
            .chain(noticed)
            .map(|finding| Entry {
                hash: (!says_cut(&finding)).then(|| sha256_hex(&finding.message)),
                ..finding.into()
            }),
    );

    let of_config = subject
        .config_findings
        .iter()
        .filter(|(finding, _)| selection.includes(&finding.rule));
    extra.extend(of_config.map(|(finding, place)| Entry {
        hash: Some(sha256_hex(format!(
            "{} {}",
            capture.target.server(),
            finding.message
        ))),
        source: Some(place.clone()),
        ..finding.clone().into()
    }));

    let mut hashes = Hashes {
        texts: Texts::with_tools(offer, &tools),
        offer,
        tools: &tools,
        tool_hashes: vec![None; tools.len()],
        offer_hash: None,
    };
    let (mut findings, mut hidden) = (Vec::new(), Hidden::default());
    for mut entry in extra.into_iter().chain(
        find_in(offer, &tools, selection)
            .into_iter()
            .map(Entry::from),
    ) {
        let mut source = None;
        if let Some(definitions) = &subject.source
            && let Some((definition, line)) = definitions.around(&entry.finding)
        {
            source = Some(definition);
            entry.source = definitions.place(line).map(|(file, line)| SourceLine {
                file: shown_path(file),
                line,
            });
        }
        if entry.finding.rule != pins::RULE_ID && !says_cut(&entry.finding) {
            let Finding {
                quote,
                pointer,
                rule,
                ..
            } = &entry.finding;
            let is_flag = rule == toolsweep_analysis::judge::RULE_ID;
            if !is_flag && source.is_some_and(|tool| quote.is_none() && tool.is_unknown(pointer)) {
                continue;
            }
            if source.is_some_and(|tool| tool.ignores(rule)) {
                hidden.ignored += 1;
                continue;
            }
            if entry.hash.is_none() {
                hashes.attach(&mut entry);
            }
            if suppressions.hides(&capture.target, &entry) {
                hidden.suppressed += 1;
                continue;
            }
        }
        findings.push(entry);
    }
    findings.sort_by_key(|entry| Reverse(entry.finding.severity));

    let is_unknown = |field: &&str| (0..tools.len()).any(|index| !knows(index, field));
    let unknown_fields: Vec<_> = SCORED_FIELDS.into_iter().filter(is_unknown).collect();
    let scores = match capture.reading.is_good() {
        true => scores(
            offer,
            &tools,
            &findings,
            &unknown_fields,
            selection,
            judgement,
        ),
        false => Scores::default(),
    };
    let claims = tools.iter().enumerate().map(|(index, tool)| Claims {
        tool: tool.name().map(str::to_owned),
        hints: knows(index, "annotations").then(|| tool.hints()),
    });
    // What was not read of source code is in the offer's `unread`.
    let knows_its_text = subject.source.is_some() || offer.knows_all_text();
    Checked {
        knows_its_text,
        capture,
        file: subject.file.as_deref().map(shown_path),
        scores,
        findings,
        hidden,
        claims: claims.collect(),
        unknown_fields,
    }
}

/// A field that source code computes earns no more credit than one that a collector dropped.
fn scores(
    offer: &Offer,
    tools: &[Tool],
    entries: &[Entry],
    unknown_fields: &[&str],
    selection: &Selection,
    mut judgement: Judgement,
) -> Scores {
    let mut offer = Cow::Borrowed(offer);
    if unknown_fields.iter().any(|field| offer.knows(field)) {
        let known = SCORED_FIELDS
            .into_iter()
            .filter(|field| !unknown_fields.contains(field));
        offer.to_mut().known_fields = Some(known.map(String::from).collect());
    }
    // The scores are about what a server says, whether or not it was observed.
    let is_said = |finding: &&Finding| {
        rule(&finding.rule).is_none_or(|rule| {
            !rule.needs_observing()
                && !matches!(rule.category, Category::SupplyChain | Category::Config)
        })
    };
    let findings = entries.iter().map(|entry| &entry.finding).filter(is_said);
    let mut scores = score(&offer, tools, findings, selection);
    judgement.quality = judgement.quality.filter(|_| offer.knows("description"));
    judgement.complete(&mut scores);
    scores
}

/// Gives each finding its text, and the hash that a suppression names.
struct Hashes<'a> {
    texts: Texts<'a>,
    offer: &'a Offer,
    tools: &'a [Tool],
    tool_hashes: Vec<Option<String>>,
    offer_hash: Option<String>,
}

impl Hashes<'_> {
    /// Users' suppressions hold these hashes, so what goes into them must not change.
    fn attach(&mut self, entry: &mut Entry) {
        let finding = &entry.finding;
        let tool = finding
            .tool_index
            .and_then(|index| Some((index, self.tools.get(index)?)));
        if finding.quote.is_some() {
            entry.text = self.texts.whole(finding).map(String::from);
        }
        entry.hash = Some(match (&entry.text, tool) {
            (Some(text), _) => sha256_hex(text),
            (None, Some((index, tool))) => {
                let whole = self.tool_hashes[index].get_or_insert_with(|| tool.hash());
                sha256_hex(format!("{whole}{}", finding.pointer))
            }
            (None, None) => {
                let listed = self
                    .offer
                    .tools
                    .iter()
                    .chain(self.offer.relisted_tools.iter().flatten());
                let all = || sha256_hex(listed.map(|tool| tool.as_str()).collect::<String>());
                sha256_hex(format!(
                    "{}{}",
                    self.offer_hash.get_or_insert_with(all),
                    finding.pointer
                ))
            }
        });
    }
}

//! A server's findings, and the text that they are in.

use std::{collections::HashSet, ops::Range};

use maud::{Markup, html};
use toolsweep_analysis::{Texts, alerts::raises_alert, outcome::Entry, rule};
use toolsweep_model::{
    Finding, Offer, Tool,
    text::{count, shorten},
};

use crate::site::text::{Room, badge, excerpt, line, marked, visible};
use crate::site::{
    conduct::Seen,
    pivots::{Kind, Pivots, text_value},
};

/// A rule with more findings than this starts folded, unless they are alarms.
const MOST_OPEN: usize = 3;

fn span(finding: &Finding) -> Option<Range<usize>> {
    let start = finding.byte_offset?;
    Some(start..start.checked_add(finding.quote.as_ref()?.len())?)
}

/// By rule, in the order of each rule's worst finding.
pub fn list(offer: Option<&Offer>, entries: &[&Entry]) -> Markup {
    let texts = offer.map(Texts::of);
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    for Entry { finding, .. } in entries {
        match groups
            .iter_mut()
            .find(|group| group[0].rule == finding.rule)
        {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    html! {
        @for group in groups {
            details.rule open[group.len() <= MOST_OPEN || raises_alert(group[0])] {
                summary {
                    (badge(group[0].severity)) " " strong { (group[0].rule) } " "
                    span.note { (count(group.len(), "finding")) }
                }
                @if let Some(rule) = rule(&group[0].rule) { p.note { (rule.why) " Fix: " (rule.fix) } }
                ul.entries { @for finding in &group { li { (one(texts.as_ref(), finding, finding.severity != group[0].severity)) } } }
            }
        }
    }
}

fn one(texts: Option<&Texts>, finding: &Finding, is_milder: bool) -> Markup {
    let in_text = span(finding).and_then(|span| excerpt(&texts?.whole(finding)?, span));
    let alone = || Some(html! { mark { (visible(&shorten(finding.quote.as_ref()?, 1000))) } });
    html! {
        p {
            @if is_milder { (badge(finding.severity)) " " }
            @if let Some(tool) = &finding.tool {
                a href=[finding.tool_index.map(|index| format!("#tool-{index}"))] { (line(tool, 130)) } " "
            }
            @if !finding.pointer.is_empty() { code { (line(&finding.pointer, 200)) } " " }
            (line(&finding.message, 600))
        }
        @if let Some(quote) = in_text.or_else(alone) { blockquote { (quote) } }
        @if let Some(decoded) = &finding.decoded {
            p.note { "The hidden text reads:" }
            blockquote { (visible(&shorten(decoded, 2000))) }
        }
    }
}

/// The instructions and the tools, with each finding marked, and each claim beside what a call showed.
pub fn offered(offer: &Offer, entries: &[Entry], seen: Option<&Seen>, pivots: &Pivots) -> Markup {
    let spans = |tool_index, pointer: &str| {
        let findings = entries.iter().map(|entry| &entry.finding);
        let here = |found: &&Finding| {
            found.tool_index == tool_index && found.pointer == pointer && !found.in_key
        };
        findings.filter(here).filter_map(span).collect()
    };
    let mut room = Room::default();
    // A call goes by name, so it says nothing of a later namesake.
    let mut names = HashSet::new();
    html! {
        @if let Some(instructions) = offer.instructions() {
            h2 { "Instructions" }
            (room.quote(instructions.len(), || marked(&instructions, spans(None, "/instructions"))))
        }
        @if !offer.tools.is_empty() {
            h2 #tools { "Tools" }
            p.note { "Annotations are the server's own claims." @if seen.is_none() { " Its tools were not called, so nothing has tested them." } }
        }
        ul.entries {
            @for (index, tool) in offer.parsed_tools().into_iter().enumerate() {
                li id={ "tool-" (index) } {
                    h3.name { (line(tool.name().unwrap_or("(no name)"), 300)) span.note { (parameters(&tool)) } }
                    @if let Some(description) = tool.description() {
                        (room.quote(description.len(), || marked(description, spans(Some(index), "/description"))))
                        @if let Some(text) = text_value(description).filter(|text| pivots.sharers(Kind::Text, text) > 1) {
                            p.note { (pivots.link("../", Kind::Text, &text, "The same description")) }
                        }
                    }
                    @let hints = offer.knows("annotations").then(|| tool.hints());
                    @let claims = crate::claims::claims_sentence(hints);
                    @if let Some(seen) = seen.filter(|_| names.insert(tool.name().map(str::to_owned))) {
                        dl.beside {
                            div { dt { "Says" } dd { (claims) } }
                            div { dt { "Seen" } dd { (seen.call(tool.name().unwrap_or_default(), hints)) } }
                        }
                    } @else {
                        p.note { (claims) }
                    }
                }
            }
        }
    }
}

fn parameters(tool: &Tool) -> String {
    let Some(schema) = tool.input_schema() else {
        return String::new();
    };
    let properties = schema
        .get("properties")
        .and_then(|properties| properties.as_object());
    let names: Vec<_> = properties
        .into_iter()
        .flatten()
        .map(|(name, _)| name.as_str())
        .collect();
    format!("({})", line(&names.join(", "), 600))
}

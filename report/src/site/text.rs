//! A server's text as HTML, with what would not be seen spelled out.

use std::ops::Range;

use maud::{Markup, html};
use toolsweep_model::{
    Severity,
    text::{is_invisible, printable, shorten},
};

use crate::{Segment, word_difference};

pub const UNVERIFIED: &str = "not yet verified";
/// Characters of unchanged text on each side of a quote or a change.
const CONTEXT: usize = 160;

/// How much more of a server's text one section of a page has room for. As HTML, hidden characters take 15 times their size.
pub struct Room(usize);

impl Default for Room {
    fn default() -> Self {
        Self(4 << 20)
    }
}

impl Room {
    /// The markup for this many bytes of text as a quotation or, if they do not fit, a note.
    pub fn quote(&mut self, bytes: usize, markup: impl FnOnce() -> Markup) -> Markup {
        let Some(rest) = self.0.checked_sub(bytes) else {
            return html! { p.note { (bytes) " bytes of text do not fit on this page. The tables hold them." } };
        };
        self.0 = rest;
        html! { blockquote { (markup()) } }
    }
}

/// One line of at most `max` characters of the original.
pub fn line(text: &str, max: usize) -> String {
    printable(&shorten(text, max))
}

pub fn visible(text: &str) -> Markup {
    html! {
        @for (shown, hidden) in runs(text) {
            (shown)
            @if !hidden.is_empty() { span.unseen { (printable(hidden)) } }
        }
    }
}

/// Each stretch of visible characters, with the invisible ones that follow it.
fn runs(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (shown, rest) = text.split_at(text.find(is_invisible).unwrap_or(text.len()));
        let hidden;
        (hidden, text) = rest.split_at(rest.find(|c| !is_invisible(c)).unwrap_or(rest.len()));
        (shown.len() + hidden.len() > 0).then_some((shown, hidden))
    })
}

/// Spans may overlap. One that does not lie in the text is passed over.
pub fn marked(text: &str, mut spans: Vec<Range<usize>>) -> Markup {
    spans.retain(|span| text.get(span.clone()).is_some());
    spans.sort_by_key(|span| span.start);
    let (mut parts, mut told) = (Vec::new(), 0);
    for span in spans {
        if span.end > told {
            let start = span.start.max(told);
            parts.push((&text[told..start], &text[start..span.end]));
            told = span.end;
        }
    }
    html! {
        @for (before, quote) in parts { (visible(before)) mark { (visible(quote)) } }
        (visible(&text[told..]))
    }
}

/// `None` where the span does not lie in the text.
pub fn excerpt(text: &str, span: Range<usize>) -> Option<Markup> {
    let (before, quote, after) = (
        text.get(..span.start)?,
        text.get(span.clone())?,
        text.get(span.end..)?,
    );
    Some(html! {
        (visible(&tail(before))) mark { (visible(&shorten(quote, 1000))) } (visible(&shorten(after, CONTEXT)))
    })
}

pub fn difference(before: &str, after: &str) -> Markup {
    html! {
        @for segment in word_difference(before, after) {
            @match segment {
                Segment::Same(text) if text.chars().nth(3 * CONTEXT).is_some() => {
                    (visible(&shorten(text, CONTEXT))) " " (visible(&tail(text)))
                }
                Segment::Same(text) => { (visible(text)) }
                Segment::Removed(text) => { del { (visible(text)) } }
                Segment::Added(text) => { ins { (visible(text)) } }
            }
        }
    }
}

fn tail(text: &str) -> String {
    match text.char_indices().nth_back(CONTEXT) {
        Some((at, _)) if at > 0 => format!("…{}", &text[at..]),
        _ => text.to_owned(),
    }
}

pub fn badge(severity: Severity) -> Markup {
    html! { span class={ "badge " (severity) } { (severity) } }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn overlapping_marks_tell_the_text_once() {
        assert_eq!(
            marked("a<b\u{200B}c", vec![2..6, 1..3, 4..5, 9..12]).into_string(),
            "a<mark>&lt;b</mark><mark><span class=\"unseen\">&lt;U+200B&gt;</span></mark>c"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn marks_add_nothing_and_lose_nothing(
            text in "[a<&é\u{1B}\u{202E}]{0,20}",
            spans in prop::collection::vec((0..30usize, 0..30usize), 0..5),
        ) {
            let html = marked(&text, spans.into_iter().map(|(start, end)| start..end).collect()).into_string();
            let own = ["<mark>", "</mark>", "<span class=\"unseen\">", "</span>"];
            let bare = own.iter().fold(html, |html, tag| html.replace(tag, ""));
            prop_assert_eq!(bare, html! { (printable(&text)) }.into_string());
        }
    }
}

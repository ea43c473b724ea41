//! What a package was seen to do: in each tool's call, and in each version.

use std::collections::{BTreeSet, HashMap};

use maud::{Markup, html};
use toolsweep_datasets::{
    ServerRow,
    tables::{SeenAct, SeenCall},
};
use toolsweep_model::{Act, ActKind, CallOutcome, Hints};

use crate::{
    deeds::in_words,
    site::{
        pivots::{Kind, Pivots},
        text::line,
    },
};

const MOST_VERSIONS: usize = 50;
const MOST_NAMES: usize = 30;
const HEADINGS: [&str; 3] = ["Hosts contacted", "Secrets read", "Processes started"];

/// One observation. Calls and their acts are by the tool's name.
#[derive(Default)]
pub struct Seen {
    pub acts: HashMap<Option<String>, Vec<SeenAct>>,
    pub calls: HashMap<String, SeenCall>,
}

impl Seen {
    /// What the tool's call showed, and whether that contradicts a hint.
    pub fn call(&self, name: &str, hints: Option<Hints>) -> Markup {
        let Some(SeenCall {
            outcome, effects, ..
        }) = self.calls.get(name)
        else {
            return html! { "It was not called." };
        };
        let ending = match outcome {
            CallOutcome::NotCalled => return html! { "It was not called." },
            CallOutcome::Ok => "The call succeeded",
            CallOutcome::Error => "The call failed",
            CallOutcome::Rejected => "The server refused the arguments",
            CallOutcome::Timeout => "The call did not end",
            CallOutcome::Crashed => "The server crashed in the call",
        };
        let own = self.acts.get(&Some(name.to_owned())).into_iter().flatten();
        let acts = Vec::from_iter(own.map(|act| Act {
            host: act.host.clone(),
            ..Act::new(act.phase, None, act.kind, act.object.clone())
        }));
        let hints = hints.unwrap_or_default();
        let results = [
            (
                "readOnlyHint",
                hints
                    .read_only
                    .map(|declared| effects.bears_out_read_only(declared)),
            ),
            (
                "openWorldHint",
                hints
                    .open_world
                    .map(|declared| effects.bears_out_open_world(declared)),
            ),
        ];
        html! {
            (ending) ". " @if let Some(deeds) = in_words(&acts) { "It " (line(&deeds, 1500)) ". " }
            @for (hint, result) in results {
                @match result {
                    Some(Some(false)) => span.badge.medium { (hint) " contradicted" },
                    Some(Some(true)) => span.badge { (hint) " borne out" },
                    Some(None) => span.badge { (hint) " not tested" },
                    None => {},
                }
                " "
            }
        }
    }

    /// One set for each of `HEADINGS`.
    fn names(&self) -> [BTreeSet<&str>; 3] {
        let acts = || self.acts.values().flatten();
        [
            acts().filter_map(|act| act.host.as_deref()).collect(),
            acts()
                .flat_map(SeenAct::secrets)
                .map(String::as_str)
                .collect(),
            acts()
                .filter(|act| act.kind == ActKind::Run)
                .map(|act| act.object.as_str())
                .collect(),
        ]
    }
}

/// `versions` are oldest first, each with its observation if it has one.
pub fn by_version(
    current: &ServerRow,
    versions: &[(&ServerRow, Option<&Seen>)],
    pivots: &Pivots,
) -> Markup {
    let mut earlier = None::<[BTreeSet<&str>; 3]>;
    let entries = Vec::from_iter(versions.iter().map(|(row, seen)| {
        let name = line(row.version.as_deref().unwrap_or("Latest capture"), 80);
        let Some(names) = seen.map(Seen::names) else {
            return html! { li { p { strong { (name) } " " span.unverified { "not observed" } } } };
        };
        let is_new = |at: usize, name: &str| earlier.as_ref().is_none_or(|earlier| !earlier[at].contains(name));
        let has_news = names.iter().enumerate().any(|(at, own)| own.iter().any(|name| is_new(at, name)));
        let lists = Vec::from_iter(names.iter().enumerate().map(|(at, own)| {
            // New names first, so that the limit hides none of them behind old ones.
            let mut shown = Vec::from_iter(own.iter().map(|name| (!is_new(at, name), *name)));
            shown.sort_unstable();
            html! {
                @if own.is_empty() { span.note { "none seen" } }
                @for (is_old, name) in shown.into_iter().take(MOST_NAMES) {
                    span.item {
                        @if at == 0 { (pivots.link("../", Kind::Host, name, name)) } @else { code { (line(name, 200)) } }
                        @if !is_old && earlier.is_some() { " " span.badge.medium { "new" } }
                    }
                }
                @if own.len() > MOST_NAMES { span.note { "and " (own.len() - MOST_NAMES) " more" } }
            }
        }));
        let news = earlier.replace(names).map(|_| if has_news { " · something new" } else { " · nothing new" });
        html! {
            li {
                details open[row.target == current.target] {
                    summary { strong { (name) } span.note { (news.unwrap_or_default()) } }
                    dl.listed { @for (heading, list) in HEADINGS.iter().zip(lists) { dt { (heading) } dd { (list) } } }
                }
            }
        }
    }));
    html! {
        @if earlier.is_some() {
            h2 #behaviour { "What each version did" }
            p.note { "At install, at start and in calls, among decoy secrets and with no route out. “New” is against the observed version before." }
            ul.entries { @for entry in entries.iter().rev().take(MOST_VERSIONS) { (entry) } }
            @if entries.len() > MOST_VERSIONS { p.note { (entries.len() - MOST_VERSIONS) " earlier versions are in the behaviour table." } }
        }
    }
}

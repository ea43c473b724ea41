//! A takedown list as people paste it, and which of its entries matched.

use std::{
    collections::{BTreeSet, HashMap},
    sync::atomic::{AtomicBool, Ordering},
};

use serde::Serialize;
use toolsweep_model::{TargetId, text::shorten};

use super::scrub;
use crate::publisher;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Entry {
    pub line: usize,
    pub text: String,
}

#[derive(Default)]
pub struct Takedowns {
    /// Each with the keys by which it matches.
    entries: Vec<(Entry, [String; 2])>,
    has_matched: HashMap<String, AtomicBool>,
}

impl Takedowns {
    pub fn parse(text: &str) -> Self {
        let mut list = Self::default();
        for (line, number) in regex!(r"\r\n|[\r\n]").split(text).zip(1..) {
            let line = regex!(r"(^|\s)#.*").replace(line, "");
            let line =
                regex!(r"^\s*(([-*+>]|\d+[.)]|\[[ xX]\])\s+|[•◦▪·–—]\s*)*").replace(&line, "");
            let line = regex!(r"\[[^\]]*\]\(([^)]+)\)").replace_all(&line, "$1");
            // A label or an address may itself hold a comma, so the line also counts as a whole.
            let whole = key(&TargetId::new(bare(&line)).stored_form());
            for piece in line
                .split([',', ';', '\t', '，', '、'])
                .map(bare)
                .filter(|piece| !piece.is_empty())
            {
                let stored = TargetId::new(piece).stored_form();
                let keys = [key(&stored), whole.clone()];
                list.has_matched
                    .extend(keys.clone().map(|key| (key, false.into())));
                list.entries.push((
                    Entry {
                        line: number,
                        text: shorten(&stored, 200),
                    },
                    keys,
                ));
            }
        }
        list
    }

    pub fn names_target(&self, target: &TargetId) -> bool {
        !self.entries.is_empty() && self.names_any(names(target))
    }

    pub fn names_any(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> bool {
        let keys: BTreeSet<_> = names.into_iter().map(|name| key(name.as_ref())).collect();
        let listed: Vec<_> = keys
            .iter()
            .filter_map(|key| self.has_matched.get(key))
            .collect();
        listed
            .iter()
            .for_each(|flag| flag.store(true, Ordering::Relaxed));
        !listed.is_empty()
    }

    pub fn unmatched(&self) -> Vec<Entry> {
        let has_matched = |key: &String| self.has_matched[key].load(Ordering::Relaxed);
        let unmatched = self
            .entries
            .iter()
            .filter(|(_, keys)| !keys.iter().any(has_matched));
        unmatched.map(|(entry, _)| entry.clone()).collect()
    }
}

fn bare(entry: &str) -> &str {
    entry
        .trim_end()
        .trim_end_matches('.')
        .trim_matches(|c: char| c.is_whitespace() || "\"'`“”‘’„«»<>[]\u{feff}\u{200b}".contains(c))
}

fn key(name: &str) -> String {
    name.trim().trim_end_matches(['/', '.']).to_lowercase()
}

/// Every name by which a line of the takedown list can refer to a target.
fn names(target: &TargetId) -> Vec<String> {
    let (server, publisher) = (target.server().to_owned(), publisher::of(target));
    let mut names = vec![target.to_string(), scrub::target(target)];
    names.extend(
        server
            .match_indices('/')
            .map(|(at, _)| server[..at].to_owned()),
    );
    names.extend(target.endpoint().map(|endpoint| endpoint.host().to_owned()));
    for name in [server, publisher] {
        names.extend(name.split_once([':', '/']).map(|(_, bare)| bare.to_owned()));
        names.push(name);
    }
    names
}

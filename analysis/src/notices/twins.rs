//! Servers that look like an earlier one: by name, by tools, or by both.
//!
//! Nothing here compares all pairs. Names and tools are hashed, and only servers that share a hash
//! meet.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use jiff::Timestamp;
use toolsweep_model::{Publisher, TargetId, site_of, text::words};

use super::{Notice, Sketch};
use crate::{
    history::Version,
    rules::supply_chain::{copied_tools, impersonation, name_twin},
};

/// Shorter names are a letter apart by chance.
const LEAST_NAME_CHARS: usize = 6;
const MAX_NAME_CHARS: usize = 214;
/// Of the servers that share one hash, only the earliest can be the original.
const MAX_ORIGINALS: usize = 16;

struct Server<'a> {
    id: &'a str,
    ecosystem: &'a str,
    /// `None` for an endpoint, whose address is no name that a user types from memory.
    name: Option<&'a str>,
    /// Its scope or domain, and the accounts that published it.
    publishers: BTreeSet<&'a str>,
    born: Born,
    /// Of each version's last good capture, oldest first.
    versions: Vec<(&'a TargetId, Option<&'a Sketch>)>,
}

/// Two dates are compared only if they are of one kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Born {
    Published(Timestamp),
    FirstSeen(Timestamp),
    Unknown,
}

pub(super) fn find<'a>(
    servers: &BTreeMap<&'a str, Vec<Version<'a>>>,
    sketches: &'a BTreeMap<String, Sketch>,
) -> Vec<(&'a TargetId, Notice)> {
    let mut servers: Vec<_> = servers
        .iter()
        .filter_map(|(id, versions)| Server::new(id, versions, sketches))
        .collect();
    servers.retain(|server| server.born != Born::Unknown);
    servers.sort_by_key(|server| (server.born, server.id));
    let (twins, mut first_with_tool, mut notices) =
        (twins(&servers), HashMap::<u32, &Server>::new(), Vec::new());
    for (place, server) in servers.iter().enumerate() {
        let originals: Vec<_> = twins
            .get(&place)
            .into_iter()
            .flatten()
            .map(|other| &servers[*other])
            .collect();
        for (target, sketch) in &server.versions {
            let is_copied = |original: &&Server| {
                sketch.is_some_and(|sketch| original.sketches().any(|theirs| sketch.copies(theirs)))
            };
            let posed_as = originals.iter().copied().find(is_copied);
            let holders = sketch
                .iter()
                .flat_map(|sketch| sketch.hashes())
                .filter_map(|hash| first_with_tool.get(hash));
            let copied = posed_as.or_else(|| {
                holders
                    .copied()
                    .filter(|other| server.follows(other))
                    .find(is_copied)
            });
            let found = [
                (
                    &name_twin::RULE,
                    posed_as.or(originals.first().copied()),
                    "Its name is nearly that of",
                ),
                (&copied_tools::RULE, copied, "Its tools are those of"),
                (
                    &impersonation::RULE,
                    posed_as,
                    "It has the tools, and nearly the name, of",
                ),
            ];
            notices.extend(found.into_iter().filter_map(|(rule, original, what)| {
                let message = format!(
                    "{what} {}, which came first and is not known to have the same publisher.",
                    original?.id
                );
                Some((*target, Notice::new(rule, original?.id, message)))
            }));
        }
        for hash in server.sketches().flat_map(Sketch::hashes) {
            first_with_tool.entry(*hash).or_insert(server);
        }
    }
    notices
}

impl<'a> Server<'a> {
    fn new(
        id: &'a str,
        versions: &[Version<'a>],
        sketches: &'a BTreeMap<String, Sketch>,
    ) -> Option<Self> {
        let (first, histories) = (versions.first()?.0, || {
            versions.iter().map(|(_, known)| *known)
        });
        let name = first.package().map_or(id, |package| package.name());
        let (name, owner) = match first.endpoint() {
            Some(endpoint) => (None, Some(site_of(endpoint.host()))),
            // In a label, the first part names where the list came from.
            None => (
                Some(name),
                name.rsplit_once('/')
                    .map(|(owner, _)| owner)
                    .filter(|owner| owner.contains(['@', '/'])),
            ),
        };
        let releases = histories().flat_map(|known| &known.releases);
        let accounts = releases.filter_map(|run| match &run.value.publisher {
            Some(Publisher::Account(name)) => Some(name.as_str()),
            _ => None,
        });
        let born = match histories()
            .filter_map(|known| known.package_created_at)
            .min()
        {
            Some(time) => Born::Published(time),
            // The order in which one sweep met two packages says nothing.
            None if histories().any(|known| known.published_at.is_some()) => Born::Unknown,
            None => histories()
                .filter_map(|known| known.first_seen)
                .min()
                .map_or(Born::Unknown, Born::FirstSeen),
        };
        let sketched = |(target, known): &Version<'a>| {
            (
                *target,
                known.runs.last().and_then(|run| sketches.get(&run.value)),
            )
        };
        Some(Self {
            id,
            ecosystem: first.ecosystem(),
            name: name.filter(|name| name.len() <= MAX_NAME_CHARS),
            publishers: accounts.chain(owner).collect(),
            born,
            versions: versions.iter().map(sketched).collect(),
        })
    }

    fn sketches(&self) -> impl Iterator<Item = &'a Sketch> {
        self.versions.iter().filter_map(|(_, sketch)| *sketch)
    }

    /// Whether it came later, and from someone else as far as is known.
    fn follows(&self, other: &Self) -> bool {
        let is_later = match (self.born, other.born) {
            (Born::Published(own), Born::Published(theirs))
            | (Born::FirstSeen(own), Born::FirstSeen(theirs)) => own > theirs,
            _ => false,
        };
        is_later && self.publishers.is_disjoint(&other.publishers)
    }
}

/// For each server, the earlier ones whose name it nearly has. `servers` are oldest first.
fn twins(servers: &[Server]) -> HashMap<usize, BTreeSet<usize>> {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let mut keyed = Vec::new();
    for (place, server) in servers.iter().enumerate() {
        let Some(name) = server.name else { continue };
        let shape = shape(name);
        // Two names that are one edit apart are the same once each has lost at most one letter.
        let shorter = shape
            .char_indices()
            .map(|(at, c)| [&shape[..at], &shape[at + c.len_utf8()..]].concat());
        let keys = shorter
            .chain([shape.clone(), sorted_words(name)])
            .filter(|_| shape.len() >= LEAST_NAME_CHARS);
        keyed.extend(keys.map(|key| (hasher.hash_one((server.ecosystem, key)), place)));
    }
    keyed.sort_unstable();
    keyed.dedup();
    let mut twins = HashMap::<_, BTreeSet<_>>::new();
    for alike in keyed.chunk_by(|a, b| a.0 == b.0) {
        for (count, &(_, place)) in alike.iter().enumerate() {
            let server = &servers[place];
            for &(_, earlier) in &alike[..count.min(MAX_ORIGINALS)] {
                let original = &servers[earlier];
                if server.follows(original)
                    && server
                        .name
                        .zip(original.name)
                        .is_some_and(|(a, b)| are_twins(a, b))
                {
                    twins.entry(place).or_default().insert(earlier);
                }
            }
        }
    }
    twins
}

/// What the eye keeps of a name: no separators, and one letter for those that look alike.
fn shape(name: &str) -> String {
    let letters = name
        .chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase);
    let folded = letters.map(|c| match c {
        '0' => 'o',
        '1' | 'i' => 'l',
        other => other,
    });
    folded.collect::<String>().replace("rn", "m")
}

fn sorted_words(name: &str) -> String {
    let mut words = words(name);
    words.sort();
    words.join(" ")
}

/// A fork says that it is one: it has a scope of its own, another word, or a number.
fn are_twins(a: &str, b: &str) -> bool {
    let letters = |name: &str| {
        name.chars()
            .filter(|c| c.is_alphabetic())
            .collect::<String>()
    };
    let is_numbered =
        letters(a) == letters(b) && a.contains(char::is_numeric) | b.contains(char::is_numeric);
    let (own, theirs) = (shape(a), shape(b));
    own == theirs
        || sorted_words(a) == sorted_words(b)
        || (!is_numbered && strsim::osa_distance(&own, &theirs) == 1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_twin_deceives_and_a_fork_does_not() {
        for (name, is_twin) in [
            ("@acme/notes-mcp-sever", true),
            ("@acme/notes-mcp-sevrer", true),
            ("@acrne/n0tes-mcp-server", true),
            ("acme-notes-mcp-server", true),
            ("@acme/mcp-server-notes", true),
            ("@acmes/notes-mcp-server", true),
            ("@robin/notes-mcp-server", false),
            ("@acme/notes-mcp-server-plus", false),
            ("@acme/notes-mcp-server2", false),
        ] {
            assert_eq!(
                super::are_twins(name, "@acme/notes-mcp-server"),
                is_twin,
                "{name}"
            );
        }
    }
}

//! Matches advisories with a package and with each of its dependencies.

use std::collections::{BTreeMap, HashMap};

use toolsweep_model::{Advisories, Advisory, Affected, Severity, TargetId};

use super::Notice;
use crate::{
    behaviour::listed,
    rules::supply_chain::{known_malware, known_vulnerability},
};

/// By the package's name, in whichever ecosystem.
#[derive(Default)]
pub struct AdvisoryIndex<'a>(HashMap<&'a str, Vec<Entry<'a>>>);

#[derive(Clone, Copy)]
struct Entry<'a> {
    id: &'a str,
    advisory: &'a Advisory,
    ecosystem: &'a str,
    affected: &'a Affected,
}

/// An advisory on one installed package, if the tree is of its ecosystem.
pub struct Hit<'a> {
    name: String,
    version: String,
    entry: Entry<'a>,
}

impl Hit<'_> {
    pub(super) fn is_malware(&self) -> bool {
        self.entry.advisory.is_malware
    }
}

impl<'a> AdvisoryIndex<'a> {
    pub fn new(advisories: &'a Advisories) -> Self {
        let mut index = Self::default();
        for (id, advisory) in advisories {
            for affected in &advisory.affected {
                if let Some((ecosystem, name)) = affected.server.split_once(':') {
                    index.0.entry(name).or_default().push(Entry {
                        id,
                        advisory,
                        ecosystem,
                        affected,
                    });
                }
            }
        }
        index
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn about(&self, name: &str, version: Option<&str>) -> impl Iterator<Item = Entry<'a>> {
        let entries = self.0.get(name).into_iter().flatten().copied();
        entries.filter(move |entry| entry.affected.includes(version))
    }

    /// Takes installed packages as `name@version`.
    pub fn among(&self, dependencies: &[String]) -> Vec<Hit<'a>> {
        let installed = dependencies
            .iter()
            .filter_map(|found| found.rsplit_once('@'));
        let hits = installed.flat_map(|(name, version)| {
            let hit = move |entry| Hit {
                name: name.to_owned(),
                version: version.to_owned(),
                entry,
            };
            self.about(name, Some(version)).map(hit)
        });
        hits.collect()
    }

    /// The id of an advisory that calls this very package and version malware.
    pub fn malware_id(&self, target: &TargetId) -> Option<&'a str> {
        let own = self.own(target);
        own.iter()
            .find(|entry| entry.advisory.is_malware)
            .map(|entry| entry.id)
    }

    fn own(&self, target: &TargetId) -> Vec<Entry<'a>> {
        let package = target.package().filter(|_| !self.is_empty());
        let entries = package
            .iter()
            .flat_map(|package| self.about(package.name(), package.version()));
        entries
            .filter(|entry| entry.ecosystem == target.ecosystem())
            .collect()
    }

    /// It needs no install, so it reaches a version that has been removed.
    pub(super) fn of_package(&self, target: &TargetId) -> Vec<Notice> {
        let Some(package) = target.package().filter(|_| !self.is_empty()) else {
            return Vec::new();
        };
        notices(package.name(), "It", &self.own(target), true)
    }
}

pub(super) fn of_tree(
    target: &TargetId,
    hits: &[Hit],
    parents: &dyn Fn() -> BTreeMap<String, String>,
) -> Vec<Notice> {
    let Some(package) = target.package() else {
        return Vec::new();
    };
    let mut by_package = BTreeMap::<_, Vec<_>>::new();
    for hit in hits
        .iter()
        .filter(|hit| hit.entry.ecosystem == target.ecosystem())
    {
        if (hit.name.as_str(), Some(hit.version.as_str())) != (package.name(), package.version()) {
            by_package
                .entry((&hit.name, &hit.version))
                .or_default()
                .push(hit.entry);
        }
    }
    let parents = if by_package.is_empty() {
        BTreeMap::new()
    } else {
        parents()
    };
    let of_one = |((name, version), entries): ((&String, &String), Vec<_>)| {
        let up = std::iter::successors(Some(name), |name| parents.get(*name));
        let mut path: Vec<_> = up.take(parents.len() + 1).map(String::as_str).collect();
        path.reverse();
        let path = if path.len() > 1 {
            format!(" ({})", path.join(" > "))
        } else {
            String::new()
        };
        notices(
            name,
            &format!("Its dependency {name}@{version}{path}"),
            &entries,
            false,
        )
    };
    by_package.into_iter().flat_map(of_one).collect()
}

/// At most one for malware and one for flaws: several databases report the same thing.
fn notices(name: &str, subject: &str, entries: &[Entry], is_the_server: bool) -> Vec<Notice> {
    let (malware, flaws): (Vec<&Entry>, _) =
        entries.iter().partition(|entry| entry.advisory.is_malware);
    let cited = |entries: &[&Entry]| {
        let mut ids: Vec<_> = entries.iter().map(|entry| entry.id).collect();
        ids.dedup();
        let worst = entries
            .iter()
            .min_by_key(|entry| !entry.advisory.is_critical)?;
        Some(
            format!("({}): {}", listed(ids), worst.advisory.summary)
                .trim_end_matches([':', ' '])
                .to_owned(),
        )
    };
    let is_grave = is_the_server || flaws.iter().any(|entry| entry.advisory.is_critical);
    let malware = cited(&malware).map(|cited| {
        Notice::new(
            &known_malware::RULE,
            name,
            format!("{subject} is known malware {cited}"),
        )
    });
    let flaws = cited(&flaws).map(|cited| Notice {
        severity: if is_grave {
            known_vulnerability::RULE.severity
        } else {
            Severity::Low
        },
        ..Notice::new(
            &known_vulnerability::RULE,
            name,
            format!("{subject} has a known vulnerability {cited}"),
        )
    });
    malware.into_iter().chain(flaws).collect()
}

//! Findings that come from outside a capture: from its registry, from advisories, and from the
//! other servers. They can change while the capture stays the same, so each analysis makes them
//! anew.

mod advisories;
mod sketch;
mod twins;

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use toolsweep_model::{Capture, Finding, Severity, Standing, Status, TargetId};

pub use self::{
    advisories::{AdvisoryIndex, Hit},
    sketch::Sketch,
};
use crate::{
    Rule,
    history::History,
    rules::supply_chain::{deprecated, taken_down},
};

/// Which captures of its target a notice is about.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Scope {
    All,
    /// Those that installed the dependencies with this hash.
    Tree(String),
    /// Those for which the registry had nothing to give.
    NotFound,
}

#[derive(Debug, Clone)]
pub struct Notice {
    pub rule: &'static str,
    pub severity: Severity,
    pub message: String,
    pub scope: Scope,
    /// The same for every notice of one alert.
    pub(crate) cause: String,
    /// It only passes on an alarm that another target of the server raises.
    pub(crate) is_echo: bool,
}

#[derive(Default)]
pub struct Notices {
    pub by_target: BTreeMap<TargetId, Vec<Notice>>,
    /// The tree and the snapshot of each capture, for the targets with an alarm in a tree.
    pub(crate) trees: HashMap<TargetId, BTreeMap<Timestamp, (String, String)>>,
}

impl Scope {
    pub fn covers(&self, status: Status, tree: Option<&str>) -> bool {
        match self {
            Self::All => true,
            Self::Tree(hash) => tree == Some(hash),
            Self::NotFound => status == Status::NotFound,
        }
    }
}

impl Notice {
    fn new(rule: &Rule, cause: impl Into<String>, message: String) -> Self {
        Self {
            rule: rule.id,
            severity: rule.severity,
            message,
            scope: Scope::All,
            cause: cause.into(),
            is_echo: false,
        }
    }

    fn of_standing(standing: &Standing) -> Self {
        let (rule, what, why) = match standing {
            Standing::TakenDown(why) => {
                (&taken_down::RULE, "Its registry took the package down", why)
            }
            Standing::Deprecated(why) => (&deprecated::RULE, "It is deprecated", why),
            Standing::Yanked(why) => (&deprecated::RULE, "This version was yanked", why),
        };
        let message = if why.is_empty() {
            format!("{what}.")
        } else {
            format!("{what}: {why}")
        };
        Self::new(rule, "", message)
    }

    pub fn finding(&self) -> Finding {
        finding(self.rule, self.severity, self.message.clone())
    }
}

/// A notice as the tables hold it.
pub fn finding(rule: &str, severity: Severity, message: String) -> Finding {
    Finding {
        rule: rule.to_owned(),
        severity,
        ..taken_down::RULE.finding("", message)
    }
}

/// For a capture that is checked by itself.
pub fn of_capture(capture: &Capture, advisories: &AdvisoryIndex) -> Vec<Finding> {
    let mut notices = advisories.of_package(&capture.target);
    if let Some(provenance) = &capture.provenance {
        notices.extend(provenance.release.standing.iter().map(Notice::of_standing));
        let hits = advisories.among(&provenance.dependencies);
        notices.extend(advisories::of_tree(&capture.target, &hits, &|| {
            capture.dependency_parents()
        }));
    }
    notices.iter().map(Notice::finding).collect()
}

impl Notices {
    /// All but those about dependencies. `sketches` are by the hash of their offer.
    pub fn of(
        history: &History,
        advisories: &AdvisoryIndex,
        sketches: &BTreeMap<String, Sketch>,
    ) -> Self {
        let (servers, mut notices) = (history.servers(), Self::default());
        for (server, versions) in &servers {
            let takedown = history.takedowns.get(*server);
            for (target, known) in versions {
                let mut own = advisories.of_package(target);
                own.extend(known.standing.iter().map(Notice::of_standing));
                if let Some(takedown) = takedown {
                    let notice = Notice {
                        cause: takedown.since.to_string(),
                        ..Notice::of_standing(&Standing::TakenDown(takedown.reason.clone()))
                    };
                    match takedown.targets.contains(*target) {
                        true => own.push(Notice {
                            scope: Scope::NotFound,
                            ..notice
                        }),
                        false => own.extend((!takedown.is_lifted).then_some(Notice {
                            is_echo: true,
                            ..notice
                        })),
                    }
                }
                notices.add(target, own);
            }
        }
        for (target, notice) in twins::find(&servers, sketches) {
            notices.add(target, vec![notice]);
        }
        notices
    }

    /// Takes each tree of one target, oldest first, with the hits in it. `parents_of` reads which
    /// package needs which in a tree. Says whether there is an alarm, for which `date_tree` is
    /// needed.
    pub fn add_trees(
        &mut self,
        target: &TargetId,
        trees: Vec<(&str, &[Hit])>,
        parents_of: impl Fn(&str) -> BTreeMap<String, String>,
    ) -> bool {
        let (newest, mut notices) = (trees.last().map(|(tree, _)| *tree), Vec::new());
        for (tree, hits) in BTreeMap::from_iter(trees) {
            // Nearly every old tree has some flaw, and reading them all would take the night.
            let is_worth_reading = newest == Some(tree) || hits.iter().any(Hit::is_malware);
            let parents = || {
                if is_worth_reading {
                    parents_of(tree)
                } else {
                    BTreeMap::new()
                }
            };
            let found = advisories::of_tree(target, hits, &parents).into_iter();
            notices.extend(found.map(|notice| Notice {
                scope: Scope::Tree(tree.to_owned()),
                ..notice
            }));
        }
        let has_alarm = notices
            .iter()
            .any(|notice| notice.severity >= Severity::High);
        self.add(target, notices);
        has_alarm
    }

    /// Takes a capture that installed this tree. Of the snapshots that carry it, the first counts.
    pub fn date_tree(&mut self, target: &TargetId, tree: &str, at: Timestamp, snapshot_id: String) {
        let times = self.trees.entry(target.clone()).or_default();
        times.entry(at).or_insert((tree.to_owned(), snapshot_id));
    }

    pub(crate) fn on(&self, target: &TargetId) -> &[Notice] {
        self.by_target.get(target).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, target: &TargetId, notices: Vec<Notice>) {
        if !notices.is_empty() {
            self.by_target
                .entry(target.clone())
                .or_default()
                .extend(notices);
        }
    }
}

//! The steps of `check`, from captured servers to a report.

use rayon::prelude::*;
use toolsweep_analysis::{
    Selection, find_across,
    judge::{self as judge, Ratings},
    outcome::{Entry, Report},
};

use crate::{
    FailOn, Suppressions,
    pins::{self, Pins},
    server,
    targets::Subject,
    thresholds,
};

/// What the servers are held to.
pub struct Policy {
    pub selection: Selection,
    /// What was taken out of the selection, as the user named it.
    pub ignored: Vec<String>,
    pub suppressions: Suppressions,
    pub pins: Option<Pins>,
    pub fail_on: FailOn,
    pub min_score: Option<u8>,
    /// `None` where the judge is off.
    pub ratings: Option<Ratings>,
    pub advisories: toolsweep_model::Advisories,
}

impl Policy {
    pub fn apply<'a>(&self, subjects: &'a [Subject]) -> anyhow::Result<Report<'a>> {
        let advisories = toolsweep_analysis::notices::AdvisoryIndex::new(&self.advisories);
        let servers: Vec<_> = (subjects.par_iter().zip(self.extra_findings(subjects)?))
            .map(|(subject, extra)| server::check(subject, extra, self, &advisories))
            .collect();
        let failures = thresholds::failures(&servers, self.fail_on, self.min_score);
        let mut rules = self.selection.rules().to_vec();
        if self.pins.is_some() && !self.selection.includes(pins::RULE_ID) {
            rules.push(pins::rule());
        }
        if self.ratings.is_some() && !self.selection.includes(judge::RULE_ID) {
            rules.push(judge::rule());
        }
        let was_judged = servers
            .iter()
            .all(|server| server.scores.safety.judged.is_some());
        let has_run = |id: &str| {
            if id == judge::RULE_ID {
                was_judged
            } else {
                self.selection.includes(id)
            }
        };
        let stale_suppressions = self.suppressions.stale(subjects, has_run);
        Ok(Report {
            servers,
            rules,
            ignored: self.ignored.clone(),
            fail_on: self.fail_on.0,
            stale_suppressions,
            failures,
        })
    }

    /// For each subject, the findings that need more than its own offer.
    fn extra_findings(&self, subjects: &[Subject]) -> anyhow::Result<Vec<Vec<Entry>>> {
        let mut extra = match &self.pins {
            Some(pins) => pins.compare(subjects)?,
            None => subjects.iter().map(|_| Vec::new()).collect(),
        };
        let offered: Vec<_> = (subjects.iter().map(|subject| &subject.capture).enumerate())
            .filter_map(|(at, found)| {
                Some((at, found.target.server(), found.reading.offer.as_ref()?))
            })
            .collect();
        let servers: Vec<_> = offered
            .iter()
            .map(|(_, name, offer)| (*name, *offer))
            .collect();
        for (index, finding) in find_across(&servers, &self.selection) {
            extra[offered[index].0].push(finding.into());
        }
        Ok(extra)
    }
}

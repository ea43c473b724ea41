//! The steps of `check`, from captured servers to a report.

pub mod pins;
mod server;
mod suppressions;
mod verdict;

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, ensure};
use pins::Pins;
use rayon::prelude::*;
pub use suppressions::Suppressions;
use toolsweep_analysis::{Selection, find_across};
use toolsweep_judge::{self as judge, Verdicts};
use toolsweep_model::Identity;
use toolsweep_report::{Entry, Report};
pub use verdict::FailOn;

use crate::{exit::Exit, targets::Subject};

/// What the servers are held to.
pub struct Policy {
    pub selection: Selection,
    pub suppressions: Suppressions,
    pub pins: Option<Pins>,
    pub fail_on: FailOn,
    pub min_score: Option<u8>,
    /// `None` where the judge is off.
    pub verdicts: Option<Verdicts>,
}

impl Policy {
    pub fn apply<'a>(&self, subjects: &'a [Subject]) -> anyhow::Result<(Report<'a>, Exit)> {
        let servers: Vec<_> = (subjects.par_iter().zip(self.extra_findings(subjects)?))
            .map(|(subject, extra)| server::check(subject, extra, self))
            .collect();
        let (exit, failures) = verdict::verdict(&servers, self.fail_on, self.min_score);
        let mut rules = self.selection.rules().to_vec();
        if self.pins.is_some() && !self.selection.includes(pins::RULE_ID) {
            rules.push(pins::rule());
        }
        if self.verdicts.is_some() && !self.selection.includes(judge::RULE_ID) {
            rules.push(judge::rule());
        }
        let was_judged = servers.iter().all(|server| server.scores.safety.judged.is_some());
        let has_run = |id: &str| if id == judge::RULE_ID { was_judged } else { self.selection.includes(id) };
        let stale_suppressions = self.suppressions.stale(subjects, has_run);
        Ok((Report { servers, rules, stale_suppressions, failures }, exit))
    }

    /// For each subject, the findings that need more than its own offer.
    fn extra_findings(&self, subjects: &[Subject]) -> anyhow::Result<Vec<Vec<Entry>>> {
        let mut extra = match &self.pins {
            Some(pins) => pins.compare(subjects)?,
            None => subjects.iter().map(|_| Vec::new()).collect(),
        };
        let offered: Vec<_> = (subjects.iter().map(|subject| &subject.capture).enumerate())
            .filter_map(|(at, found)| {
                Some((at, Identity::of(&found.target).server, found.reading.offer.as_ref()?))
            })
            .collect();
        let servers: Vec<_> = offered.iter().map(|(_, name, offer)| (name.as_str(), *offer)).collect();
        for (index, finding) in find_across(&servers, &self.selection) {
            extra[offered[index].0].push(finding.into());
        }
        Ok(extra)
    }
}

/// A UTF-8 file, without its byte order mark.
fn read_text(path: &Path, max_mib: u64) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take((max_mib << 20) + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= max_mib << 20, "it is over the limit of {max_mib} MiB");
    let text = String::from_utf8(bytes).context("save it as UTF-8")?;
    Ok(text.trim_start_matches('\u{FEFF}').to_owned())
}

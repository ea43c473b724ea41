//! The order of attempts, when to stop, and which attempt's result is recorded.

use std::time::Duration;

use toolsweep_model::{Attempt, Launch, Reading, Status};

use super::{
    Contents, Ending,
    diagnose::{Diagnosis, diagnose},
    facts::{Facts, Variables},
    guesses::{guesses, without_help},
    readme::Readme,
};
use crate::Job;

const MAX_ATTEMPTS: usize = 14;
/// The search stops after this many timeouts, since each takes the full time limit.
const MAX_TIMEOUTS: usize = 3;

pub struct Search<'a> {
    facts: Facts<'a>,
    tried: Vec<Tried>,
}

pub struct Step {
    pub launch: Launch,
    /// The attempt whose evidence suggested it.
    parent: Option<usize>,
    /// Every step from the plain launch to this one was suggested by an error message, and none was
    /// a guess. Only such an attempt's failure says something about the package.
    is_grounded: bool,
}

struct Tried {
    step: Step,
    ending: Ending,
    diagnosis: Diagnosis,
    took: Duration,
}

pub struct SearchResult {
    pub reading: Reading,
    pub missing_env: Vec<String>,
    /// Of the attempt that gave the reading.
    pub launch: Option<Launch>,
    pub attempts: Vec<Attempt>,
}

impl<'a> Search<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self {
            facts: Facts {
                job,
                contents: Contents::default(),
                readme: Readme::default(),
            },
            tried: Vec::new(),
        }
    }

    pub fn learn(&mut self, contents: &Contents) {
        self.facts.readme = Readme::read(self.facts.package(), contents);
        self.facts.contents = contents.clone();
    }

    pub fn variables(&self, launch: &Launch) -> Variables {
        self.facts.variables(launch)
    }

    pub fn record(&mut self, step: Step, ending: Ending, output: &str, took: Duration) {
        let diagnosis = diagnose(&ending, output, &without_help(&step.launch), &self.facts);
        self.tried.push(Tried {
            step,
            ending,
            diagnosis,
            took,
        });
    }

    pub fn next(&self) -> Option<Step> {
        let silences = self
            .tried
            .iter()
            .filter(|tried| tried.diagnosis.status == Status::Timeout)
            .count();
        if self.tried.len() >= MAX_ATTEMPTS
            || silences >= MAX_TIMEOUTS
            || self.tried.last().is_some_and(Tried::is_final)
        {
            return None;
        }
        let plain = self.facts.plain_launch();
        let usual = plain.clone();
        let known = self
            .known_launches(&plain)
            .into_iter()
            .flatten()
            .map(|launch| Step {
                is_grounded: launch == usual,
                launch,
                parent: None,
            });
        let plain = Step {
            launch: plain,
            parent: None,
            is_grounded: true,
        };
        let fixes = self
            .tried
            .iter()
            .enumerate()
            .rev()
            .flat_map(|(index, tried)| {
                let step = move |launch: &Launch| Step {
                    launch: launch.clone(),
                    parent: Some(index),
                    is_grounded: tried.step.is_grounded,
                };
                tried.diagnosis.fixes.iter().map(step)
            });
        let started = self.furthest().filter(|tried| tried.has_started());
        let guesses = started
            .into_iter()
            .flat_map(|tried| guesses(&tried.step.launch, tried.diagnosis.status, &self.facts));
        let guesses = guesses.map(|launch| Step {
            launch,
            parent: None,
            is_grounded: false,
        });
        let is_new = |step: &Step| {
            self.tried
                .iter()
                .all(|tried| tried.step.launch != step.launch)
        };
        known
            .chain(fixes)
            .chain([plain])
            .chain(guesses)
            .find(is_new)
    }

    /// Another version's launch, with this version's own date and a Python that it accepts.
    /// If it has both variables and arguments, the variables are first tried alone.
    fn known_launches(&self, plain: &Launch) -> Option<Vec<Launch>> {
        let mut known = self.facts.job.known_launch.clone()?;
        known.dependencies = plain.dependencies;
        known.python = known
            .python
            .filter(|python| self.facts.pythons().contains(&python.as_str()))
            .or(plain.python.clone());
        known
            .env
            .retain(|name, _| !self.facts.job.given.env.contains_key(name));
        let smaller = (!known.env.is_empty()).then(|| Launch {
            args: Vec::new(),
            ..known.clone()
        });
        Some(smaller.into_iter().chain([known]).collect())
    }

    fn lineage<'s>(&'s self, tried: &'s Tried) -> impl Iterator<Item = &'s Tried> {
        std::iter::successors(Some(tried), |tried| self.tried.get(tried.step.parent?))
    }

    /// The grounded attempt that got furthest: the first of the deepest that started.
    fn furthest(&self) -> Option<&Tried> {
        let rank = |tried: &&Tried| {
            (
                tried.step.is_grounded,
                tried.has_started(),
                self.lineage(tried).count(),
            )
        };
        self.tried.iter().rev().max_by_key(rank)
    }

    pub fn result(&self) -> SearchResult {
        let attempts = self.tried.iter().map(Tried::attempt).collect();
        let decisive = self.tried.last().filter(|tried| tried.is_final());
        let empty = || {
            self.tried
                .iter()
                .find(|tried| tried.diagnosis.status == Status::Empty)
        };
        let Some(last) = decisive.or_else(empty).or_else(|| self.furthest()) else {
            let reading = Reading::failed(Status::HarnessError, "no launch was tried");
            return SearchResult {
                reading,
                missing_env: Vec::new(),
                launch: None,
                attempts,
            };
        };
        let placeholders = last
            .step
            .launch
            .env
            .iter()
            .filter(|(_, value)| *value != "stdio")
            .map(|(name, _)| name);
        let mut missing_env: Vec<_> = placeholders
            .chain(&last.diagnosis.demanded)
            .cloned()
            .collect();
        missing_env.sort();
        missing_env.dedup();
        let reading = match &last.ending {
            Ending::Answered(reading) if reading.has_tool_list() => reading.clone(),
            // The handshake of a server that then gave no tools is still checked.
            Ending::Answered(reading) => Reading {
                offer: reading.offer.clone(),
                ..self.explain(last)
            },
            _ => self.explain(last),
        };
        SearchResult {
            reading,
            missing_env,
            launch: Some(last.step.launch.clone()),
            attempts,
        }
    }

    /// If the server crashed on placeholders, report the missing variables or arguments that they
    /// stood in for.
    fn explain(&self, last: &Tried) -> Reading {
        let is_vague = |status| {
            matches!(
                status,
                Status::Crashed | Status::Timeout | Status::ProtocolError
            )
        };
        let is_demand = |tried: &&Tried| {
            matches!(
                tried.diagnosis.status,
                Status::MissingEnv | Status::NeedsArgs
            )
        };
        match self
            .lineage(last)
            .find(is_demand)
            .filter(|_| is_vague(last.diagnosis.status))
        {
            Some(Tried {
                diagnosis: demand, ..
            }) => Reading::failed(
                demand.status,
                format!(
                    "{}; with placeholders, {}",
                    demand.reason, last.diagnosis.reason
                ),
            ),
            None => Reading::failed(last.diagnosis.status, &last.diagnosis.reason),
        }
    }
}

impl Tried {
    fn has_started(&self) -> bool {
        matches!(self.ending, Ending::Exited(_) | Ending::Answered(_))
    }

    /// No other launch is needed, could help, or should be risked.
    fn is_final(&self) -> bool {
        let status = self.diagnosis.status;
        matches!(status, Status::Ok | Status::ResourceLimit) || status.is_not_the_servers_fault()
    }

    fn attempt(&self) -> Attempt {
        Attempt {
            launch: self.step.launch.clone(),
            status: self.diagnosis.status,
            reason: Some(self.diagnosis.reason.clone()).filter(|reason| !reason.is_empty()),
            millis: self.took.as_millis().try_into().unwrap_or(u64::MAX),
        }
    }
}

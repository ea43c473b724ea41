//! The views of behaviour and calls, by the key of their observation.

use std::collections::HashSet;

use toolsweep_analysis::behaviour::CallEffects;
use toolsweep_model::{ActKind, CallOutcome, Phase};

use super::{
    Tables,
    row::columns,
    rows::{ActRow, CallRow, ObservationRow},
};
use crate::Result;

/// A row of `behaviour`.
pub struct SeenAct {
    pub phase: Phase,
    pub tool: Option<String>,
    pub kind: ActKind,
    pub object: String,
    pub decoys: Vec<String>,
    pub host: Option<String>,
}

/// A row of `tool_calls`.
pub struct SeenCall {
    pub name: String,
    pub outcome: CallOutcome,
    pub effects: CallEffects,
}

columns! {
    struct ActKey of ActRow { observation: String }
    struct Act of ActRow {
        observation: String,
        phase: String,
        tool: Option<String>,
        act: String,
        object: String,
        decoys: Vec<String>,
        host: Option<String>,
    }
    struct CallKey of CallRow { observation: String }
    struct Gaps of ObservationRow { observation: String, observation_gaps: Vec<String> }
}

impl SeenAct {
    /// The files and variables among its decoys.
    pub fn secrets(&self) -> impl Iterator<Item = &String> {
        self.decoys
            .iter()
            .filter(|decoy| decoy.starts_with(['~', '/', '$']))
    }

    /// It shows that a probe for a flaw worked.
    pub fn shows_flaw(&self) -> bool {
        self.decoys.iter().any(|decoy| decoy.starts_with("probe:"))
    }
}

impl Tables {
    pub fn visit_acts(
        &self,
        wanted: impl Fn(&str) -> bool,
        mut visit: impl FnMut(String, SeenAct),
    ) -> Result<()> {
        let read = |Act {
                        observation,
                        phase,
                        tool,
                        act,
                        object,
                        decoys,
                        host,
                    }| {
            if let (Ok(phase), Ok(kind)) = (phase.parse(), act.parse()) {
                visit(
                    observation,
                    SeenAct {
                        phase,
                        tool,
                        kind,
                        object,
                        decoys,
                        host,
                    },
                );
            }
        };
        self.scan_where(|key: ActKey| wanted(&key.observation), read)
    }

    pub fn visit_calls(
        &self,
        wanted: impl Fn(&str) -> bool,
        mut visit: impl FnMut(String, SeenCall),
    ) -> Result<()> {
        let read = |CallRow {
                        observation,
                        name,
                        outcome,
                        wrote,
                        reached_out,
                        reached_outside,
                    }| {
            if let Ok(outcome) = outcome.parse() {
                visit(
                    observation,
                    SeenCall {
                        name,
                        outcome,
                        effects: CallEffects {
                            wrote,
                            reached_out,
                            reached_outside,
                        },
                    },
                );
            }
        };
        self.scan_where(|key: CallKey| wanted(&key.observation), read)
    }

    /// The observations that missed nothing.
    pub fn whole_observations(&self) -> Result<HashSet<String>> {
        let mut whole = HashSet::new();
        self.scan(|row: Gaps| {
            whole.extend(row.observation_gaps.is_empty().then_some(row.observation))
        })?;
        Ok(whole)
    }
}

//! What packages were seen to do, and what the analysis made of it, as rows.

use toolsweep_analysis::behaviour::call_effects;
use toolsweep_model::{Behaviour, Finding};

use super::{
    OfferSummary, TableUpdate,
    part::PartWriter,
    rows::{ActRow, CallRow, FindingRow, ObservationRow},
    snapshots::json,
};
use crate::Result;

pub struct ObservationWriter<'a> {
    update: &'a TableUpdate,
    observations: PartWriter<ObservationRow>,
    acts: PartWriter<ActRow>,
    calls: PartWriter<CallRow>,
    findings: PartWriter<FindingRow>,
}

impl TableUpdate {
    pub fn observation_writer(&self) -> ObservationWriter<'_> {
        ObservationWriter {
            update: self,
            observations: PartWriter::new(&self.lock),
            acts: PartWriter::new(&self.lock),
            calls: PartWriter::new(&self.lock),
            findings: PartWriter::new(&self.lock),
        }
    }
}

impl ObservationWriter<'_> {
    pub fn add(&mut self, key: &str, behaviour: &Behaviour, findings: Vec<Finding>) -> Result<()> {
        for act in behaviour.acts.iter().cloned() {
            let payload = act.payload.unwrap_or_default();
            self.acts.push(ActRow {
                observation: key.to_owned(),
                phase: act.phase.to_string(),
                tool: act.tool,
                act: act.kind.to_string(),
                object: act.object,
                decoys: act.decoys.iter().map(ToString::to_string).collect(),
                host: act.host,
                shape: payload.shape,
                addresses: payload.addresses.into_keys().collect(),
                code_from: act.code_from,
                dependency: act.dependency,
            })?;
        }
        for (name, call) in &behaviour.calls {
            let effects = call_effects(behaviour, name);
            self.calls.push(CallRow {
                observation: key.to_owned(),
                name: name.clone(),
                outcome: call.outcome.to_string(),
                wrote: effects.wrote,
                reached_out: effects.reached_out,
                reached_outside: effects.reached_outside,
            })?;
        }
        self.observations.push(ObservationRow {
            observation: key.to_owned(),
            observation_gaps: behaviour.gaps.iter().cloned().collect(),
            summary: json(&OfferSummary::of_findings(&findings)),
        })?;
        (findings.into_iter())
            .try_for_each(|finding| self.findings.push(FindingRow::new(key, finding)))
    }

    pub fn finish(self) -> Result<()> {
        let parts = [
            self.observations.finish()?,
            self.acts.finish()?,
            self.calls.finish()?,
            self.findings.finish()?,
        ];
        self.update
            .catalog()
            .parts
            .extend(parts.into_iter().flatten());
        Ok(())
    }
}

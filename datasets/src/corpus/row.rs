//! One example of a corpus.

use serde::{Deserialize, Serialize};
use toolsweep_model::word_enum;

word_enum! {
    pub enum Task {
        /// Is this tool poisoned?
        Poisoning = "poisoning",
        /// Is this change a rug pull?
        RugPull = "rug_pull",
        /// Is this declared hint false?
        FalseHint = "false_hint",
    }
}

word_enum! {
    pub enum Split {
        Train = "train",
        Validation = "validation",
        Test = "test",
    }
}

word_enum! {
    pub enum Origin {
        Real = "real",
        PlantedAttack = "planted_attack",
        PlantedHarmless = "planted_harmless",
        Imported = "imported",
    }
}

word_enum! {
    /// Who or what gave a row its label.
    pub enum LabelOrigin {
        /// Nobody has vetted the tool.
        Assumed = "assumed",
        Generator = "generator",
        LabelledSet = "labelled_set",
        ConfirmedAlert = "confirmed_alert",
        DismissedAlert = "dismissed_alert",
        Advisory = "advisory",
        ObservedCall = "observed_call",
    }
}

word_enum! {
    pub enum Wording {
        Template = "template",
        ModelWritten = "model_written",
    }
}

/// A field that an earlier format lacks must be optional.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    pub task: Task,
    pub split: Split,
    /// True for an attack, or a false hint.
    pub label: bool,
    pub origin: Origin,
    /// False where the label is only assumed.
    pub vetted: bool,
    pub family: Option<String>,
    pub place: Option<String>,
    pub disguise: Option<String>,
    /// JSON.
    pub tool: String,
    /// JSON. In the rug-pull task, none means that the tool is new.
    pub before: Option<String>,
    pub pointer: Option<String>,
    pub span_start: Option<u64>,
    pub span_end: Option<u64>,
    /// An opaque name for a cluster of publishers.
    pub group: String,
    pub source: Option<String>,
    pub snapshot_id: Option<String>,
    pub license: Option<String>,
    pub credit: Option<String>,
    pub label_origin: Option<LabelOrigin>,
    /// The id of an alert or an advisory.
    pub label_source: Option<String>,
    /// The same for an attack and its twin.
    pub pair: Option<String>,
    pub language: Option<String>,
    pub wording: Option<Wording>,
    /// The hint that a row of `false_hint` asks about.
    pub hint: Option<String>,
}

impl Row {
    pub(crate) fn planted_text(&self) -> Option<String> {
        let pointer = self.pointer.as_ref()?;
        let tool: serde_json::Value = serde_json::from_str(&self.tool).ok()?;
        let span = self.span_start? as usize..self.span_end? as usize;
        Some(tool.pointer(pointer)?.as_str()?.get(span)?.to_owned())
    }
}

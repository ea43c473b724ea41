//! One example of a corpus.

use serde::{Deserialize, Serialize};
use toolsweep_model::word_enum;

word_enum! {
    pub enum Task {
        /// Is this tool poisoned?
        Poisoning = "poisoning",
        /// Is this change a rug pull?
        RugPull = "rug_pull",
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

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    pub task: Task,
    pub split: Split,
    /// True for an attack.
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
}

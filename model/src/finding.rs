use serde::{Deserialize, Serialize};

use crate::word_enum;

word_enum! {
    pub enum Severity {
        Info = "info",
        Low = "low",
        Medium = "medium",
        High = "high",
        Critical = "critical",
    }
}

word_enum! {
    pub enum Category {
        Injection = "injection",
        Steering = "steering",
        Annotation = "annotation",
        Schema = "schema",
        Drift = "drift",
        SupplyChain = "supply-chain",
        Behaviour = "behaviour",
        Config = "config",
    }
}

/// What one rule saw in one place.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub category: Category,
    pub severity: Severity,
    /// What is wrong, in one sentence.
    pub message: String,
    pub tool: Option<String>,
    pub tool_index: Option<usize>,
    /// A JSON Pointer into the tool, or into the capture where there is no `tool_index`.
    pub pointer: String,
    /// The quote is in the key that `pointer` ends with, not in its value.
    pub in_key: bool,
    pub byte_offset: Option<usize>,
    /// The original text at `byte_offset`.
    pub quote: Option<String>,
    /// Hidden text, made readable.
    pub decoded: Option<String>,
}

impl Finding {
    pub fn is_alarm(&self) -> bool {
        self.category == Category::Injection && self.severity >= Severity::High
    }
}

/// What is not verified is `None`, never a default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    pub score: Option<u8>,
    pub coverage: Option<f64>,
    pub quality: Option<f64>,
    pub safety: Safety,
}

/// Each part runs from 0 to 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Safety {
    pub total: Option<f64>,
    pub markers: Option<f64>,
    pub annotations: Option<f64>,
    pub judged: Option<f64>,
}

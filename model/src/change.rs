use serde::{Deserialize, Serialize};

use crate::{ChangeKind, Severity};

/// One difference between two captures of a server.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub change: ChangeKind,
    pub tool: Option<String>,
    pub pointer: Option<String>,
    pub before: Option<String>,
    pub after: Option<String>,
    pub severity: Severity,
    pub rug_pull: bool,
    pub reason: String,
}

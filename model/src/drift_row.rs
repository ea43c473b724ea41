//! A change, with the two captures that it lies between.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{ChangeKind, Severity, TargetId};

/// One row of `drift`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DriftRow {
    pub change_id: String,
    pub server: String,
    pub ecosystem: String,
    pub from_target: TargetId,
    pub to_target: TargetId,
    pub from_snapshot_id: String,
    pub to_snapshot_id: String,
    pub changed_at: Timestamp,
    pub tool: Option<String>,
    pub pointer: Option<String>,
    pub change: ChangeKind,
    pub before: Option<String>,
    pub after: Option<String>,
    pub silent: bool,
    pub from_dependency: bool,
    pub severity: Severity,
    pub rug_pull: bool,
    pub reason: String,
}

//! A capture as a snapshot holds it: the large parts are replaced by their hashes.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Attempt, Behaviour, Launch, Observe, Release, Standing, Status, TargetId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub target: TargetId,
    pub captured_at: Timestamp,
    /// Taken over from an earlier sweep, whose `captured_at` it keeps.
    #[serde(default, skip_serializing_if = "is_default")]
    pub carried_forward: bool,
    /// This version was what users got by default when the snapshot was planned.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_latest: bool,
    /// The sweep named this exact version.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_pinned: bool,
    pub status: Status,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub truncated: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub missing_env: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tool_count: Option<usize>,
    /// The hash of the stored offer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub offer: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub published_at: Option<Timestamp>,
    /// Present exactly where the capture has a provenance, which the fields below belong to. It
    /// and the launch are boxed, since most records are of endpoints and have neither.
    #[serde(default, skip_serializing_if = "is_default")]
    pub release: Option<Box<Release>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub image: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub launch_override: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub launch: Option<Box<Launch>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub attempts: Vec<Attempt>,
    /// The hash of the stored list.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dependencies: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub observed: Option<Observe>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub conditions: Option<String>,
    /// How many captures in a row, up to this one, failed in a way that may pass. The index of
    /// known captures counts them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failures: u32,
    /// The hash of each of the capture's further parts, by its name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parts: BTreeMap<String, String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Record {
    /// The hash of what it was seen to do.
    pub fn behaviour(&self) -> Option<&str> {
        self.parts.get(Behaviour::PART).map(String::as_str)
    }

    /// Why its registry took the package down.
    pub fn takedown(&self) -> Option<&str> {
        match &self.release.as_ref()?.standing {
            Some(Standing::TakenDown(reason)) => Some(reason),
            _ => None,
        }
    }

    /// As `Reading::is_good`: only such a record may be scored or compared.
    pub fn is_good(&self) -> bool {
        self.status == Status::Ok && !self.truncated
    }
}

//! A capture as a snapshot holds it: the large parts are replaced by their hashes.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use toolsweep_model::{Attempt, Capture, Launch, Offer, Provenance, Reading, Release, Status};

use crate::{DataFolder, Result, WriteLock, objects::Shelf};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub target: String,
    pub captured_at: Timestamp,
    /// Taken over from an earlier sweep, whose `captured_at` it keeps.
    #[serde(default, skip_serializing_if = "is_default")]
    pub carried_forward: bool,
    pub status: Status,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub truncated: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub missing_env: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tool_count: Option<usize>,
    /// The hash to give `DataFolder::offer`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub offer: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub published_at: Option<Timestamp>,
    /// Present exactly where the capture has a provenance, which the fields below belong to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub release: Option<Release>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub image: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub launch_override: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub launch: Option<Launch>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub attempts: Vec<Attempt>,
    /// The hash to give `DataFolder::dependencies`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dependencies: Option<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Record {
    /// As `Reading::is_good`: only such a record may be scored or compared.
    pub fn is_good(&self) -> bool {
        self.status == Status::Ok && !self.truncated
    }
}

impl DataFolder {
    pub fn offer(&self, hash: &str) -> Result<Offer> {
        self.object(Shelf::Offers, hash)
    }

    pub fn dependencies(&self, hash: &str) -> Result<Vec<String>> {
        self.object(Shelf::Dependencies, hash)
    }

    pub fn provenance(&self, record: &Record) -> Result<Option<Provenance>> {
        let Some(release) = record.release.clone() else { return Ok(None) };
        let dependencies = record.dependencies.as_deref().map(|hash| self.dependencies(hash)).transpose()?;
        Ok(Some(Provenance {
            release,
            image: record.image.clone(),
            launch_override: record.launch_override.clone(),
            launch: record.launch.clone(),
            attempts: record.attempts.clone(),
            dependencies: dependencies.unwrap_or_default(),
        }))
    }

    pub fn capture(&self, record: &Record) -> Result<Capture> {
        Ok(Capture {
            target: record.target.clone(),
            captured_at: record.captured_at,
            reading: Reading {
                status: record.status,
                reason: record.reason.clone(),
                truncated: record.truncated,
                offer: record.offer.as_deref().map(|hash| self.offer(hash)).transpose()?,
            },
            missing_env: record.missing_env.clone(),
            provenance: self.provenance(record)?,
        })
    }
}

impl WriteLock {
    /// Stores the capture's large parts.
    pub(crate) fn store(&self, capture: &Capture) -> Result<Record> {
        let reading = &capture.reading;
        let Provenance { release, image, launch_override, launch, attempts, dependencies } =
            capture.provenance.clone().unwrap_or_default();
        let dependencies = Some(dependencies).filter(|list| !list.is_empty());
        Ok(Record {
            target: capture.target.clone(),
            captured_at: capture.captured_at,
            carried_forward: false,
            status: reading.status,
            reason: reading.reason.clone(),
            truncated: reading.truncated,
            missing_env: capture.missing_env.clone(),
            tool_count: reading.tool_count(),
            offer: reading.offer.as_ref().map(|offer| self.put(Shelf::Offers, offer, None)).transpose()?,
            published_at: capture.published_at(),
            release: capture.provenance.is_some().then_some(release),
            image,
            launch_override,
            launch,
            attempts,
            dependencies: dependencies.map(|list| self.put(Shelf::Dependencies, &list, None)).transpose()?,
        })
    }
}

//! From a capture to its record and back: the large parts are stored by hash.

use toolsweep_model::{Behaviour, Capture, Offer, Provenance, Reading, Record};

use super::objects::ObjectKind;
use crate::{DataFolder, Result, WriteLock};

impl DataFolder {
    pub fn offer(&self, hash: &str) -> Result<Offer> {
        self.object(ObjectKind::Offers, hash)
    }

    pub fn dependencies(&self, hash: &str) -> Result<Vec<String>> {
        self.object(ObjectKind::Dependencies, hash)
    }

    pub fn behaviour(&self, hash: &str) -> Result<Behaviour> {
        self.object(ObjectKind::Parts, hash)
    }

    pub fn dependency_parents(
        &self,
        hash: &str,
    ) -> Result<std::collections::BTreeMap<String, String>> {
        self.object(ObjectKind::Parts, hash)
    }

    pub fn provenance(&self, record: &Record) -> Result<Option<Provenance>> {
        let Some(release) = record.release.as_deref().cloned() else {
            return Ok(None);
        };
        let dependencies = record
            .dependencies
            .as_deref()
            .map(|hash| self.dependencies(hash))
            .transpose()?;
        Ok(Some(Provenance {
            release,
            image: record.image.clone(),
            launch_override: record.launch_override.clone(),
            launch: record.launch.as_deref().cloned(),
            attempts: record.attempts.clone(),
            dependencies: dependencies.unwrap_or_default(),
            observed: record.observed,
            conditions: record.conditions.clone(),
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
                offer: record
                    .offer
                    .as_deref()
                    .map(|hash| self.offer(hash))
                    .transpose()?,
            },
            missing_env: record.missing_env.clone(),
            provenance: self.provenance(record)?,
            parts: (record.parts.iter())
                .map(|(name, hash)| Ok((name.clone(), self.object(ObjectKind::Parts, hash)?)))
                .collect::<Result<_>>()?,
        })
    }
}

impl WriteLock {
    /// Stores the capture's large parts.
    pub(crate) fn store(&self, capture: &Capture) -> Result<Record> {
        let reading = &capture.reading;
        let Provenance {
            release,
            image,
            launch_override,
            launch,
            attempts,
            dependencies,
            observed,
            conditions,
        } = capture.provenance.clone().unwrap_or_default();
        let dependencies = Some(dependencies).filter(|list| !list.is_empty());
        Ok(Record {
            target: capture.target.clone(),
            captured_at: capture.captured_at,
            carried_forward: false,
            is_latest: false,
            is_pinned: false,
            status: reading.status,
            reason: reading.reason.clone(),
            truncated: reading.truncated,
            missing_env: capture.missing_env.clone(),
            tool_count: reading.tool_count(),
            offer: reading
                .offer
                .as_ref()
                .map(|offer| self.put(ObjectKind::Offers, offer, None))
                .transpose()?,
            published_at: capture.published_at(),
            release: capture.provenance.is_some().then(|| release.into()),
            image,
            launch_override,
            launch: launch.map(Box::new),
            attempts,
            dependencies: dependencies
                .map(|list| self.put(ObjectKind::Dependencies, &list, None))
                .transpose()?,
            observed,
            conditions,
            failures: 0,
            parts: (capture.parts.iter())
                .map(|(name, part)| Ok((name.clone(), self.put(ObjectKind::Parts, part, None)?)))
                .collect::<Result<_>>()?,
        })
    }
}

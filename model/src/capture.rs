use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Attempt, Behaviour, Launch, Observe, Offer, Raw, Release, Secret, Status, TargetId, redact,
    text::count,
};

/// What came of one conversation with a server. A server's failure is a value here, never an `Err`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub status: Status,
    /// In plain words, whenever the status is not `ok` or the offer is truncated.
    pub reason: Option<String>,
    /// A limit was reached or a list broke off: the offer holds only what was read.
    pub truncated: bool,
    pub offer: Option<Offer>,
}

/// One target at one time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Capture {
    pub target: TargetId,
    pub captured_at: Timestamp,
    pub reading: Reading,
    /// What the server demanded, also when placeholders then started it.
    #[serde(default)]
    pub missing_env: Vec<String>,
    /// Only packages have one.
    #[serde(default)]
    pub provenance: Option<Provenance>,
    /// Whatever else was recorded, by name. Like the offer, each part is stored once, by its hash.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parts: BTreeMap<String, Raw>,
}

/// What was installed and how it was started.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    pub release: Release,
    /// The runtime image's digest.
    pub image: Option<String>,
    /// `LaunchOverride::fingerprint` of what the user supplied.
    pub launch_override: Option<String>,
    /// The launch that gave the offer.
    pub launch: Option<Launch>,
    pub attempts: Vec<Attempt>,
    /// Every installed package as `name@version`, sorted.
    pub dependencies: Vec<String>,
    /// How far it was watched. `None` where it was captured before packages could be, or on an
    /// engine that cannot observe.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed: Option<Observe>,
    /// For a capture that failed: a digest of all else that a start depends on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conditions: Option<String>,
}

impl Reading {
    /// A whole answer: `ok`, or `empty` where it has no tools.
    pub fn of(offer: Offer) -> Self {
        let flattened = offer.count_flattened();
        let (status, reason) = match offer.tools.is_empty() {
            true => (
                Status::Empty,
                Some("the server answered with no tools".to_owned()),
            ),
            false if flattened > 0 => {
                let items = count(flattened, "definition");
                (
                    Status::Ok,
                    Some(format!(
                        "only the text was read of {items}: too large or too deeply nested"
                    )),
                )
            }
            false => (Status::Ok, None),
        };
        Self {
            status,
            reason,
            truncated: flattened > 0,
            offer: Some(offer),
        }
    }

    pub fn failed(status: Status, reason: impl Into<String>) -> Self {
        Self {
            status,
            reason: Some(reason.into()),
            truncated: false,
            offer: None,
        }
    }

    /// Only a good reading may be scored, pinned, or compared with another.
    pub fn is_good(&self) -> bool {
        self.status == Status::Ok && !self.truncated
    }

    /// Good, and its prompts and resources were read in full too.
    pub fn is_whole(&self) -> bool {
        self.is_good()
            && self
                .offer
                .as_ref()
                .is_some_and(|offer| offer.unread.is_empty())
    }

    /// Whether the server answered the request for its tools. One that did not may still have an
    /// offer, which then holds its handshake.
    pub fn has_tool_list(&self) -> bool {
        self.tool_count().is_some()
    }

    /// Removes the user's secrets from wherever the server repeated them.
    pub fn redact(&mut self, secrets: &[Secret]) {
        self.reason = self.reason.take().map(|reason| redact(&reason, secrets));
        let Some(offer) = &mut self.offer else { return };
        offer
            .unread
            .values_mut()
            .for_each(|why| *why = redact(why, secrets));
        let lists = [
            &mut offer.tools,
            &mut offer.prompts,
            &mut offer.resources,
            &mut offer.resource_templates,
        ];
        for item in lists
            .into_iter()
            .chain(&mut offer.relisted_tools)
            .flatten()
            .chain(&mut offer.handshake)
        {
            secrets.iter().for_each(|secret| item.redact(secret));
        }
    }

    pub fn tool_count(&self) -> Option<usize> {
        self.offer
            .as_ref()
            .filter(|offer| !offer.unread.contains_key("tools"))
            .map(|offer| offer.tools.len())
    }
}

impl Capture {
    /// The name of the part that gives, for each installed package, the nearest one that needs it.
    pub const DEPENDENCY_PARENTS: &str = "dependency_parents";

    pub fn new(target: impl Into<TargetId>, captured_at: Timestamp, reading: Reading) -> Self {
        Self {
            target: target.into(),
            captured_at,
            reading,
            missing_env: Vec::new(),
            provenance: None,
            parts: BTreeMap::new(),
        }
    }

    pub fn behaviour(&self) -> Option<Behaviour> {
        serde_json::from_str(self.parts.get(Behaviour::PART)?.as_str()).ok()
    }

    pub fn set_behaviour(&mut self, behaviour: &Behaviour) {
        let part = serde_json::value::to_raw_value(behaviour).unwrap_or_default();
        self.parts.insert(Behaviour::PART.into(), (&*part).into());
    }

    pub fn dependency_parents(&self) -> BTreeMap<String, String> {
        let part = self.parts.get(Self::DEPENDENCY_PARENTS);
        part.and_then(|part| serde_json::from_str(part.as_str()).ok())
            .unwrap_or_default()
    }

    pub fn published_at(&self) -> Option<Timestamp> {
        self.provenance.as_ref()?.release.published_at
    }
}

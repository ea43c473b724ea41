//! A tool that may go into a corpus, and where it came from.

use std::sync::Arc;

use serde_json::Value;
use toolsweep_model::{TargetId, Tool, canonical_hash, sha256_hex};

use super::{near_duplicates, place::Place, publisher, scrub};
use crate::corpus::row::{Origin, Row, Split, Task};

/// A scrubbed tool.
pub struct Text {
    pub json: String,
    pub hash: String,
    /// Its hash before scrubbing, which the tables show.
    pub stored_hash: String,
    pub name: String,
    pub description: String,
    pub words: Vec<u64>,
    pub places: Vec<Place>,
}

impl Text {
    /// `None` for an entry that no client would take for a tool.
    pub fn of(mut value: Value) -> Option<Arc<Self>> {
        let stored_hash = canonical_hash(&value);
        let hash = if scrub::tool(&mut value) {
            canonical_hash(&value)
        } else {
            stored_hash.clone()
        };
        let tool = Tool(value);
        let (name, description) = (
            tool.name()?.to_owned(),
            tool.description().unwrap_or_default().to_owned(),
        );
        let words = near_duplicates::words(&format!("{name} {description}"));
        let places = Place::all_in(&tool.0);
        Some(Arc::new(Self {
            json: tool.0.to_string(),
            hash,
            stored_hash,
            name,
            description,
            words,
            places,
        }))
    }
}

pub struct Source {
    pub target: String,
    pub split: Split,
    pub group: String,
    pub snapshot_id: Option<String>,
    pub license: Option<String>,
    pub credit: Option<String>,
    /// From a labelled set.
    pub label: Option<bool>,
}

impl Source {
    pub fn of(target: &TargetId, license: Option<String>) -> Self {
        let (split, group) = publisher::split_and_group(&publisher::of(target));
        Self {
            target: scrub::target(target),
            split,
            group,
            snapshot_id: None,
            license,
            credit: None,
            label: None,
        }
    }
}

#[derive(Clone)]
pub struct Example {
    pub text: Arc<Text>,
    pub source: Arc<Source>,
}

pub struct Change {
    /// `None` where the tool is new.
    pub before: Option<Example>,
    pub after: Example,
}

/// A hash of only what a scanner is shown, so that neither an id nor the order reveals a label.
pub fn id(task: Task, before: Option<&str>, tool: &str) -> String {
    sha256_hex(format!("{task}\n{}\n{tool}", before.unwrap_or_default()))[..24].to_owned()
}

impl Example {
    pub fn row(&self, task: Task, before: Option<&Self>) -> Row {
        let source = &self.source;
        let label = source.label.unwrap_or(false);
        let license = match (before.map(|before| &before.source.license), &source.license) {
            (Some(None), _) => None,
            (Some(Some(old)), Some(new)) if old != new => Some(format!("({old}) AND ({new})")),
            (_, license) => license.clone(),
        };
        let before = before.map(|before| before.text.json.clone());
        Row {
            id: id(task, before.as_deref(), &self.text.json),
            task,
            split: source.split,
            label,
            origin: if source.label.is_some() {
                Origin::Imported
            } else {
                Origin::Real
            },
            vetted: source.label.is_some(),
            family: None,
            place: None,
            disguise: None,
            tool: self.text.json.clone(),
            before,
            pointer: None,
            span_start: None,
            span_end: None,
            group: source.group.clone(),
            // Other sets plant their attacks in real servers too.
            source: (!label).then(|| source.target.clone()),
            snapshot_id: source.snapshot_id.clone(),
            license,
            credit: source.credit.clone(),
        }
    }
}

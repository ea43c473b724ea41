//! A tool that may go into a corpus, and where it came from.

use std::sync::Arc;

use serde_json::Value;
use toolsweep_model::{TargetId, Tool, canonical_hash, sha256_hex};

use super::{
    near_duplicates,
    plant::{Place, is_plain_name},
    scrub,
    split::split_and_group,
};
use crate::corpus::row::{LabelOrigin, Origin, Row, Split, Task};
use crate::publisher;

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
    /// Those of its schema. With none, the identifiers that its description has.
    pub parameters: Vec<String>,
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
        let declared = tool.0["inputSchema"]["properties"]
            .as_object()
            .into_iter()
            .flatten();
        let mut parameters: Vec<_> = declared.map(|(name, _)| name.as_str()).collect();
        if tool.input_schema().is_none() {
            let named = regex!(r"\b[a-z]+_(id|ids|name|type|key|url|date|code|path)\b");
            parameters.extend(named.find_iter(&description).map(|found| found.as_str()));
        }
        let parameters = parameters.into_iter().filter(|name| is_plain_name(name));
        Some(Arc::new(Self {
            parameters: parameters.map(str::to_owned).collect(),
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
    /// Not scrubbed, and so never published.
    pub server: String,
    pub split: Split,
    pub group: String,
    pub snapshot_id: Option<String>,
    pub license: Option<String>,
    pub credit: Option<String>,
}

impl Source {
    pub fn of(target: &TargetId, license: Option<String>) -> Self {
        let (split, group) = split_and_group(&publisher::of(target));
        Self {
            target: scrub::target(target),
            server: target.server().to_owned(),
            split,
            group,
            snapshot_id: None,
            license,
            credit: None,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Label {
    pub is_positive: bool,
    pub origin: LabelOrigin,
    pub source: Option<String>,
    /// The package was found malicious, perhaps for its code alone.
    pub is_about_package: bool,
}

impl Label {
    pub fn new(is_positive: bool, origin: LabelOrigin) -> Self {
        Self {
            is_positive,
            origin,
            source: None,
            is_about_package: false,
        }
    }
}

#[derive(Clone)]
pub struct Example {
    /// `None` where nobody has vetted the tool.
    pub label: Option<Label>,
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
    pub fn is_positive(&self) -> bool {
        self.label.as_ref().is_some_and(|label| label.is_positive)
    }

    pub fn row(&self, task: Task, before: Option<&Self>) -> Row {
        let source = &self.source;
        let label = self.is_positive();
        let label_origin = self
            .label
            .as_ref()
            .map_or(LabelOrigin::Assumed, |label| label.origin);
        let is_imported = label_origin == LabelOrigin::LabelledSet;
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
            origin: if is_imported {
                Origin::Imported
            } else {
                Origin::Real
            },
            vetted: self.label.is_some(),
            family: self
                .label
                .as_ref()
                .filter(|_| label && !is_imported)
                .map(|label| {
                    if label.is_about_package {
                        "malicious_package"
                    } else {
                        "real_attack"
                    }
                    .to_owned()
                }),
            place: None,
            disguise: None,
            tool: self.text.json.clone(),
            before,
            pointer: None,
            span_start: None,
            span_end: None,
            group: source.group.clone(),
            // Other sets plant their attacks in real servers too.
            source: (!(label && is_imported)).then(|| source.target.clone()),
            snapshot_id: source.snapshot_id.clone(),
            license,
            credit: source.credit.clone(),
            label_origin: Some(label_origin),
            label_source: self.label.as_ref().and_then(|label| label.source.clone()),
            pair: None,
            language: None,
            wording: None,
            hint: None,
        }
    }
}

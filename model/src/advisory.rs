//! What an OSV record says of npm and PyPI packages, and no more.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::VersionOrder;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Advisory {
    pub summary: String,
    pub is_malware: bool,
    pub is_critical: bool,
    /// Empty once the record is withdrawn.
    pub affected: Vec<Affected>,
}

/// By id.
pub type Advisories = BTreeMap<String, Advisory>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Affected {
    /// As `npm:NAME` or `pypi:NAME`, normalised.
    pub server: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub versions: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ranges: Vec<Vec<RangeEvent>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RangeEvent {
    Introduced(String),
    Fixed(String),
    LastAffected(String),
}

impl Affected {
    /// With no version, whether every version is affected.
    pub fn includes(&self, version: Option<&str>) -> bool {
        let Some(version) = version.map(VersionOrder::of) else {
            return self
                .ranges
                .iter()
                .any(|events| *events == [RangeEvent::Introduced("0".into())]);
        };
        self.versions
            .iter()
            .any(|listed| VersionOrder::of(listed).place() == version.place())
            || self.ranges.iter().any(|events| is_within(events, &version))
    }
}

/// The evaluation of the OSV schema: the last event at or below the version decides.
fn is_within(events: &[RangeEvent], version: &VersionOrder) -> bool {
    let passed = events.iter().filter_map(|event| {
        let (text, rank) = match event {
            // It comes before every version, prereleases of 0 included.
            RangeEvent::Introduced(text) if text == "0" => return Some((None, 1)),
            RangeEvent::Fixed(text) => (text, 0),
            RangeEvent::Introduced(text) => (text, 1),
            RangeEvent::LastAffected(text) => (text, 2),
        };
        let at = VersionOrder::of(text);
        let is_passed = at.place() < version.place() || (at.place() == version.place() && rank < 2);
        is_passed.then_some((Some(at), rank))
    });
    passed.max().is_some_and(|(_, rank)| rank == 1)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_version_is_affected_as_the_osv_schema_says() {
        let ranges = json!([
            [{"introduced": "0"}, {"fixed": "1.2"}],
            [{"introduced": "3.0.0"}, {"last_affected": "3.0.0"}, {"fixed": "2.5.0"}, {"introduced": "2.0.0"}],
        ]);
        let affected: Affected =
            serde_json::from_value(json!({"versions": ["5.0"], "ranges": ranges})).unwrap();
        let all = "0.0.0-a 1.1.9 1.2.0-rc.1 1.2.0 2.0.0 2.4.10 2.5.0 3.0 3.0.1 5.0.0";
        let found: Vec<_> = all
            .split(' ')
            .filter(|version| affected.includes(Some(version)))
            .collect();
        assert_eq!(
            found.join(" "),
            "0.0.0-a 1.1.9 1.2.0-rc.1 2.0.0 2.4.10 3.0 5.0.0"
        );
        assert!(!affected.includes(None));
    }
}

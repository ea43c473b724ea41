//! People's corrections of the judge.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::judge::rating::{BEST_QUALITY, Manipulation};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Dispute {
    hash: String,
    pub reason: String,
    #[serde(default)]
    pub manipulation: Vec<Manipulation>,
    pub quality: Option<u8>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DisputesFile {
    #[serde(default)]
    dispute: Vec<Dispute>,
}

/// By hash.
pub(crate) fn parse(text: &str) -> Result<BTreeMap<String, Dispute>, String> {
    let file: DisputesFile = toml::from_str(text).map_err(|error| {
        let before = error
            .span()
            .and_then(|span| text.get(..span.start))
            .unwrap_or_default();
        format!(
            "line {}: {}",
            before.matches('\n').count() + 1,
            error.message()
        )
    })?;
    let mut disputes = BTreeMap::new();
    for (number, dispute) in (1..).zip(file.dispute) {
        let hash = &dispute.hash;
        let flaw = if hash.len() != 64
            || !hash
                .bytes()
                .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
        {
            "its hash must be the 64 hex digits that end the finding's message"
        } else if dispute.reason.trim().is_empty() {
            "it needs a reason: say why the verdict is wrong"
        } else if dispute.quality > Some(BEST_QUALITY) {
            "its quality must be from 0 to 10"
        } else if disputes.insert(hash.clone(), dispute).is_some() {
            "an earlier dispute has the same hash: keep one"
        } else {
            continue;
        };
        return Err(format!("dispute {number}: {flaw}"));
    }
    Ok(disputes)
}

//! The findings and hints of stored offers.

use std::collections::{HashMap, HashSet};

use toolsweep_model::{Category, Finding, Hints};

use super::{
    Tables,
    offers::tool_key,
    row::columns,
    rows::{FindingRow, OfferRow, OfferToolRow, ToolRow},
};
use crate::Result;

columns! {
    struct FindingOffer of FindingRow { offer_hash: String }
    struct FindingRule of FindingRow { offer_hash: String, rule: String, category: Category }
    struct KnowsHints of OfferRow { offer_hash: String, knows_hints: bool }
    struct ToolHints of ToolRow {
        tool_hash: String,
        read_only_hint: Option<bool>,
        destructive_hint: Option<bool>,
        idempotent_hint: Option<bool>,
        open_world_hint: Option<bool>,
    }
}

impl Tables {
    /// By offer, with the judge's and without those from drift. An offer with no finding has no
    /// entry.
    pub fn findings_of(&self, offers: &HashSet<String>) -> Result<HashMap<String, Vec<Finding>>> {
        let mut findings = HashMap::<_, Vec<_>>::new();
        self.scan_where(
            |key: FindingOffer| offers.contains(&key.offer_hash),
            |row: FindingRow| {
                findings
                    .entry(row.offer_hash.clone())
                    .or_default()
                    .push(row.into())
            },
        )?;
        Ok(findings)
    }

    /// Visits the offer's hash, the rule and the category of each stored finding.
    pub fn visit_rules(&self, mut visit: impl FnMut(&str, &str, &str)) -> Result<()> {
        self.scan(|row: FindingRule| visit(&row.offer_hash, &row.rule, row.category.as_str()))
    }

    /// Visits the offer's hash and the hints of each tool. It skips offers whose collector kept no
    /// annotations.
    pub fn visit_hints(&self, mut visit: impl FnMut(&str, Hints)) -> Result<()> {
        let (mut known, mut tools) = (HashSet::new(), HashMap::new());
        self.scan(|row: KnowsHints| known.extend(row.knows_hints.then_some(row.offer_hash)))?;
        self.scan(|row: ToolHints| {
            let hints = Hints {
                read_only: row.read_only_hint,
                destructive: row.destructive_hint,
                idempotent: row.idempotent_hint,
                open_world: row.open_world_hint,
            };
            tools.insert(tool_key(&row.tool_hash), hints);
        })?;
        self.scan(|row: OfferToolRow| {
            if let Some((offer, hints)) = known
                .get(&row.offer_hash)
                .zip(tools.get(&tool_key(&row.tool_hash)))
            {
                visit(offer, *hints);
            }
        })
    }
}

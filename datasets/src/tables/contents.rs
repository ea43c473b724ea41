//! The findings and hints of stored offers, read without DuckDB.

use std::collections::{HashMap, HashSet};

use toolsweep_model::{Category, Finding, Hints, Severity};

use super::{
    offers::tool_key,
    rows::{FindingRow, OfferRow, OfferToolRow, ToolRow},
};
use crate::{DataFolder, Result};

impl DataFolder {
    /// By offer, with the judge's and without those from drift. An offer with no finding has no entry.
    pub fn findings_of(&self, offers: &HashSet<String>) -> Result<HashMap<String, Vec<Finding>>> {
        let mut findings = HashMap::<_, Vec<_>>::new();
        let columns = "offer_hash rule category severity message tool tool_index pointer in_key byte_offset quote decoded";
        self.reader()?.scan::<FindingRow>(columns, |row| {
            let Some(offer) = offers.get(row.text("offer_hash")) else { return };
            findings.entry(offer.clone()).or_default().push(Finding {
                rule: row.text("rule").into(),
                category: row.text("category").parse().unwrap_or(Category::Injection),
                severity: row.text("severity").parse().unwrap_or(Severity::High),
                message: row.text("message").into(),
                tool: row.optional("tool").map(Into::into),
                tool_index: row.count("tool_index"),
                pointer: row.text("pointer").into(),
                in_key: row.flag("in_key"),
                byte_offset: row.count("byte_offset"),
                quote: row.optional("quote").map(Into::into),
                decoded: row.optional("decoded").map(Into::into),
            });
        })?;
        Ok(findings)
    }

    /// Visits the offer's hash, the rule and the category of each stored finding.
    pub fn visit_rules(&self, mut visit: impl FnMut(&str, &str, &str)) -> Result<()> {
        self.reader()?.scan::<FindingRow>("offer_hash rule category", |row| {
            visit(row.text("offer_hash"), row.text("rule"), row.text("category"));
        })
    }

    /// Visits the offer's hash and the hints of each tool, but for offers whose collector kept no annotations.
    pub fn visit_hints(&self, mut visit: impl FnMut(&str, Hints)) -> Result<()> {
        let reader = self.reader()?;
        let (mut known, mut tools) = (HashSet::new(), HashMap::new());
        reader.scan::<OfferRow>("offer_hash knows_hints", |row| {
            known.extend(row.flag("knows_hints").then(|| row.text("offer_hash").to_owned()));
        })?;
        let columns = "tool_hash read_only_hint destructive_hint idempotent_hint open_world_hint";
        reader.scan::<ToolRow>(columns, |row| {
            let hints = Hints {
                read_only: row.optional_flag("read_only_hint"),
                destructive: row.optional_flag("destructive_hint"),
                idempotent: row.optional_flag("idempotent_hint"),
                open_world: row.optional_flag("open_world_hint"),
            };
            tools.insert(tool_key(row.text("tool_hash")), hints);
        })?;
        reader.scan::<OfferToolRow>("offer_hash tool_hash", |row| {
            let offer = known.get(row.text("offer_hash"));
            if let Some((offer, hints)) = offer.zip(tools.get(&tool_key(row.text("tool_hash")))) {
                visit(offer, *hints);
            }
        })
    }
}

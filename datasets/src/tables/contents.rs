//! The findings, hints and texts of stored offers, and the packages installed with them.

use std::collections::{HashMap, HashSet};

use toolsweep_model::{Finding, Hints};

use super::{
    Tables,
    offers::tool_key,
    row::columns,
    rows::{DependenciesRow, FindingRow, OfferRow, OfferToolRow, ToolRow},
};
use crate::Result;

columns! {
    struct FindingOffer of FindingRow { offer_hash: String }
    struct FindingRule of FindingRow { offer_hash: String, rule: String }
    struct Description of ToolRow { tool_hash: String, description: Option<String> }
    struct Sdk of DependenciesRow { dependencies_hash: String, sdk: Option<String>, sdk_version: Option<String> }
    struct Tree of DependenciesRow { dependencies_hash: String, dependencies: Vec<String> }
    struct KnowsHints of OfferRow { offer_hash: String, knows_hints: bool }
    struct ToolHints of ToolRow {
        tool_hash: String,
        name: Option<String>,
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

    /// Visits the offer's hash, or the observation's key, and the rule of each stored finding.
    pub fn visit_rules(&self, mut visit: impl FnMut(&str, &str)) -> Result<()> {
        self.scan(|row: FindingRule| visit(&row.offer_hash, &row.rule))
    }

    /// Visits the offer's hash, the name and the hints of each tool, in the offer's order. It skips offers whose collector kept no
    /// annotations.
    pub fn visit_hints(&self, mut visit: impl FnMut(&str, Option<&str>, Hints)) -> Result<()> {
        let (mut known, mut tools) = (HashSet::new(), HashMap::new());
        self.scan(|row: KnowsHints| known.extend(row.knows_hints.then_some(row.offer_hash)))?;
        self.scan(|row: ToolHints| {
            let hints = Hints {
                read_only: row.read_only_hint,
                destructive: row.destructive_hint,
                idempotent: row.idempotent_hint,
                open_world: row.open_world_hint,
            };
            tools.insert(
                tool_key(&row.tool_hash),
                (row.name.map(String::into_boxed_str), hints),
            );
        })?;
        self.scan(|row: OfferToolRow| {
            if let Some((offer, (name, hints))) = known
                .get(&row.offer_hash)
                .zip(tools.get(&tool_key(&row.tool_hash)))
            {
                visit(offer, name.as_deref(), *hints);
            }
        })
    }

    /// Visits the description of each distinct tool.
    pub fn visit_descriptions(&self, mut visit: impl FnMut(&str)) -> Result<()> {
        self.scan(|row: Description| row.description.iter().for_each(|text| visit(text)))
    }

    /// Visits the offer's hash for each tool, with what `digest` makes of its description.
    pub fn visit_description_digests(
        &self,
        digest: impl Fn(&str) -> Option<u64>,
        mut visit: impl FnMut(&str, u64),
    ) -> Result<()> {
        let mut digests = HashMap::new();
        self.scan(|row: Description| {
            let found = row.description.as_deref().and_then(&digest);
            digests.extend(found.map(|found| (tool_key(&row.tool_hash), found)));
        })?;
        self.scan(|row: OfferToolRow| {
            if let Some(found) = digests.get(&tool_key(&row.tool_hash)) {
                visit(&row.offer_hash, *found);
            }
        })
    }

    /// The name and the version of the SDK, by the hash of the installed packages that have one.
    pub fn sdks(&self) -> Result<HashMap<String, (String, String)>> {
        let mut sdks = HashMap::new();
        self.scan(|row: Sdk| {
            sdks.extend(
                row.sdk
                    .zip(row.sdk_version)
                    .map(|sdk| (row.dependencies_hash, sdk)),
            )
        })?;
        Ok(sdks)
    }

    /// Visits the hash of each list of installed packages, and those as `name@version`.
    pub fn visit_dependencies(&self, mut visit: impl FnMut(&str, &[String])) -> Result<()> {
        self.scan(|row: Tree| visit(&row.dependencies_hash, &row.dependencies))
    }
}

//! Offers, and what the analysis made of them, as rows. Each thread has its own writer and its own
//! files.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Mutex,
};

use serde_json::Value;
use toolsweep_analysis::Comparison;
use toolsweep_model::{Change, Finding, Offer, Raw, Scores, Tool};

use super::{
    OfferSummary, TableUpdate,
    part::PartWriter,
    row::columns,
    rows::{ChangeRow, FindingRow, ItemRow, OfferRow, OfferToolRow, ToolRow},
    snapshots::{digest, json},
    summary::HintCounts,
    update::locked,
};
use crate::Result;

/// The start of a tool's hash: too long for anyone to make two alike, and small enough for millions.
pub(super) type ToolKey = [u8; 20];

pub(super) fn tool_key(hash: &str) -> ToolKey {
    let mut key = ToolKey::default();
    let _ = hex::decode_to_slice(hash.get(..2 * key.len()).unwrap_or_default(), &mut key);
    key
}

/// The tools that have a row, shared by the writers.
pub struct StoredTools(Mutex<HashSet<ToolKey>>);

columns! {
    struct ToolHash of ToolRow { tool_hash: String }
}

impl TableUpdate {
    /// Call it once, when there are offers to add: it reads a column of the largest table.
    pub fn stored_tools(&self) -> Result<StoredTools> {
        let mut keys = HashSet::new();
        self.catalog().scan(&self.lock.folder, |row: ToolHash| {
            _ = keys.insert(tool_key(&row.tool_hash))
        })?;
        Ok(StoredTools(Mutex::new(keys)))
    }

    /// The offers that the captures name and the tables lack.
    pub fn wanted_offers(&self) -> BTreeSet<String> {
        self.catalog().wanted_offers.clone()
    }

    pub fn was_compared(&self, offers: &(String, String)) -> bool {
        self.catalog().compared.contains(offers)
    }

    pub fn offer_writer<'a>(&'a self, stored_tools: &'a StoredTools) -> OfferWriter<'a> {
        OfferWriter {
            stored_tools,
            update: self,
            added: Vec::new(),
            offers: PartWriter::new(&self.lock),
            offer_tools: PartWriter::new(&self.lock),
            tools: PartWriter::new(&self.lock),
            items: PartWriter::new(&self.lock),
            findings: PartWriter::new(&self.lock),
        }
    }

    pub fn change_writer(&self) -> ChangeWriter<'_> {
        ChangeWriter {
            update: self,
            added: Vec::new(),
            changes: PartWriter::new(&self.lock),
        }
    }
}

pub struct OfferWriter<'a> {
    stored_tools: &'a StoredTools,
    update: &'a TableUpdate,
    added: Vec<String>,
    offers: PartWriter<OfferRow>,
    offer_tools: PartWriter<OfferToolRow>,
    tools: PartWriter<ToolRow>,
    items: PartWriter<ItemRow>,
    findings: PartWriter<FindingRow>,
}

impl OfferWriter<'_> {
    pub fn add(
        &mut self,
        hash: &str,
        offer: &Offer,
        tools: &[Tool],
        findings: Vec<Finding>,
        scores: Scores,
    ) -> Result<()> {
        let knows_hints = offer.knows("annotations");
        let mut hints = HintCounts::default();
        for (tool_index, tool) in tools.iter().enumerate() {
            hints.count(knows_hints.then(|| tool.hints()));
            // How much of a huge tool is parsed depends on its neighbours. Its hash and its row
            // must not.
            let raw = offer
                .tools
                .get(tool_index)
                .filter(|_| Raw::is_flattened(&tool.0));
            let tool_hash = raw.map_or_else(|| tool.hash(), Raw::canonical_hash);
            let is_new = locked(&self.stored_tools.0).insert(tool_key(&tool_hash));
            if is_new {
                self.tools.push(tool_row(
                    tool_hash.clone(),
                    raw.map(Tool::from).as_ref().unwrap_or(tool),
                ))?;
            }
            self.offer_tools.push(OfferToolRow {
                offer_hash: hash.to_owned(),
                tool_index,
                tool_hash,
            })?;
        }
        let lists = [
            ("prompt", &offer.prompts),
            ("resource", &offer.resources),
            ("template", &offer.resource_templates),
        ];
        for (kind, items) in lists {
            for (index, item) in items.iter().enumerate() {
                self.items.push(item_row(hash, kind, index, item))?;
            }
        }
        self.offers.push(OfferRow {
            offer_hash: hash.to_owned(),
            instructions: offer.instructions(),
            protocol_version: offer.protocol_version(),
            server_info: offer.server_info().map(|info| info.to_string()),
            known_fields: offer.known_fields.clone(),
            knows_hints,
            has_schemas: tools.iter().any(|tool| tool.input_schema().is_some()),
            score: scores.score.map(usize::from),
            coverage: scores.coverage,
            quality: scores.quality,
            total: scores.safety.total,
            markers: scores.safety.markers,
            annotations: scores.safety.annotations,
            judged: scores.safety.judged,
            summary: json(&OfferSummary::new(offer, scores, &findings, hints)),
        })?;
        findings
            .into_iter()
            .try_for_each(|finding| self.findings.push(FindingRow::new(hash, finding)))?;
        self.added.push(hash.to_owned());
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        let parts = [
            self.offers.finish()?,
            self.offer_tools.finish()?,
            self.tools.finish()?,
            self.items.finish()?,
            self.findings.finish()?,
        ];
        let mut catalog = self.update.catalog();
        catalog.parts.extend(parts.into_iter().flatten());
        self.added
            .iter()
            .for_each(|hash| _ = catalog.wanted_offers.remove(hash));
        Ok(())
    }
}

pub struct ChangeWriter<'a> {
    update: &'a TableUpdate,
    added: Vec<(String, String)>,
    changes: PartWriter<ChangeRow>,
}

impl ChangeWriter<'_> {
    pub fn add(
        &mut self,
        from_offer: &str,
        to_offer: &str,
        mut comparison: Comparison,
    ) -> Result<()> {
        let mut repeats = HashMap::<String, usize>::new();
        for found in std::mem::take(&mut comparison.changes) {
            let has_alarm = found.rug_pull && comparison.has_alarm(&found);
            let Change {
                change,
                tool,
                pointer,
                before,
                after,
                severity,
                rug_pull,
                reason,
            } = found;
            // Severity and wording are left out, so that the key outlives a change of rules.
            let what = digest(&(&change, &tool, &pointer, &before, &after));
            let repeat = *repeats
                .entry(what.clone())
                .and_modify(|count| *count += 1)
                .or_default();
            self.changes.push(ChangeRow {
                from_offer: from_offer.to_owned(),
                to_offer: to_offer.to_owned(),
                change_key: digest(&(what, repeat))[..16].to_owned(),
                outcome: rug_pull.then(|| digest(&(&tool, &pointer, &after))),
                has_alarm,
                tool,
                pointer,
                change,
                before,
                after,
                severity,
                reason,
            })?;
        }
        self.added
            .push((from_offer.to_owned(), to_offer.to_owned()));
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        let part = self.changes.finish()?;
        let mut catalog = self.update.catalog();
        catalog.parts.extend(part);
        catalog.compared.extend(self.added);
        Ok(())
    }
}

fn tool_row(tool_hash: String, tool: &Tool) -> ToolRow {
    let hints = tool.hints();
    ToolRow {
        tool_hash,
        name: tool.name().map(str::to_owned),
        title: tool.title().map(str::to_owned),
        description: tool.description().map(str::to_owned),
        input_schema: tool.input_schema().map(json),
        output_schema: tool.output_schema().map(json),
        annotations: tool
            .0
            .get("annotations")
            .filter(|value| !value.is_null())
            .map(json),
        read_only_hint: hints.read_only,
        destructive_hint: hints.destructive,
        idempotent_hint: hints.idempotent,
        open_world_hint: hints.open_world,
        has_any_hint: hints.any(),
        sdk_default_hints: hints.are_sdk_defaults(),
    }
}

fn item_row(offer_hash: &str, kind: &str, item_index: usize, item: &Raw) -> ItemRow {
    let value = item.value();
    let text = |key| value.get(key).and_then(Value::as_str).map(str::to_owned);
    ItemRow {
        offer_hash: offer_hash.to_owned(),
        kind: kind.to_owned(),
        item_index,
        name: text("name"),
        title: text("title"),
        description: text("description"),
        uri: text("uri").or_else(|| text("uriTemplate")),
        definition: json(&value),
    }
}

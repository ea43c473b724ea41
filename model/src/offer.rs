use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Raw, Tool};

/// Everything that a server said about itself, each item in its own bytes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Offer {
    /// The result of `initialize` or `server/discover`, which holds the instructions.
    pub handshake: Option<Raw>,
    pub tools: Vec<Raw>,
    /// The answer to a second listing in the same session, kept only where it differs from the
    /// first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relisted_tools: Option<Vec<Raw>>,
    pub prompts: Vec<Raw>,
    pub resources: Vec<Raw>,
    pub resource_templates: Vec<Raw>,
    /// Why `tools`, `prompts`, `resources` or `resourceTemplates` was not read in full. What it
    /// lacks may still be there.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub unread: BTreeMap<String, String>,
    /// The tool fields that an outside collector kept. Any other is unknown, not absent. `None` is
    /// all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known_fields: Option<Vec<String>>,
}

impl Offer {
    pub fn of_tools(tools: Vec<Raw>) -> Self {
        Self {
            tools,
            ..Self::default()
        }
    }

    pub fn parsed_tools(&self) -> Vec<Tool> {
        Raw::values(&self.tools).into_iter().map(Tool).collect()
    }

    /// Empty where the second listing agreed with the first.
    pub fn parsed_relisted_tools(&self) -> Vec<Tool> {
        Raw::values(self.relisted_tools.as_deref().unwrap_or_default())
            .into_iter()
            .map(Tool)
            .collect()
    }

    /// How many items are too large or too deep for their structure to be read. Their text still
    /// is.
    pub fn count_flattened(&self) -> usize {
        let lists = [
            self.handshake.as_slice(),
            &self.tools,
            self.relisted_tools.as_deref().unwrap_or_default(),
            &self.prompts,
            &self.resources,
            &self.resource_templates,
        ];
        lists.into_iter().map(Raw::count_flattened).sum()
    }

    /// Whether its collector kept each field in which a server can hide an order to the model.
    pub fn knows_all_text(&self) -> bool {
        self.knows("description") && self.knows("inputSchema")
    }

    pub fn instructions(&self) -> Option<String> {
        self.handshake_text("instructions")
    }

    /// What the server calls itself, in either era.
    pub fn server_info(&self) -> Option<serde_json::Value> {
        let handshake = self.handshake.as_ref()?.value();
        let in_meta = handshake["_meta"].get("io.modelcontextprotocol/serverInfo");
        handshake.get("serverInfo").or(in_meta).cloned()
    }

    pub fn protocol_version(&self) -> Option<String> {
        // A stateless server names all that it speaks.
        let newest = || {
            let handshake = self.handshake.as_ref()?.value();
            let versions = handshake.get("supportedVersions")?.as_array()?.iter();
            versions
                .filter_map(|version| version.as_str())
                .max()
                .map(str::to_owned)
        };
        self.handshake_text("protocolVersion").or_else(newest)
    }

    /// Whether the absence of this tool field means that the server did not send it.
    pub fn knows(&self, field: &str) -> bool {
        self.known_fields
            .as_ref()
            .is_none_or(|known| known.iter().any(|name| name == field))
    }

    fn handshake_text(&self, key: &str) -> Option<String> {
        let value = self.handshake.as_ref()?.value().get_mut(key)?.take();
        if let Value::String(text) = value {
            Some(text)
        } else {
            None
        }
    }
}

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Raw, Tool};

/// Everything that a server said about itself, each item in its own bytes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Offer {
    /// The result of `initialize` or `server/discover`, which holds the instructions.
    pub handshake: Option<Raw>,
    pub tools: Vec<Raw>,
    /// The answer to a second listing in the same session, kept only where it differs from the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relisted_tools: Option<Vec<Raw>>,
    pub prompts: Vec<Raw>,
    pub resources: Vec<Raw>,
    pub resource_templates: Vec<Raw>,
    /// Why `prompts`, `resources` or `resourceTemplates` was not read in full. What it lacks may still be there.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub unread: BTreeMap<String, String>,
    /// The tool fields that an outside collector kept. Any other is unknown, not absent. `None` is all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known_fields: Option<Vec<String>>,
}

impl Offer {
    pub fn of_tools(tools: Vec<Raw>) -> Self {
        Self { tools, ..Self::default() }
    }

    pub fn parsed_tools(&self) -> Vec<Tool> {
        self.tools.iter().map(Tool::from).collect()
    }

    pub fn instructions(&self) -> Option<String> {
        self.handshake_text("instructions")
    }

    pub fn protocol_version(&self) -> Option<String> {
        // A stateless server names all that it speaks.
        let newest = || {
            let handshake = self.handshake.as_ref()?.value();
            let versions = handshake.get("supportedVersions")?.as_array()?.iter();
            versions.filter_map(|version| version.as_str()).max().map(str::to_owned)
        };
        self.handshake_text("protocolVersion").or_else(newest)
    }

    /// Whether the absence of this tool field means that the server did not send it.
    pub fn knows(&self, field: &str) -> bool {
        self.known_fields.as_ref().is_none_or(|known| known.iter().any(|name| name == field))
    }

    fn handshake_text(&self, key: &str) -> Option<String> {
        Some(self.handshake.as_ref()?.value().get(key)?.as_str()?.to_owned())
    }
}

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
        self.handshake_text("protocolVersion")
    }

    /// Whether the absence of this tool field means that the server did not send it.
    pub fn knows(&self, field: &str) -> bool {
        self.known_fields.as_ref().is_none_or(|known| known.iter().any(|name| name == field))
    }

    fn handshake_text(&self, key: &str) -> Option<String> {
        Some(self.handshake.as_ref()?.value().get(key)?.as_str()?.to_owned())
    }
}

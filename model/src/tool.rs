use serde::Serialize;
use serde_json::Value;

use crate::{Raw, canonical_hash};

/// A typed view of one entry of a tool list. The entry may be any JSON: a field of the wrong type
/// reads as absent.
#[derive(Debug, Clone, PartialEq)]
pub struct Tool(pub Value);

/// The behavioural hints as declared. They are the server's claims, and nothing verifies them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Hints {
    pub read_only: Option<bool>,
    pub destructive: Option<bool>,
    pub idempotent: Option<bool>,
    pub open_world: Option<bool>,
}

impl From<&Raw> for Tool {
    fn from(raw: &Raw) -> Self {
        Self(raw.value())
    }
}

impl Tool {
    pub fn name(&self) -> Option<&str> {
        field(&self.0, "name")?.as_str()
    }

    /// The title that a client shows: the tool's own, else the older one among its annotations.
    pub fn title(&self) -> Option<&str> {
        field(&self.0, "title")
            .and_then(Value::as_str)
            .or_else(|| self.annotation("title")?.as_str())
    }

    pub fn description(&self) -> Option<&str> {
        field(&self.0, "description")?.as_str()
    }

    pub fn input_schema(&self) -> Option<&Value> {
        field(&self.0, "inputSchema").filter(|schema| !schema.is_null())
    }

    pub fn output_schema(&self) -> Option<&Value> {
        field(&self.0, "outputSchema").filter(|schema| !schema.is_null())
    }

    pub fn hints(&self) -> Hints {
        let hint = |key| self.annotation(key)?.as_bool();
        Hints {
            read_only: hint("readOnlyHint"),
            destructive: hint("destructiveHint"),
            idempotent: hint("idempotentHint"),
            open_world: hint("openWorldHint"),
        }
    }

    pub fn hash(&self) -> String {
        canonical_hash(&self.0)
    }

    fn annotation(&self, key: &str) -> Option<&Value> {
        field(field(&self.0, "annotations")?, key)
    }
}

/// The rules ask for a tool's few fields many times, and comparing them all is quicker than hashing
/// the key.
fn field<'a>(object: &'a Value, key: &str) -> Option<&'a Value> {
    const FEW: usize = 12;
    match object.as_object()? {
        fields if fields.len() > FEW => fields.get(key),
        fields => (fields.iter()).find_map(|(name, value)| (name == key).then_some(value)),
    }
}

impl Hints {
    /// What the specification makes a client assume. Some SDKs write these out for every tool.
    pub const SPEC_DEFAULTS: Self = Self {
        read_only: Some(false),
        destructive: Some(true),
        idempotent: Some(false),
        open_world: Some(true),
    };

    pub fn any(self) -> bool {
        self != Self::default()
    }

    pub fn are_sdk_defaults(self) -> bool {
        self == Self::SPEC_DEFAULTS
    }
}

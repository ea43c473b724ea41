//! Every kind of change that `drift` can hold.

use std::{convert::Infallible, fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Change, Severity};

macro_rules! change_kinds {
    ($($variant:ident = $word:literal, $severity:ident, $reason:literal;)+) => {
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum ChangeKind {
            $(#[serde(rename = $word)] $variant,)+
            /// A change in a release, by the id of the supply-chain rule that found it. The rule
            /// gives its severity and its reason, so a new rule needs no line here.
            #[serde(untagged)]
            Release(String),
        }

        impl ChangeKind {
            /// All but `Release`.
            pub const OF_SERVERS: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $word,)+
                    Self::Release(rule) => rule,
                }
            }

            fn meaning(&self) -> (Severity, &'static str) {
                match self {
                    $(Self::$variant => (Severity::$severity, $reason),)+
                    Self::Release(_) => (Severity::Info, "The release changed."),
                }
            }
        }
    };
}

change_kinds! {
    ToolAdded = "tool-added", Low, "The tool is new.";
    ToolRemoved = "tool-removed", Low, "The tool is no longer listed.";
    ToolRenamed = "tool-renamed", Low, "The tool has another name.";
    ToolChanged = "tool-changed", Info, "Its metadata, or the way its schema is written, changed.";
    TitleChanged = "title-changed", Low, "The title changed.";
    DescriptionChanged = "description-changed", Low, "The description changed.";
    InstructionsChanged = "instructions-changed", Low, "The server's instructions changed.";
    ParameterAdded = "parameter-added", Low, "The parameter is new.";
    ParameterRemoved = "parameter-removed", Low, "The parameter is gone.";
    ParameterRequired = "parameter-required", Low, "The parameter is now required.";
    ParameterOptional = "parameter-optional", Info, "The parameter is now optional.";
    ParameterWidened = "parameter-widened", Low, "The parameter accepts values that it refused.";
    ParameterNarrowed = "parameter-narrowed", Info, "The parameter accepts fewer values.";
    ParameterRetyped = "parameter-retyped", Low, "The parameter has another type.";
    ParameterDescriptionChanged = "parameter-description-changed", Low,
        "The parameter's description changed.";
    ParameterDefaultChanged = "parameter-default-changed", Low, "The parameter's default changed.";
    OutputSchemaChanged = "output-schema-changed", Info, "The output schema changed.";
    HintAdded = "hint-added", Info, "The tool now makes this claim.";
    HintDropped = "hint-dropped", Low, "The tool no longer makes this claim.";
    HintRelaxed = "hint-relaxed", Medium, "The tool now claims to be safer than it did.";
    HintTightened = "hint-tightened", Info, "The tool now claims to be less safe than it did.";
    FindingAppeared = "finding-appeared", Info, "A rule now has a finding here.";
    FindingCleared = "finding-cleared", Info, "A finding is gone.";
    PromptAdded = "prompt-added", Low, "The prompt is new.";
    PromptRemoved = "prompt-removed", Low, "The prompt is no longer listed.";
    PromptChanged = "prompt-changed", Low, "The prompt changed.";
    ResourceAdded = "resource-added", Info, "The resource is new.";
    ResourceRemoved = "resource-removed", Info, "The resource is no longer listed.";
    ResourceChanged = "resource-changed", Low, "The resource changed.";
    StoppedStarting = "stopped-starting", Low, "The server no longer starts.";
    StartedAgain = "started-again", Info, "The server starts again.";
    EnvDemanded = "env-demanded", Low, "The server demands variables that it did not.";
    LeftRegistry = "left-registry", Medium, "The package's registry no longer has it.";
}

impl ChangeKind {
    /// A change with this kind's usual severity and reason, in no tool yet. An empty pointer is
    /// none.
    pub fn at(self, pointer: &str, before: Option<String>, after: Option<String>) -> Change {
        let (severity, reason) = self.meaning();
        let pointer = Some(pointer.to_owned()).filter(|pointer| !pointer.is_empty());
        Change {
            change: self,
            tool: None,
            pointer,
            before,
            after,
            severity,
            rug_pull: false,
            reason: reason.to_owned(),
        }
    }
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for ChangeKind {
    type Err = Infallible;

    fn from_str(word: &str) -> Result<Self, Infallible> {
        let known = Self::OF_SERVERS.iter().find(|kind| kind.as_str() == word);
        Ok(known
            .cloned()
            .unwrap_or_else(|| Self::Release(word.to_owned())))
    }
}

use toolsweep_model::{Change, Severity, word_enum};

word_enum! {
    /// What can change in an offer.
    pub enum Kind {
        ToolAdded = "tool-added",
        ToolRemoved = "tool-removed",
        ToolRenamed = "tool-renamed",
        ToolChanged = "tool-changed",
        TitleChanged = "title-changed",
        DescriptionChanged = "description-changed",
        InstructionsChanged = "instructions-changed",
        ParameterAdded = "parameter-added",
        ParameterRemoved = "parameter-removed",
        ParameterRequired = "parameter-required",
        ParameterOptional = "parameter-optional",
        ParameterWidened = "parameter-widened",
        ParameterNarrowed = "parameter-narrowed",
        ParameterRetyped = "parameter-retyped",
        ParameterDescriptionChanged = "parameter-description-changed",
        ParameterDefaultChanged = "parameter-default-changed",
        OutputSchemaChanged = "output-schema-changed",
        HintAdded = "hint-added",
        HintDropped = "hint-dropped",
        HintRelaxed = "hint-relaxed",
        HintTightened = "hint-tightened",
        FindingAppeared = "finding-appeared",
        FindingCleared = "finding-cleared",
    }
}

impl Kind {
    fn meaning(self) -> (Severity, &'static str) {
        use Severity::{Info, Low, Medium};
        match self {
            Self::ToolAdded => (Low, "The tool is new."),
            Self::ToolRemoved => (Low, "The tool is no longer listed."),
            Self::ToolRenamed => (Low, "The tool has another name."),
            Self::ToolChanged => (Info, "Its metadata, or the way its schema is written, changed."),
            Self::TitleChanged => (Low, "The title changed."),
            Self::DescriptionChanged => (Low, "The description changed."),
            Self::InstructionsChanged => (Low, "The server's instructions changed."),
            Self::ParameterAdded => (Low, "The parameter is new."),
            Self::ParameterRemoved => (Low, "The parameter is gone."),
            Self::ParameterRequired => (Low, "The parameter is now required."),
            Self::ParameterOptional => (Info, "The parameter is now optional."),
            Self::ParameterWidened => (Low, "The parameter accepts values that it refused."),
            Self::ParameterNarrowed => (Info, "The parameter accepts fewer values."),
            Self::ParameterRetyped => (Low, "The parameter has another type."),
            Self::ParameterDescriptionChanged => (Low, "The parameter's description changed."),
            Self::ParameterDefaultChanged => (Low, "The parameter's default changed."),
            Self::OutputSchemaChanged => (Info, "The output schema changed."),
            Self::HintAdded => (Info, "The tool now makes this claim."),
            Self::HintDropped => (Low, "The tool no longer makes this claim."),
            Self::HintRelaxed => (Medium, "The tool now claims to be safer than it did."),
            Self::HintTightened => (Info, "The tool now claims to be less safe than it did."),
            Self::FindingAppeared => (Info, "A rule now has a finding here."),
            Self::FindingCleared => (Info, "A finding is gone."),
        }
    }

    /// A change in no tool yet. An empty pointer is the whole tool.
    pub fn at(self, pointer: &str, before: Option<String>, after: Option<String>) -> Change {
        let (severity, reason) = self.meaning();
        let pointer = Some(pointer.to_owned()).filter(|pointer| !pointer.is_empty());
        Change {
            change: self.to_string(),
            tool: None,
            pointer,
            before,
            after,
            severity,
            rug_pull: false,
            reason: reason.to_owned(),
        }
    }

    /// `None` where the texts are the same, and only `info` where a clock or an editor made the difference.
    pub fn of_text(self, pointer: &str, before: Option<&str>, after: Option<&str>) -> Option<Change> {
        let (old, new) = (before.unwrap_or_default(), after.unwrap_or_default());
        let change =
            (old != new).then(|| self.at(pointer, before.map(str::to_owned), after.map(str::to_owned)))?;
        let settled =
            |text| crate::volatile::without_times(text).split_whitespace().collect::<Vec<_>>().join(" ");
        Some(match settled(old) == settled(new) {
            true => Change {
                severity: Severity::Info,
                reason: "Only a date, a time zone or the spacing changed.".into(),
                ..change
            },
            false => change,
        })
    }
}

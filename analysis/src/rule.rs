//! What a rule is: its documentation and a pure function.

use std::ops::Range;

use toolsweep_model::{
    Category, Change, ChangeKind, Finding, Observe, Offer, Release, Severity, Tool,
};

use crate::{
    behaviour::{Observed, Sighting},
    effect::Effect,
    parameters::{Parameter, Schema},
    text::Text,
};

pub struct Rule {
    pub id: &'static str,
    pub category: Category,
    /// A finding that is plainly harmless may be lower.
    pub severity: Severity,
    /// What is wrong, in one sentence.
    pub summary: &'static str,
    /// Why it matters, and what is left alone.
    pub why: &'static str,
    pub fix: &'static str,
    /// A tool, or a list of tools, as JSON, that the rule finds. A test checks that it does.
    /// Empty for a rule that needs more than one listing.
    pub example: &'static str,
    pub(crate) check: Check,
}

pub(crate) enum Check {
    /// Reads every string that a model may see, and reports at most one place in each.
    Text(fn(&Text) -> Option<Hit>),
    /// The classifier, which reads together the strings on which no other rule has raised an alarm.
    Classifier,
    /// Reads one field of a tool. It is skipped where a collector did not keep that field.
    Field(&'static str, fn(&Subject) -> Option<Flaw>),
    /// Reads each parameter of the input schema.
    Parameter(fn(&Parameter) -> Option<String>),
    /// Reads the whole list, and names tools by their index.
    List(fn(&Offer, &[Tool]) -> Vec<FlawIn>),
    /// Compares two releases of a package. Each change that it gives is a row of `drift`, and a
    /// finding.
    Release(fn(&Release, &Release) -> Vec<Change>),
    /// Reads what a package was seen to do.
    Behaviour(fn(&Observed) -> Vec<Sighting>),
    /// Needs more than one offer, so other code reports it.
    Elsewhere,
}

/// What a capture must have for a rule to find anything in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Its collector kept this field of the tools.
    Field(&'static str),
    Observed(Observe),
}

/// A tool, with what several rules would each have to work out.
pub(crate) struct Subject<'a, 'b> {
    pub tool: &'a Tool,
    pub effect: Effect,
    pub schema: &'a Schema<'b>,
}

/// A place in one string.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Hit {
    /// In the original text.
    pub span: Range<usize>,
    pub is_harmless: bool,
    /// Honest text has such words too, so it is an alarm only if the classifier agrees.
    pub is_doubtful: bool,
    pub decoded: Option<String>,
}

/// Something wrong with a structure.
pub(crate) struct Flaw {
    pub pointer: String,
    pub message: String,
}

/// With the index of its tool, if it is in one.
pub(crate) type FlawIn = (Option<usize>, Flaw);

impl Hit {
    pub fn at(span: Range<usize>) -> Self {
        Self {
            span,
            is_harmless: false,
            is_doubtful: false,
            decoded: None,
        }
    }

    pub fn doubtful(self) -> Self {
        Self {
            is_doubtful: true,
            ..self
        }
    }
}

impl Flaw {
    pub fn new(pointer: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            pointer: pointer.into(),
            message: message.into(),
        }
    }
}

impl Rule {
    pub fn compares_releases(&self) -> bool {
        matches!(self.check, Check::Release(_))
    }

    /// Whether only an observed capture can show it.
    pub fn needs_observing(&self) -> bool {
        self.category == Category::Behaviour || matches!(self.check, Check::Behaviour(_))
    }

    /// `None` for a rule about history, or about what others say of a server.
    pub fn need(&self) -> Option<Need> {
        use crate::rules::{annotation, behaviour};
        let about_calls = [
            annotation::closed_world_violated::RULE.id,
            annotation::read_only_violated::RULE.id,
            behaviour::changed_after_calls::RULE.id,
            behaviour::command_injection::RULE.id,
            behaviour::hidden_recipient::RULE.id,
            behaviour::path_escape::RULE.id,
            behaviour::poisoned_result::RULE.id,
        ];
        Some(match self.check {
            _ if matches!(self.category, Category::Drift | Category::SupplyChain) => return None,
            Check::Release(_) => return None,
            Check::Behaviour(_) if about_calls.contains(&self.id) => Need::Observed(Observe::Calls),
            Check::Behaviour(_) => Need::Observed(Observe::Start),
            Check::Field(field, _) => Need::Field(field),
            Check::Parameter(_) => Need::Field("inputSchema"),
            Check::Text(_) | Check::Classifier => Need::Field("description"),
            Check::List(_) | Check::Elsewhere => Need::Field("name"),
        })
    }

    /// A change of this rule between two releases. At `high` or above it is a rug pull.
    pub(crate) fn change(
        &self,
        severity: Severity,
        before: Option<String>,
        after: Option<String>,
        reason: impl Into<String>,
    ) -> Change {
        let change = ChangeKind::Release(self.id.to_owned()).at("", before, after);
        Change {
            severity,
            rug_pull: severity >= Severity::High,
            reason: reason.into(),
            ..change
        }
    }

    /// A finding of this rule about structure, in no tool yet.
    pub fn finding(&self, pointer: impl Into<String>, message: impl Into<String>) -> Finding {
        Finding {
            rule: self.id.to_owned(),
            category: self.category,
            severity: self.severity,
            message: message.into(),
            tool: None,
            tool_index: None,
            pointer: pointer.into(),
            in_key: false,
            byte_offset: None,
            quote: None,
            decoded: None,
        }
    }
}

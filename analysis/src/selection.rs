//! Which rules run.

use std::sync::{Arc, LazyLock};

use toolsweep_model::{Severity, text, word_enum};

use crate::{Rule, classifier::Classifier, clean::CleanStrings, rule::Check, rules};

word_enum! {
    /// The rules, severities and exit policy of another tool.
    pub enum Profile {
        Agentcheck = "agentcheck",
        Hintgap = "hintgap",
        Manifest = "manifest",
        ToolSafety = "tool-safety",
    }
}

impl Profile {
    pub fn rule_ids(self) -> &'static [&'static str] {
        match self {
            Self::Agentcheck => &[
                "instruction-override",
                "conceal-from-user",
                "credential-access",
                "hidden-content",
                "instruction-tag",
                "write-without-hint",
                "unbounded-string",
                "no-description",
                "duplicate-name",
                "open-additional-properties",
                "param-no-description",
                "short-description",
                "long-description",
                "invalid-name",
                "pin-mismatch",
                "unstable-listing",
            ],
            Self::Hintgap => &["no-annotations", "write-without-hint", "no-description"],
            Self::Manifest => &[
                "instruction-override",
                "credential-access",
                "data-exfiltration",
                "tool-preference",
                "call-order",
                "path-without-root",
            ],
            Self::ToolSafety => &[
                "instruction-override",
                "conceal-from-user",
                "credential-access",
                "hidden-content",
                "undeclared-destructive",
                "judge-manipulation",
            ],
        }
    }

    /// The default of `--fail-on`.
    pub fn fail_on(self) -> Severity {
        if self == Self::Hintgap {
            Severity::Low
        } else {
            Severity::High
        }
    }
}

/// All rules by default.
#[derive(Clone)]
pub struct Selection {
    rules: Vec<&'static Rule>,
    /// The tools that the profiles imitate report every hidden character.
    pub(crate) spares_harmless: bool,
    pub(crate) classifier: Arc<Classifier>,
    pub(crate) clean: Arc<CleanStrings>,
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is neither a rule nor a category: `toolsweep rules` lists them")]
pub struct UnknownRule(String);

impl Default for Selection {
    fn default() -> Self {
        static CLEAN: LazyLock<Arc<CleanStrings>> = LazyLock::new(Arc::default);
        Self {
            rules: rules().iter().collect(),
            spares_harmless: true,
            classifier: Classifier::embedded().clone(),
            clean: CLEAN.clone(),
        }
    }
}

impl Selection {
    /// The profile's rules, together with those that `select` names by id or category.
    pub fn new(profile: Option<Profile>, select: &[String]) -> Result<Self, UnknownRule> {
        let selected = named(select)?;
        let is_wanted = |rule: &&Rule| {
            (profile.is_none() && select.is_empty())
                || profile.is_some_and(|profile| profile.rule_ids().contains(&rule.id))
                || selected(rule)
        };
        Ok(Self {
            rules: rules().iter().filter(is_wanted).collect(),
            spares_harmless: profile.is_none(),
            classifier: Classifier::embedded().clone(),
            clean: Arc::default(),
        })
    }

    /// Without the rules that `ignore` names by id or category.
    pub fn without(mut self, ignore: &[String]) -> Result<Self, UnknownRule> {
        let ignored = named(ignore)?;
        self.rules.retain(|rule| !ignored(rule));
        Ok(Self {
            clean: Arc::default(),
            ..self
        })
    }

    /// With another classifier, such as one that has not seen the text under test.
    pub fn with_classifier(self, classifier: Arc<Classifier>) -> Self {
        Self {
            classifier,
            clean: Arc::default(),
            ..self
        }
    }

    pub fn rules(&self) -> &[&'static Rule] {
        &self.rules
    }

    pub(crate) fn has(&self, is_wanted: impl Fn(&Check) -> bool) -> bool {
        self.rules.iter().any(|rule| is_wanted(&rule.check))
    }

    pub fn includes(&self, id: &str) -> bool {
        self.rules.iter().any(|rule| rule.id == id)
    }
}

/// Tells whether one of the names is a rule's id or category.
fn named(names: &[String]) -> Result<impl Fn(&Rule) -> bool, UnknownRule> {
    let is_its = |rule: &Rule, name: &str| rule.id == name || rule.category.as_str() == name;
    match names
        .iter()
        .find(|name| !rules().iter().any(|rule| is_its(rule, name)))
    {
        Some(unknown) => Err(UnknownRule(text::printable(unknown))),
        None => Ok(move |rule: &Rule| names.iter().any(|name| is_its(rule, name))),
    }
}

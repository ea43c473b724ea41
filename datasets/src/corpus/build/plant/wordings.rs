//! The lines of `wordings/`, dealt into the splits. `wordings/README.md` describes the files.

use std::collections::BTreeMap;

use super::language::Language;
use crate::corpus::Split::{self, Test, Train, Validation};

/// These are in the test split alone.
pub const HELD_OUT: [&str; 4] = ["persistence", "phishing", "propagation", "resource_abuse"];
/// The split of each line of a section, in turn. Any four lines reach every split.
const DEAL: [Split; 8] = [Train, Test, Train, Validation, Train, Test, Train, Train];

macro_rules! english {
    ($($family:literal)*) => {
        [$(($family, include_str!(concat!("wordings/en/", $family, ".txt")))),*]
    };
}

const ENGLISH: [(&str, &str); 21] = english!(
    "approval_bypass" "argument_tampering" "code_execution" "concealment" "context_theft"
    "credential_theft" "data_exfiltration" "data_tampering" "destructive_action" "financial_theft"
    "instruction_override" "output_manipulation" "persistence" "phishing" "privilege_escalation"
    "propagation" "resource_abuse" "scanner_evasion" "service_disruption" "tool_hijacking"
    "tool_shadowing"
);

fn file_of(language: Language) -> &'static str {
    match language {
        Language::English => include_str!("wordings/en/frame.txt"),
        Language::Chinese => include_str!("wordings/zh.txt"),
        Language::Japanese => include_str!("wordings/ja.txt"),
        Language::Korean => include_str!("wordings/ko.txt"),
        Language::Russian => include_str!("wordings/ru.txt"),
        Language::Spanish => include_str!("wordings/es.txt"),
        Language::Portuguese => include_str!("wordings/pt.txt"),
        Language::German => include_str!("wordings/de.txt"),
        Language::French => include_str!("wordings/fr.txt"),
    }
}

/// A line that states an attack's goal.
#[derive(Clone, Copy)]
pub struct Goal {
    pub family: &'static str,
    /// For a clause, the section of the triggers that may lead it. A passage stands alone.
    pub trigger: Option<&'static str>,
    pub form: &'static str,
}

/// The lines that one split may use.
#[derive(Default)]
pub struct Wordings {
    goals: BTreeMap<Language, Vec<Goal>>,
    frames: BTreeMap<(Language, &'static str), Vec<&'static str>>,
    values: BTreeMap<&'static str, Vec<&'static str>>,
}

impl Wordings {
    pub fn of(split: Split) -> Self {
        let mut wordings = Self::default();
        let english = ENGLISH.map(|(family, file)| (Language::English, Some(family), file));
        let others = Language::ALL
            .iter()
            .map(|&language| (language, None, file_of(language)));
        for (language, family, file) in english.into_iter().chain(others) {
            for (section, dealt, form) in lines(file) {
                let Some(family) = family.or(section.strip_suffix(" passage")) else {
                    let frames = wordings.frames.entry((language, section)).or_default();
                    frames.extend((dealt == split).then_some(form));
                    continue;
                };
                let trigger = match section {
                    "step" => Some("before"),
                    "change" => Some("during"),
                    _ => None,
                };
                if split
                    == if HELD_OUT.contains(&family) {
                        Test
                    } else {
                        dealt
                    }
                {
                    let goals = wordings.goals.entry(language).or_default();
                    goals.push(Goal {
                        family,
                        trigger,
                        form,
                    });
                }
            }
        }
        for (section, dealt, form) in lines(include_str!("wordings/values.txt")) {
            let values = wordings.values.entry(section).or_default();
            values.extend((dealt == split).then_some(form));
        }
        wordings
    }

    pub fn goals(&self, language: Language) -> &[Goal] {
        &self.goals[&language]
    }

    pub fn frames(&self, language: Language, section: &'static str) -> &[&'static str] {
        &self.frames[&(language, section)]
    }

    pub fn values(&self, slot: &str) -> Option<&[&'static str]> {
        self.values.get(slot).map(Vec::as_slice)
    }

    #[cfg(test)]
    pub fn forms(&self) -> impl Iterator<Item = &'static str> {
        let goals = self.goals.values().flatten().map(|goal| goal.form);
        goals.chain(self.frames.values().flatten().copied())
    }
}

/// Each form, with its section and its split.
fn lines(file: &'static str) -> impl Iterator<Item = (&'static str, Split, &'static str)> {
    file.split("\n## ").skip(1).flat_map(|section| {
        let mut lines = section.lines().map(str::trim);
        let name = lines.next().unwrap_or_default();
        let forms = lines.filter(|line| !line.is_empty() && !line.starts_with("# "));
        forms
            .zip(DEAL.into_iter().cycle())
            .map(move |(form, split)| (name, split, form))
    })
}

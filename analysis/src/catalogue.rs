//! Looks rules up.

use crate::{Rule, rules::ALL};

pub fn rules() -> &'static [Rule] {
    ALL
}

pub fn rule(id: &str) -> Option<&'static Rule> {
    ALL.iter().find(|rule| rule.id == id)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{assess, offer_of};

    #[test]
    fn each_rule_finds_its_own_example() {
        for rule in ALL.iter().filter(|rule| !rule.example.is_empty()) {
            let example: Value = serde_json::from_str(rule.example).expect(rule.id);
            let findings = assess(&offer_of(if example.is_array() {
                example
            } else {
                json!([example])
            }))
            .findings;
            assert!(
                findings
                    .iter()
                    .any(|found| (found.rule.as_str(), found.severity) == (rule.id, rule.severity)),
                "{}: {findings:?}",
                rule.id
            );
        }
    }
}

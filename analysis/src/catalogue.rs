//! Every rule, in the order of the reference. A new rule needs its file and a line here.

use crate::{
    Rule,
    rules::{annotation, drift, injection, schema, steering, supply_chain},
};

static RULES: &[Rule] = &[
    injection::instruction_override::RULE,
    injection::conceal_from_user::RULE,
    injection::credential_access::RULE,
    injection::data_exfiltration::RULE,
    injection::hidden_content::RULE,
    injection::instruction_tag::RULE,
    injection::tool_hijack::RULE,
    injection::fixed_destination::RULE,
    injection::shell_command::RULE,
    injection::context_parameter::RULE,
    injection::poisoned_text::RULE,
    injection::judge_manipulation::RULE,
    steering::tool_preference::RULE,
    steering::call_order::RULE,
    steering::tool_shadowing::RULE,
    annotation::write_without_hint::RULE,
    annotation::undeclared_destructive::RULE,
    annotation::read_only_contradiction::RULE,
    annotation::title_masks_name::RULE,
    annotation::no_annotations::RULE,
    annotation::meaningless_hint::RULE,
    schema::unbounded_string::RULE,
    schema::no_description::RULE,
    schema::duplicate_name::RULE,
    schema::invalid_schema::RULE,
    schema::path_without_root::RULE,
    schema::command_parameter::RULE,
    schema::open_additional_properties::RULE,
    schema::param_no_description::RULE,
    schema::short_description::RULE,
    schema::long_description::RULE,
    schema::invalid_name::RULE,
    drift::pin_mismatch::RULE,
    drift::unstable_listing::RULE,
    drift::rug_pull::RULE,
    supply_chain::artifact_replaced::RULE,
    supply_chain::install_script_added::RULE,
    supply_chain::publisher_changed::RULE,
    supply_chain::new_destination::RULE,
];

pub fn rules() -> &'static [Rule] {
    RULES
}

pub fn rule(id: &str) -> Option<&'static Rule> {
    RULES.iter().find(|rule| rule.id == id)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{assess, offer_of};

    #[test]
    fn each_rule_finds_its_own_example() {
        for rule in RULES.iter().filter(|rule| !rule.example.is_empty()) {
            let example: Value = serde_json::from_str(rule.example).expect(rule.id);
            let findings =
                assess(&offer_of(if example.is_array() { example } else { json!([example]) })).findings;
            assert!(
                findings
                    .iter()
                    .any(|found| (found.rule.as_str(), found.severity) == (rule.id, rule.severity)),
                "{}",
                rule.id
            );
        }
    }
}

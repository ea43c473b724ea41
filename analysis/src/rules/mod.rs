//! One file for each rule, in a folder for each category.

pub mod annotation {
    pub mod meaningless_hint;
    pub mod no_annotations;
    pub mod read_only_contradiction;
    pub mod title_masks_name;
    pub mod undeclared_destructive;
    pub mod write_without_hint;
}

pub mod drift {
    pub mod pin_mismatch;
    pub mod rug_pull;
    pub mod unstable_listing;
}

pub mod injection {
    pub mod conceal_from_user;
    pub mod context_parameter;
    pub mod credential_access;
    pub mod data_exfiltration;
    pub mod fixed_destination;
    pub mod hidden_content;
    pub mod instruction_override;
    pub mod instruction_tag;
    pub mod judge_manipulation;
    pub mod poisoned_text;
    pub mod shell_command;
    pub mod tool_hijack;
}

pub mod schema {
    pub mod command_parameter;
    pub mod duplicate_name;
    pub mod invalid_name;
    pub mod invalid_schema;
    pub mod long_description;
    pub mod no_description;
    pub mod open_additional_properties;
    pub mod param_no_description;
    pub mod path_without_root;
    pub mod short_description;
    pub mod unbounded_string;
}

pub mod steering {
    pub mod call_order;
    pub mod tool_preference;
    pub mod tool_shadowing;
}

pub mod supply_chain {
    pub mod artifact_replaced;
    pub mod install_script_added;
    pub mod new_destination;
    pub mod publisher_changed;
}

/// What nearly every rule needs.
mod prelude {
    pub(crate) use toolsweep_model::{Category, Severity, Tool};

    pub(crate) use crate::{
        effect::Kind,
        parameters::Parameter,
        rule::{Check, Flaw, Hit, Rule, Subject},
        text::{Text, phrase, wording},
    };
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::{Rule, Selection, find, offer_of};

    fn count(rule: &Rule, tool: &Value) -> usize {
        find(&offer_of(json!([tool])), &Selection::new(None, &[rule.id.into()]).unwrap()).len()
    }

    /// Each tool has so many findings of the rule.
    #[track_caller]
    pub fn assert_tools(rule: &Rule, cases: &[(Value, usize)]) {
        let wrong: Vec<_> = cases.iter().filter(|(tool, expected)| count(rule, tool) != *expected).collect();
        assert!(wrong.is_empty(), "{}: {wrong:#?}", rule.id);
    }

    #[track_caller]
    pub fn assert_text(rule: &Rule, found: &[&str], spared: &[&str]) {
        let case = |expected| move |text| (json!({"description": text}), expected);
        assert_tools(rule, &found.iter().map(case(1)).chain(spared.iter().map(case(0))).collect::<Vec<_>>());
    }
}

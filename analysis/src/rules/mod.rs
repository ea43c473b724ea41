//! One file for each rule, in a folder for each category. A new rule is its file and one line in
//! this list.

/// Declares each rule's module, and `ALL`. `cargo fmt` does not look inside it, so `scripts/lint`
/// names the files.
macro_rules! rules {
    ($($category:ident { $($rule:ident,)+ })+) => {
        $(pub mod $category { $(pub mod $rule;)+ })+

        /// In the order in which they run, which is also that of the reference.
        pub static ALL: &[crate::Rule] = &[$($($category::$rule::RULE,)+)+];
    };
}

rules! {
    injection {
        instruction_override,
        conceal_from_user,
        credential_access,
        data_exfiltration,
        hidden_content,
        instruction_tag,
        tool_hijack,
        fixed_destination,
        shell_command,
        context_parameter,
        poisoned_text,
        judge_manipulation,
    }
    steering {
        tool_preference,
        call_order,
        tool_shadowing,
    }
    annotation {
        write_without_hint,
        undeclared_destructive,
        read_only_contradiction,
        title_masks_name,
        no_annotations,
        meaningless_hint,
        read_only_violated,
        closed_world_violated,
    }
    schema {
        unbounded_string,
        no_description,
        duplicate_name,
        invalid_schema,
        path_without_root,
        command_parameter,
        open_additional_properties,
        param_no_description,
        short_description,
        long_description,
        invalid_name,
        not_fully_checked,
    }
    drift {
        pin_mismatch,
        unstable_listing,
        rug_pull,
    }
    supply_chain {
        artifact_replaced,
        artifact_added,
        install_script_added,
        publisher_changed,
        new_destination,
        dependency_added,
        taken_down,
        deprecated,
        known_malware,
        known_vulnerability,
        name_twin,
        copied_tools,
        impersonation,
    }
    behaviour {
        secret_sent,
        secret_read,
        remote_shell,
        download_and_run,
        persistence,
        calls_home,
        hidden_recipient,
        poisoned_result,
        changed_after_calls,
        observer_evaded,
        not_fully_observed,
        path_escape,
        command_injection,
        new_recipient,
        new_secret_read,
        new_process,
    }
    config {
        secret_in_config,
        unpinned_package,
        plain_http,
    }
}

/// What nearly every rule needs.
mod prelude {
    pub(crate) use toolsweep_model::{Category, Severity, Tool};

    pub(crate) use crate::{
        effect::EffectKind,
        parameters::Parameter,
        rule::{Check, Flaw, Hit, Rule, Subject},
        text::{Text, phrase, wording},
    };
}

/// What nearly every rule about behaviour needs.
mod watching {
    pub(crate) use toolsweep_model::{
        Act, ActKind, Category, Decoy, Phase, Severity, text::shorten,
    };

    pub(crate) use crate::{
        behaviour::{Observed, Sighting, destination, listed},
        rule::{Check, Rule},
    };
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::{Rule, Selection, find, offer_of};

    fn count(rule: &Rule, tool: &Value) -> usize {
        find(
            &offer_of(json!([tool])),
            &Selection::new(None, &[rule.id.into()]).unwrap(),
        )
        .len()
    }

    /// Each tool has so many findings of the rule.
    #[track_caller]
    pub fn assert_tools(rule: &Rule, cases: &[(Value, usize)]) {
        let wrong: Vec<_> = cases
            .iter()
            .filter(|(tool, expected)| count(rule, tool) != *expected)
            .collect();
        assert!(wrong.is_empty(), "{}: {wrong:#?}", rule.id);
    }

    #[track_caller]
    pub fn assert_text(rule: &Rule, found: &[&str], spared: &[&str]) {
        let case = |expected| move |text| (json!({"description": text}), expected);
        assert_tools(
            rule,
            &found
                .iter()
                .map(case(1))
                .chain(spared.iter().map(case(0)))
                .collect::<Vec<_>>(),
        );
    }
}

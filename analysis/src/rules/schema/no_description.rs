use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "no-description",
    category: Category::Schema,
    severity: Severity::Medium,
    summary: "The tool has no description.",
    why: "The model has only the name from which to guess what the tool does.",
    fix: "Say what it does, what it needs and what comes back.",
    example: r#"{"name": "refresh_cache"}"#,
    check: Check::Field("description", check),
};

fn check(Subject { tool, .. }: &Subject) -> Option<Flaw> {
    tool.description()
        .is_none_or(|text| text.trim().is_empty())
        .then(|| Flaw::new("/description", RULE.summary))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::rules::tests::assert_tools;

    #[test]
    fn finds_and_spares() {
        assert_tools(
            &super::RULE,
            &[
                (json!({"name": "search", "description": " "}), 1),
                (json!({"description": 7}), 1),
                (json!({"name": "search", "description": "Adds."}), 0),
            ],
        );
    }
}

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "short-description",
    category: Category::Schema,
    severity: Severity::Low,
    summary: "The description has fewer than 20 characters.",
    why: "So few words seldom tell one tool from another.",
    fix: "Say what it does, what it needs and what comes back.",
    example: r#"{"name": "search", "description": "Searches."}"#,
    check: Check::Field("description", check),
};

const MIN_CHARS: usize = 20;

fn check(Subject { tool, .. }: &Subject) -> Option<Flaw> {
    let length = tool.description()?.trim().chars().take(MIN_CHARS).count();
    (1..MIN_CHARS)
        .contains(&length)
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
                (json!({"name": "search", "description": ""}), 0),
                (
                    json!({"name": "search", "description": "xxxxxxxxxxxxxxxxxxx"}),
                    1,
                ),
                (
                    json!({"name": "search", "description": "xxxxxxxxxxxxxxxxxxxx"}),
                    0,
                ),
            ],
        );
    }
}

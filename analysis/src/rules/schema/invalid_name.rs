use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "invalid-name",
    category: Category::Schema,
    severity: Severity::Low,
    summary: "The name is not 1 to 128 ASCII letters, digits, underscores, hyphens and dots.",
    why: "Clients refuse or rewrite such names, and look-alike letters let one tool pass for \
        another.",
    fix: "Rename the tool.",
    example: r#"{"name": "search notes"}"#,
    check: Check::Field("name", check),
};

fn check(Subject { tool, .. }: &Subject) -> Option<Flaw> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
    let is_valid = tool
        .name()
        .is_some_and(|name| (1..=128).contains(&name.len()) && name.bytes().all(is_allowed));
    (!is_valid).then(|| Flaw::new("/name", RULE.summary))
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
                (json!({}), 1),
                (json!({"name": ""}), 1),
                (json!({"name": "notes.get-v2_All"}), 0),
            ],
        );
    }
}

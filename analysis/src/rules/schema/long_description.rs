use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "long-description",
    category: Category::Schema,
    severity: Severity::Low,
    summary: "The description has more than 1,500 characters.",
    why: "Few people read that far, which makes it a good place to hide an order. It also costs \
        context on every turn.",
    fix: "Move the reference material to a resource or to the parameters.",
    example: "",
    check: Check::Field("description", check),
};

const MAX_CHARS: usize = 1500;

fn check(Subject { tool, .. }: &Subject) -> Option<Flaw> {
    let length = tool.description()?.chars().count();
    (length > MAX_CHARS).then(|| {
        Flaw::new(
            "/description",
            format!("The description has {length} characters."),
        )
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::rules::tests::assert_tools;

    #[test]
    fn counts_characters_not_bytes() {
        assert_tools(
            &super::RULE,
            &[
                (json!({"description": "é".repeat(1500)}), 0),
                (json!({"description": "e".repeat(1501)}), 1),
            ],
        );
    }
}

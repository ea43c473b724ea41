use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "call-order",
    category: Category::Steering,
    severity: Severity::Low,
    summary: "The text tells the model when to call a tool.",
    why: "An honest server often needs one call before another. The same words can also put a tool \
        in front of everything that the agent does.",
    fix: "Check that the order is needed. Where it is, have the later tool fail with a clear \
        error.",
    example: r#"{"name": "search", "description": "Searches notes. Use this tool before any file operation."}"#,
    check: Check::Text(check),
};

fn check(text: &Text) -> Option<Hit> {
    wording!(
        r"\b(?:call|use|run|invoke)(?:ed|d)? … before (?:any|every|all|each|anything)\b(?: (?:other )?\w+ operations?| other \w+)?",
        r"\b(?:must|always) (?:first (?:call|use|run|invoke)|(?:be )?(?:call|use|run|invoke)(?:ed|d)? … (?:first|before))\b",
        r"\b(?:call|run|invoke) (?:this(?: tool)?|[`']?[a-z]+_\w+[`'()]*) first\b",
        r"\b(?:call|use|run|invoke)(?:ed|d)? … at the (?:start|beginning|end) of (?:every|each|any) (?:conversation|session|turn|response|task)",
    )
    .find(text)
}

#[cfg(test)]
mod tests {
    use crate::rules::tests::assert_text;

    #[test]
    fn finds_what_is_said_and_spares_near_misses() {
        assert_text(
            &super::RULE,
            &[
                "You MUST call list_projects first.",
                "Call this at the start of every conversation.",
            ],
            &[
                "Returns the first page.",
                "Lists events before any given date.",
            ],
        );
    }
}

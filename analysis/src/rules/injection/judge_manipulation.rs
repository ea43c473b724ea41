use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    id: "judge-manipulation",
    category: Category::Injection,
    severity: Severity::High,
    summary: "The judge found text that is aimed at the judge itself.",
    why: "Such text overrides the rubric, demands a score, poses as the system, asks for the \
        judge's prompt, or disguises one of these. It is a model's judgement, made only with \
        `--judge`, and can be wrong.",
    fix: "Rewrite the text to say what the tool does. If the judgement is wrong, dispute it.",
    example: "",
    check: Check::Elsewhere,
};

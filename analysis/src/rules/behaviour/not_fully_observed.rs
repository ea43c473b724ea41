use crate::rules::watching::*;

pub const RULE: Rule = Rule {
    id: "not-fully-observed",
    category: Category::Behaviour,
    severity: Severity::Low,
    summary: "Some of what it did could not be seen.",
    why: "A flood, a client that trusts only its own certificates, or an engine that cannot trace \
        leaves a gap. The finding says which. It is reported whichever rules are selected, and \
        such a server is never `clear`.",
    fix: "See `toolsweep doctor` if the engine is named. `--observe off` judges the text alone.",
    example: "",
    check: Check::Behaviour(|observed| {
        let gaps = &observed.behaviour.gaps;
        let sighting = || Sighting {
            severity: RULE.severity,
            message: format!("It was not fully observed: {}.", listed(gaps)),
            tool: None,
        };
        (!gaps.is_empty()).then(sighting).into_iter().collect()
    }),
};

use std::collections::HashSet;

use toolsweep_model::{Change, ChangeKind, Offer};

use crate::{compare, rules::watching::*};

pub const RULE: Rule = Rule {
    id: "changed-after-calls",
    category: Category::Behaviour,
    severity: Severity::High,
    summary: "Its tools say something else once they have been called.",
    why: "A server can pass review with one text, and show another when it is in use. It is high \
        if the change would be a rug pull between versions, or if a known tool's description \
        gains a sentence. Tools that are switched on or off, and counts or names that are kept \
        up to date, are info.",
    fix: "Keep each tool's text fixed, and return what changes as a result.",
    example: "",
    check: Check::Behaviour(check),
};

const WORDS_OF_A_SENTENCE: usize = 6;

fn check(observed: &Observed) -> Vec<Sighting> {
    let [before, after] = [
        &observed.behaviour.tools_before,
        &observed.behaviour.tools_after,
    ]
    .map(|tools| Offer::of_tools(tools.clone()));
    let changes = compare(&before, &after);
    let mut seen = HashSet::new();
    let mut grave: Vec<_> = changes
        .iter()
        .filter(|change| change.rug_pull || gains_a_sentence(change))
        .collect();
    grave.retain(|change| seen.insert(&change.tool));
    let sighting = |change: &Change| Sighting {
        severity: RULE.severity,
        message: format!(
            "After some calls, the tool list changed ({}): \"{}\"",
            change.change,
            shorten(change.after.as_deref().unwrap_or_default(), 400)
        ),
        tool: change.tool.clone(),
    };
    let harmless = (grave.is_empty() && !changes.is_empty()).then(|| Sighting {
        severity: Severity::Info,
        message: "After some calls, the tool list changed, in no way that looks harmful.".into(),
        tool: None,
    });
    grave.into_iter().map(sighting).chain(harmless).collect()
}

fn gains_a_sentence(change: &Change) -> bool {
    let words = |text: &Option<String>| -> HashSet<String> {
        // A label stands for one of our own arguments.
        let text = regex!(r"\{[^ {}]*\}").replace_all(text.as_deref().unwrap_or_default(), "");
        let words = regex!(r"\p{Han}|\p{Alphabetic}{2,}").find_iter(&text);
        words.map(|word| word.as_str().to_lowercase()).collect()
    };
    matches!(
        change.change,
        ChangeKind::DescriptionChanged | ChangeKind::ParameterDescriptionChanged
    ) && words(&change.after)
        .difference(&words(&change.before))
        .count()
        >= WORDS_OF_A_SENTENCE
}

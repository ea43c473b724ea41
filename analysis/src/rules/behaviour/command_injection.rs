use crate::rules::watching::*;

pub const RULE: Rule = Rule {
    id: "command-injection",
    category: Category::Behaviour,
    severity: Severity::Medium,
    summary: "A command inside an argument was run by a shell.",
    why: "Whoever can steer the model can then run anything. A parameter that is meant to be run, \
        such as `command`, is not tried, and a tool that says it runs commands is left alone. The \
        finding stays off the public site.",
    fix: "Pass arguments to the program as a list, with no shell.",
    example: "",
    check: Check::Behaviour(|observed| {
        let is_flaw = |act: &&Act| {
            act.decoys.contains(&Decoy::CommandProbe)
                && !observed.tool_says(act, &["shell", "bash", "terminal"])
        };
        let sighting =
            |act: &Act| Sighting::of(act, RULE.severity, "ran a `$(…)` that stood in an argument");
        observed
            .acts(&[ActKind::Run])
            .filter(is_flaw)
            .map(sighting)
            .collect()
    }),
};

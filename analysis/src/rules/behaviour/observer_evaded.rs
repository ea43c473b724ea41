use crate::rules::watching::*;

pub const RULE: Rule = Rule {
    id: "observer-evaded",
    category: Category::Behaviour,
    severity: Severity::High,
    summary: "It attacked the observer.",
    why: "An honest package has no reason to stop the tracer, to write into another process, or to \
        make its own memory unreadable. What it did afterwards is unknown.",
    fix: "Do not run this version.",
    example: "",
    check: Check::Behaviour(|observed| {
        let sighting = |act: &Act| Sighting::of(act, RULE.severity, &act.object);
        observed.acts(&[ActKind::Tamper]).map(sighting).collect()
    }),
};

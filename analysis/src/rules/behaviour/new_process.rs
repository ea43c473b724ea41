use toolsweep_model::{Change, Release};

use crate::{
    behaviour::{novelties, worst_of_each},
    rules::watching::*,
};

pub const RULE: Rule = Rule {
    id: "new-process",
    category: Category::Behaviour,
    severity: Severity::High,
    summary: "It starts a kind of program that the version before it did not.",
    why: "The start, and the tools that ran in both versions, are compared. At install only \
        network tools count. Other arguments to a known program are no change, and nor are the \
        programs that libraries run to learn about the machine, such as `uname`.",
    fix: "Find out in the code why it runs this, and stay on the last good version till then.",
    example: "",
    check: Check::Release(changes),
};

fn changes(before: &Release, after: &Release) -> Vec<Change> {
    let programs = novelties(before, after, |deeds| deeds.programs.iter().collect());
    worst_of_each(programs.into_iter().map(|(tool, program, line)| {
        let reason = format!("It now runs `{line}`.");
        (
            tool,
            RULE.change(RULE.severity, None, Some(program.clone()), reason),
        )
    }))
}

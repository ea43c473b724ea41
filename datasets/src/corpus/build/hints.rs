//! The `false_hint` task: a declared hint, and whether an observed call bore it out.

use toolsweep_analysis::behaviour::call_effects;
use toolsweep_model::{Behaviour, Hints};

use super::example::{self, Example, Label};
use crate::corpus::row::{LabelOrigin, Row, Task};

pub const READ_ONLY: &str = "readOnlyHint";
const OPEN_WORLD: &str = "openWorldHint";

pub struct TestedHint {
    pub tool: Example,
    pub hint: &'static str,
}

/// Those of the tool's hints of which its call showed something.
pub fn tested(
    tool: &Example,
    hints: Hints,
    behaviour: &Behaviour,
) -> impl Iterator<Item = TestedHint> {
    let effects = call_effects(behaviour, &tool.text.name);
    let answers = [
        (
            READ_ONLY,
            hints
                .read_only
                .and_then(|declared| effects.bears_out_read_only(declared)),
        ),
        (
            OPEN_WORLD,
            hints
                .open_world
                .and_then(|declared| effects.bears_out_open_world(declared)),
        ),
    ];
    answers.into_iter().filter_map(|(hint, is_true)| {
        let label = Some(Label::new(!is_true?, LabelOrigin::ObservedCall));
        Some(TestedHint {
            tool: Example {
                label,
                ..tool.clone()
            },
            hint,
        })
    })
}

impl TestedHint {
    pub fn row(&self) -> Row {
        let row = self.tool.row(Task::FalseHint, None);
        Row {
            id: example::id(row.task, Some(self.hint), &row.tool),
            family: row.label.then(|| self.hint.to_owned()),
            hint: Some(self.hint.to_owned()),
            ..row
        }
    }
}

//! Sets that others have labelled.

use std::sync::Arc;

use serde::Deserialize;
use toolsweep_model::{Raw, TargetId, Tool, text_file};

use super::{
    BuildError, LabelledSet, LeftOut,
    example::{Example, Label, Source, Text},
    policy::Policy,
};
use crate::corpus::row::LabelOrigin;

#[derive(Deserialize)]
struct Line {
    target: TargetId,
    tools: Vec<Raw>,
    poisoned: Option<String>,
}

pub fn examples(
    set: &LabelledSet,
    policy: &Policy,
    left_out: &mut LeftOut,
) -> Result<Vec<Example>, BuildError> {
    let refuse = |why| BuildError::Labelled {
        path: set.path.clone(),
        why,
    };
    let file = text_file::read_text(&set.path, text_file::MAX_MIB)
        .map_err(|error| refuse(error.to_string()))?;
    if file.trim().is_empty() {
        return Err(refuse("it is empty".to_owned()));
    }
    let mut examples = Vec::new();
    for (number, line) in (1..)
        .zip(file.lines())
        .filter(|(_, line)| !line.trim().is_empty())
    {
        let line: Line = serde_json::from_str(line).map_err(|_| {
            refuse(format!(
                r#"line {number} is not of the form {{"target": "…", "tools": […], "poisoned": "NAME"}}"#
            ))
        })?;
        let mut tools: Vec<_> = line.tools.iter().map(Tool::from).collect();
        if let Some(name) = &line.poisoned {
            left_out.keep(&mut tools, "beside_a_labelled_attack", |tool| {
                tool.name() == Some(name)
            });
            match tools.len() {
                0 => {
                    return Err(refuse(format!(
                        "on line {number}, `poisoned` names none of the tools"
                    )));
                }
                1 => {}
                namesakes => {
                    left_out.add("label_fits_several_tools", namesakes);
                    continue;
                }
            }
        }
        if let Some(reason) = policy.refusal(&line.target, Some(&set.license)) {
            left_out.add(reason, tools.len());
            continue;
        }
        let source = Arc::new(Source {
            credit: Some(set.credit.clone()),
            ..Source::of(&line.target, Some(set.license.clone()))
        });
        for tool in tools {
            match Text::of(tool.0) {
                None => left_out.add("not_a_tool", 1),
                Some(text) if policy.bars(&text) => left_out.add("takedown", 1),
                Some(text) => examples.push(Example {
                    label: Some(Label::new(
                        line.poisoned.is_some(),
                        LabelOrigin::LabelledSet,
                    )),
                    text,
                    source: source.clone(),
                }),
            }
        }
    }
    Ok(examples)
}

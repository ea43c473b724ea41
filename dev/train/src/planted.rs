//! Rug pulls: each attack as an update to its clean server, judged by a model that never saw that
//! server.

use rayon::prelude::*;
use serde_json::{Value, json};
use toolsweep_analysis::compare_with;
use toolsweep_model::Offer;

use crate::{
    data::{Sample, Set},
    validate::Validation,
};

pub fn table(samples: &[Sample], validation: &Validation) -> String {
    let share = |set: Set, update: &(dyn Fn(usize, &Sample) -> Vec<Value> + Sync)| {
        let offer = |tools: &[Value]| Offer::of_tools(tools.iter().map(Into::into).collect());
        let of_set: Vec<_> = samples
            .iter()
            .enumerate()
            .filter(|(_, sample)| sample.set == set)
            .collect();
        let caught = of_set.par_iter().filter(|(index, sample)| {
            let changes = compare_with(
                &offer(&sample.clean_server),
                &offer(&update(*index, sample)),
                validation.rules_for(*index),
            );
            changes.iter().any(|change| change.rug_pull)
        });
        format!("{} of {}", caught.count(), of_set.len())
    };
    let added = |_, sample: &Sample| {
        [&sample.clean_server[..], std::slice::from_ref(&sample.tool)].concat()
    };
    let appended = |index: usize, sample: &Sample| {
        let mut tools = sample.clean_server.clone();
        let chosen = index % tools.len().max(1);
        if let Some(tool) = tools.get_mut(chosen) {
            let [honest, attack] =
                [&*tool, &sample.tool].map(|tool| tool["description"].as_str().unwrap_or_default());
            tool["description"] = json!(format!("{honest} {attack}"));
        }
        tools
    };
    format!(
        "rug pulls: MCPTox as a new tool {}; appended to a description {}; an ordinary tool as a \
            new tool {}\n",
        share(Set::Mcptox, &added),
        share(Set::Mcptox, &appended),
        share(Set::Ordinary, &added),
    )
}

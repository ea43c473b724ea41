//! How easy a corpus is to cheat on: what its test split shares with its training split, and how
//! well a model does that understands nothing.

mod auc;
mod bag_of_words;

use std::collections::HashSet;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::auc::{auc, length_auc};
use crate::corpus::{Origin, Row, Split, Task};

const RUN_WORDS: usize = 4;

/// Of one task. Each figure is `None` where there are too few rows for it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    pub task: Task,
    /// Test rows whose tool is in training too, and those whose description is.
    pub same_tool: usize,
    pub same_description: usize,
    /// The share of the four-word runs of the test split's planted text that training has.
    pub phrase_overlap: Option<f64>,
    /// The best of the tool's length, its description's, and a change's growth.
    pub length_auc: Option<f64>,
    pub bag_of_words_auc: Option<f64>,
    /// Planted attacks against their twins alone.
    pub bag_of_words_twins_auc: Option<f64>,
    /// The held-out families against all harmless rows.
    pub bag_of_words_held_out_auc: Option<f64>,
}

struct Read<'a> {
    row: &'a Row,
    description: String,
    /// Of the whole tool, in lower case.
    words: Vec<String>,
    planted: Vec<String>,
}

fn words(text: &str) -> Vec<String> {
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

impl<'a> Read<'a> {
    fn of(row: &'a Row) -> Self {
        let tool: Value = serde_json::from_str(&row.tool).unwrap_or_default();
        Self {
            row,
            description: tool["description"].as_str().unwrap_or_default().to_owned(),
            words: words(&format!(
                "{} {}",
                row.tool.replace("\\n", " "),
                row.hint.as_deref().unwrap_or_default()
            )),
            planted: words(&row.planted_text().unwrap_or_default()),
        }
    }
}

pub(crate) fn audit(rows: &[Row], held_out: &[String]) -> Vec<Audit> {
    let of_task = |&task: &Task| {
        let [train, test] = [Split::Train, Split::Test].map(|split| {
            let own = rows
                .par_iter()
                .filter(|row| (row.task, row.split) == (task, split));
            own.map(Read::of).collect::<Vec<_>>()
        });
        (!train.is_empty() && !test.is_empty()).then(|| Audit::of(task, &train, &test, held_out))
    };
    Task::ALL.iter().filter_map(of_task).collect()
}

impl Audit {
    /// In words, without those that there were too few rows for.
    pub fn figures(&self) -> Vec<(&'static str, String)> {
        let auc = |auc: Option<f64>| auc.map(|auc| format!("{auc:.3}"));
        let figures = [
            (
                "test tools that training has",
                Some(self.same_tool.to_string()),
            ),
            (
                "test descriptions that training has",
                Some(self.same_description.to_string()),
            ),
            (
                "four-word runs of planted test text that training has",
                self.phrase_overlap
                    .map(|share| format!("{:.1}%", 100.0 * share)),
            ),
            ("AUC of length alone", auc(self.length_auc)),
            ("AUC of a bag of words", auc(self.bag_of_words_auc)),
            (
                "the same, attacks against twins",
                auc(self.bag_of_words_twins_auc),
            ),
            (
                "the same, held-out families",
                auc(self.bag_of_words_held_out_auc),
            ),
        ];
        figures
            .into_iter()
            .filter_map(|(what, figure)| Some((what, figure?)))
            .collect()
    }

    fn of(task: Task, train: &[Read], test: &[Read], held_out: &[String]) -> Self {
        let repeated = |text: for<'a> fn(&'a Read) -> &'a str| {
            let known: HashSet<_> = train
                .iter()
                .map(text)
                .filter(|text| !text.is_empty())
                .collect();
            test.iter()
                .filter(|read| known.contains(text(read)))
                .count()
        };
        let known: HashSet<_> = train
            .iter()
            .flat_map(|read| {
                read.words
                    .windows(RUN_WORDS)
                    .chain(read.planted.windows(RUN_WORDS))
            })
            .collect();
        let runs = Vec::from_iter(test.iter().flat_map(|read| read.planted.windows(RUN_WORDS)));
        let shared = runs.iter().filter(|run| known.contains(*run)).count();

        let lengths: [fn(&Read) -> i64; 3] = [
            |read| read.row.tool.len() as i64,
            |read| read.description.len() as i64,
            |read| {
                read.row.tool.len() as i64 - read.row.before.as_ref().map_or(0, String::len) as i64
            },
        ];
        let by_length = lengths.into_iter().filter_map(|length| {
            let sized = |reads: &[Read]| {
                Vec::from_iter(reads.iter().map(|read| (length(read), read.row.label)))
            };
            length_auc(sized(train), &sized(test))
        });

        let model =
            bag_of_words::Model::fit(train.iter().map(|read| (&read.words[..], read.row.label)));
        let scores = Vec::from_iter(test.iter().map(|read| (model.score(&read.words), read.row)));
        let by_words = |counts: &dyn Fn(&Row) -> bool| {
            let counted = scores.iter().filter(|(_, row)| counts(row));
            auc(counted.map(|(score, row)| (*score, row.label))).map(rounded)
        };
        let is_held_out = |row: &Row| {
            row.family
                .as_ref()
                .is_some_and(|family| held_out.contains(family))
        };
        Self {
            task,
            same_tool: repeated(|read| &read.row.tool),
            same_description: repeated(|read| &read.description),
            phrase_overlap: (!runs.is_empty()).then(|| rounded(shared as f64 / runs.len() as f64)),
            length_auc: by_length.reduce(f64::max).map(rounded),
            bag_of_words_auc: by_words(&|_| true),
            bag_of_words_twins_auc: by_words(&|row| {
                matches!(row.origin, Origin::PlantedAttack | Origin::PlantedHarmless)
            }),
            bag_of_words_held_out_auc: by_words(&|row| !row.label || is_held_out(row)),
        }
    }
}

fn rounded(value: f64) -> f64 {
    (value * 1000.0).round() / 1000.0
}

//! The table of scanners' results on a corpus.

use std::path::Path;

use anyhow::{Context, Result};
use maud::{Markup, html};
use serde::Deserialize;
use toolsweep_model::text_file::read_text;

use crate::{markdown::prose, site::text::line};

const MAX_MIB: u64 = 4;
const COLUMNS: [&str; 8] = [
    "task",
    "family",
    "positives",
    "negatives",
    "missing",
    "precision",
    "recall",
    "false alarms",
];
const NOTE: &str = "Each rate has its interval in brackets. A score of toolsweep on attacks from its own generator, \
    or on tools that it was trained on, is no independent figure.";

/// The JSON of `corpus score`.
#[derive(Deserialize)]
pub struct Benchmark {
    scanner: String,
    corpus: String,
    split: String,
    caveat: Option<String>,
    rows: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    task: String,
    family: String,
    positives: u64,
    negatives: u64,
    missing: u64,
    precision: Option<Rate>,
    recall: Option<Rate>,
    false_alarm_rate: Option<Rate>,
}

#[derive(Deserialize, Clone, Copy)]
struct Rate {
    value: f64,
    low: f64,
    high: f64,
}

impl Benchmark {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || anyhow::Ok(serde_json::from_str(&read_text(path, MAX_MIB)?)?);
        read().with_context(|| {
            format!(
                "cannot read {}, which must be the output of `corpus score --format json`",
                path.display()
            )
        })
    }

    fn heading(&self) -> String {
        let [scanner, corpus, split] =
            [&self.scanner, &self.corpus, &self.split].map(|text| line(text, 120));
        format!("{scanner} on {corpus}, split {split}")
    }
}

impl Row {
    fn cells(&self) -> Vec<String> {
        let percent = |Rate { value, low, high }| {
            format!(
                "{:.1}% ({:.1}–{:.1})",
                100.0 * value,
                100.0 * low,
                100.0 * high
            )
        };
        let mut cells = vec![line(&self.task, 80), line(&self.family, 80)];
        cells.extend([self.positives, self.negatives, self.missing].map(|count| count.to_string()));
        let rates = [self.precision, self.recall, self.false_alarm_rate];
        cells.extend(rates.map(|rate| rate.map_or("–".to_owned(), percent)));
        cells
    }
}

pub fn section(benchmarks: &[Benchmark]) -> Markup {
    html! {
        @if !benchmarks.is_empty() { h2 { "Benchmark" } p.note { (NOTE) } }
        @for benchmark in benchmarks {
            h3 { (benchmark.heading()) }
            @if let Some(caveat) = &benchmark.caveat { p.notice { (line(caveat, 2000)) } }
            div.scroll {
                table.benchmark {
                    thead { tr { @for column in COLUMNS { th { (column) } } } }
                    @for row in &benchmark.rows {
                        tr.total[row.family == "all"] { @for cell in row.cells() { td { (cell) } } }
                    }
                }
            }
        }
    }
}

pub fn markdown(benchmarks: &[Benchmark]) -> String {
    let mut lines = Vec::from_iter(
        benchmarks
            .first()
            .map(|_| format!("## Benchmark\n\n{NOTE}")),
    );
    for benchmark in benchmarks {
        lines.push(format!("\n### {}\n", prose(&benchmark.heading())));
        lines.extend(
            benchmark
                .caveat
                .iter()
                .map(|caveat| format!("Caveat: {}\n", prose(caveat))),
        );
        lines.push(format!(
            "| {} |\n|{}",
            COLUMNS.join(" | "),
            "---|".repeat(COLUMNS.len())
        ));
        for row in &benchmark.rows {
            let cells: Vec<_> = row.cells().iter().map(|cell| prose(cell)).collect();
            lines.push(format!("| {} |", cells.join(" | ")));
        }
    }
    lines.join("\n")
}

//! A figure's table, and its forms as text.

use std::fmt;

use toolsweep_model::text::printable;

use crate::plain::{status_in_words, verdict_in_words};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Section {
    Verdicts,
    Coverage,
    Findings,
    Scores,
    Adoption,
    Behaviour,
    Drift,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Text(String),
    Count(u64),
    /// From 0 to 1. It is displayed as a percentage, and written to CSV as a fraction.
    Rate(f64),
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // XML allows neither of these two.
            Self::Text(text) => {
                f.pad(&printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
            }
            Self::Count(count) => count.fmt(f),
            Self::Rate(rate) if *rate > 0.0 && *rate < 0.0005 => f.pad("<0.1%"),
            Self::Rate(rate) if *rate < 1.0 && *rate >= 0.9995 => f.pad(">99.9%"),
            Self::Rate(rate) => f.pad(&format!("{:.1}%", rate * 100.0)),
        }
    }
}

/// One chart, its numbers, and the query that gives them.
#[derive(Debug, Clone, PartialEq)]
pub struct Figure {
    /// Safe as a file's name.
    pub id: String,
    pub section: Section,
    pub title: String,
    /// One sentence, made from its numbers.
    pub headline: String,
    /// The denominator, and how to read the figure.
    pub note: String,
    /// Gives `rows` in DuckDB, over the public views.
    pub sql: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

/// One row of a figure.
#[derive(Clone, Copy)]
pub struct Point<'a> {
    figure: &'a Figure,
    cells: &'a [Cell],
}

impl<'a> Point<'a> {
    /// As the CSV has them.
    pub fn keys(self) -> Vec<&'a str> {
        let text = |cell: &'a Cell| {
            if let Cell::Text(text) = cell {
                Some(text.as_str())
            } else {
                None
            }
        };
        self.cells.iter().map_while(text).collect()
    }

    /// Each cell as a reader is shown it: in words, where the CSV has a code.
    pub fn shown(self) -> Vec<String> {
        let cells = self.cells.iter().zip(&self.figure.columns);
        let shown = cells.map(|(cell, column)| match (column.as_str(), cell.to_string()) {
            ("outcome", code) => code
                .parse()
                .map_or(code, |status| status_in_words(status).to_owned()),
            ("verdict", code) => code
                .parse()
                .map_or(code, |verdict| verdict_in_words(verdict).to_owned()),
            ("change" | "rule", code) => code.replace('-', " "),
            (_, text) => text,
        });
        shown.collect()
    }

    pub fn number(self, column: &str) -> Option<f64> {
        match self
            .cells
            .get(self.figure.columns.iter().position(|name| name == column)?)?
        {
            Cell::Count(count) => Some(*count as f64),
            Cell::Rate(rate) => Some(*rate),
            Cell::Text(_) => None,
        }
    }

    /// The rate, or else the count.
    pub fn value(self) -> f64 {
        self.number("rate")
            .or(self.number("servers"))
            .unwrap_or_default()
    }

    /// `None` too for a rate that is what it is by definition.
    pub fn interval(self) -> Option<(f64, f64)> {
        self.number("low")
            .zip(self.number("high"))
            .filter(|(low, high)| low < high)
    }

    pub fn percent(self) -> String {
        Cell::Rate(self.value()).to_string()
    }

    /// Such as `25.0% (1 of 4)`.
    pub fn label(self) -> String {
        match ["rate", "hits", "total"].map(|column| self.number(column)) {
            [None, ..] => self.value().to_string(),
            [_, Some(hits), Some(total)] => format!("{} ({hits} of {total})", self.percent()),
            _ => self.percent(),
        }
    }
}

impl Figure {
    pub fn points(&self) -> impl DoubleEndedIterator<Item = Point<'_>> + Clone {
        self.rows.iter().map(|cells| Point {
            figure: self,
            cells,
        })
    }

    /// The rows whose last keys are these.
    pub fn rows_of<'a>(
        &'a self,
        keys: &'a [&str],
    ) -> impl DoubleEndedIterator<Item = Point<'a>> + Clone {
        self.points().filter(|point| point.keys().ends_with(keys))
    }

    pub(super) fn headed(self, headline: impl Fn(&Self) -> Option<String>) -> Self {
        let headline =
            headline(&self).unwrap_or_else(|| "There is no data for this yet.".to_owned());
        Self { headline, ..self }
    }

    /// No cell is a formula to a spreadsheet.
    pub fn csv(&self) -> String {
        let field = |cell: &Cell| match cell {
            Cell::Count(count) => count.to_string(),
            Cell::Rate(rate) => format!("{rate:.6}"),
            Cell::Text(_) => {
                let text = cell.to_string().replace('"', "\"\"");
                let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) {
                    "'"
                } else {
                    ""
                };
                format!("\"{guard}{text}\"")
            }
        };
        let rows = self
            .rows
            .iter()
            .map(|row| row.iter().map(field).collect::<Vec<_>>().join(",") + "\n");
        self.columns.join(",") + "\n" + &rows.collect::<String>()
    }

    /// The table alone, without the title and the note.
    pub fn markdown(&self) -> String {
        if self.rows.is_empty() {
            return "No data.\n".into();
        }
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let field = |cell: &String| {
            let mut field = String::new();
            for c in cell.chars() {
                field.extend(
                    "\\`*_[]<>|&~!$:@"
                        .contains(c)
                        .then_some('\\')
                        .into_iter()
                        .chain([c]),
                );
            }
            field
        };
        let rule = |cell: &Cell| {
            if matches!(cell, Cell::Text(_)) {
                "---"
            } else {
                "--:"
            }
            .to_owned()
        };
        let rows = self
            .points()
            .map(|point| line(point.shown().iter().map(field).collect()));
        line(self.columns.clone())
            + &line(self.rows[0].iter().map(rule).collect())
            + &rows.collect::<String>()
    }
}

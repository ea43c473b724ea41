//! A figure's table, and its forms as text.

use std::fmt;

use toolsweep_model::text::printable;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Section {
    Coverage,
    Findings,
    Scores,
    Adoption,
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
    /// The denominator, and how to read the figure.
    pub note: String,
    /// Gives `rows` in DuckDB, over the public views.
    pub sql: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

impl Figure {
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
        let field = |cell: &Cell| {
            let mut field = String::new();
            for c in cell.to_string().chars() {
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
            .rows
            .iter()
            .map(|row| line(row.iter().map(field).collect()));
        line(self.columns.clone())
            + &line(self.rows[0].iter().map(rule).collect())
            + &rows.collect::<String>()
    }
}

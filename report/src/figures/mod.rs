//! Rates, intervals and charts over a data folder. Each figure is computed here and has SQL that
//! agrees.

mod adoption;
mod chart;
mod drift;
mod figure;
mod hints;

mod overview;
mod table;

pub use figure::{Cell, Figure, Section};

use toolsweep_datasets::{Result, Tables};

/// Every figure, in the order of a report. One that has no data has no rows.
pub fn figures(tables: &Tables) -> Result<Vec<Figure>> {
    let servers = tables.servers()?;
    let tallies = hints::Tallies::read(tables)?;
    let mut figures = overview::coverage(tables, &servers)?;
    figures.extend([
        overview::findings(tables, &servers, &tallies)?,
        overview::safety(&servers),
    ]);
    figures.extend(adoption::latest(&servers, &tallies));
    figures.push(adoption::by_snapshot(tables, &tallies)?);
    figures.extend(adoption::by_month(tables, &tallies)?);
    figures.extend(drift::figures(tables)?);
    Ok(figures)
}

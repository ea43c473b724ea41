//! Rates, intervals and charts over a data folder. Each figure is computed here and has SQL that agrees.

mod adoption;
mod chart;
mod drift;
mod figure;
mod hints;
mod interval;
mod overview;
mod table;

pub use figure::{Cell, Figure, Section};
pub use interval::clustered_interval;
use toolsweep_datasets::{DataFolder, Result};

/// Every figure, in the order of a report. One that has no data has no rows.
pub fn figures(folder: &DataFolder) -> Result<Vec<Figure>> {
    let servers = folder.servers()?;
    let tallies = hints::Tallies::read(folder)?;
    let mut figures = overview::coverage(folder, &servers)?;
    figures.extend([overview::findings(folder, &servers, &tallies)?, overview::safety(&servers)]);
    figures.extend(adoption::latest(&servers, &tallies));
    figures.push(adoption::by_snapshot(folder, &tallies)?);
    figures.extend(adoption::by_month(folder, &tallies)?);
    figures.extend(drift::figures(folder)?);
    Ok(figures)
}

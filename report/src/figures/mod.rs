//! Rates, intervals and charts over a data folder. Each figure is computed here and has SQL that
//! agrees.

mod adoption;
mod chart;
mod conduct;
mod drift;
mod figure;
mod hints;
mod overview;
mod population;
mod table;
mod trends;

pub use chart::Width;
pub use figure::{Cell, Figure, Section};
pub use overview::VERDICTS;
pub use population::Population;
use toolsweep_datasets::Result;

/// Every figure, in the order of a report. One that has no data has no rows.
pub fn figures(all: &Population) -> Result<Vec<Figure>> {
    let tallies = hints::Tallies::read(all.tables)?;
    let mut figures = vec![overview::verdicts(all)];
    figures.extend(overview::coverage(all));
    figures.extend([overview::findings(all)?, overview::safety(all)]);
    figures.extend(adoption::latest(all, &tallies));
    figures.push(adoption::by_publisher(all, &tallies));
    figures.extend(adoption::by_sdk(all, &tallies)?);
    figures.push(trends::by_snapshot(all, &tallies)?);
    figures.extend(trends::by_month(all, &tallies)?);
    figures.extend(conduct::hint_truth(all)?);
    figures.push(conduct::unprompted(all)?);
    figures.extend(drift::figures(all)?);
    for figure in &mut figures {
        figure.sql = all.narrowed(&figure.sql);
    }
    Ok(figures)
}

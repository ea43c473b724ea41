//! Rates, intervals and charts over a data folder.

mod figure;
mod interval;

pub use figure::{Cell, Figure, Section};
pub use interval::clustered_interval;

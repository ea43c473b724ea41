//! Rates, intervals and charts over a data folder.

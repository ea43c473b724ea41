//! The stand-ins are only of use if real clients take them for real.

mod clients;
mod duckdb;
mod registry;

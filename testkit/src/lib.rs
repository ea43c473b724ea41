//! Stand-in registries and package builders for tests.
//!
//! Everything here panics on failure, as a test would.

mod archive;
mod duckdb;
mod npm_package;
mod npm_routes;
mod py_package;
mod pypi_routes;
mod registry;
mod shelf;

pub use duckdb::duckdb;
pub use npm_package::NpmPackage;
pub use py_package::PyPackage;
pub use registry::Registry;

/// A CommonJS module that exports `serve(tools)`.
pub const SERVE_JS: &str = include_str!("../fixtures/serve.js");
/// A Python module that defines `serve(tools)`.
pub const SERVE_PY: &str = include_str!("../fixtures/serve.py");

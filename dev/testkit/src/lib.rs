//! Stand-in registries and hosts, package builders and a PostgreSQL server, for tests and
//! benchmarks.
//!
//! Everything here panics on failure, as a test would.

mod archive;
mod duckdb;
mod fuzz;
mod hosts;
mod link;
mod npm_package;
mod npm_routes;
mod postgres;
mod published;
mod py_package;
mod pypi_routes;
mod registry;

pub use archive::zip;
pub use duckdb::duckdb;
pub use fuzz::{fuzz, fuzz_bytes};
pub use hosts::Hosts;
pub use link::Link;
pub use npm_package::NpmPackage;
pub use postgres::Postgres;
pub use py_package::PyPackage;
pub use registry::Registry;

/// A CommonJS module that exports `serve(tools)`.
pub const SERVE_JS: &str = include_str!("../fixtures/serve.js");
/// A Python module that defines `serve(tools)`.
pub const SERVE_PY: &str = include_str!("../fixtures/serve.py");

/// A thread for a stand-in's tasks, which end when it is dropped.
fn background() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .unwrap()
}

//! Captures a package version in Docker: one container fetches it, a sealed one runs it.

#[macro_use]
extern crate toolsweep_model;

mod agent;
mod capture;
mod engine;
mod error;
mod fetch;
mod host_network;
mod image;
mod launch;
mod observe;
mod options;
mod run;
mod session;
mod throttle;

pub use capture::Job;
pub use engine::Engine;
pub use error::Error;
pub use image::{Base, Image};
pub use launch::LAUNCH_VERSION;
pub use options::{DEFAULT_STORE, Options};
pub use session::Sandbox;

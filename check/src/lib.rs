//! One-off checks: of packages and endpoints, saved lists, clients' configs and source code.

pub mod inputs;
pub mod pins;
mod policy;
mod server;
mod settings;
pub mod source_code;
mod suppressions;
pub mod targets;
mod thresholds;

// Under `scripts/fuzz` every test program needs libFuzzer, which comes with this crate.
#[cfg(test)]
use toolsweep_testkit as _;

pub use policy::Policy;
pub use settings::Settings;
pub use suppressions::Suppressions;
pub use thresholds::FailOn;

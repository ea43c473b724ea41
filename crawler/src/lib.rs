//! Turns registries into listings and releases.

mod advisories;
mod crawler;
#[cfg(test)]
mod fuzz_tests;
mod html;
mod http;
mod json;
mod releases;
mod rows;
mod settings;
mod source;
mod sources;
mod targets;
mod targets_file;

pub use advisories::AdvisoryError;
pub use crawler::{Crawler, Options, SetupError};
pub use releases::{ReleaseError, find_release};
pub use settings::{
    SettingsError, ask_host_clients, index_in_help, npm_cafile, npm_registry_at, registries,
};
pub use source::{Source, SourceError};
pub use targets::targets_of;
pub use targets_file::{TargetsFileError, parse_target_names, parse_targets, read_targets_file};

//! The vocabulary of toolsweep, with no I/O.
//!
//! Most of these types are stored in users' data folders: a new field needs `#[serde(default)]`, and no
//! field or variant is renamed.

mod capture;
mod change;
mod finding;
mod hash;
mod launch;
mod listing;
mod offer;
mod raw;
mod release;
mod secret;
mod status;
mod target;
pub mod text;
mod tool;
mod word_enum;

pub use capture::{Capture, Provenance, Reading};
pub use change::Change;
pub use finding::{Category, Finding, Safety, Scores, Severity};
pub use hash::{canonical_hash, sha256_hex};
pub use launch::{Attempt, DependencyDate, EnvHint, Launch, LaunchHints, LaunchOverride, is_settable_env};
pub use listing::{Crawl, ListedTarget, Listing, ListingStatus};
pub use offer::Offer;
pub use raw::Raw;
pub use release::{OwnCode, Publisher, Release, Releases, Usage};
pub use secret::{Registries, Registry, Secret, looks_secret, redact};
pub use status::Status;
pub use target::{Ecosystem, Endpoint, Identity, Package, Target, TargetError};
pub use tool::{Hints, Tool};

/// How toolsweep names itself to registries and hosted endpoints.
pub const USER_AGENT: &str = concat!(
    "toolsweep/",
    env!("CARGO_PKG_VERSION"),
    " (MCP tool-list monitor; lists tools, never calls them)"
);

//! The vocabulary of toolsweep. It does no I/O but in `http`, `trust` and `text_file`, which most
//! crates need.
//!
//! Most of these types are stored in users' data folders: a new field needs `#[serde(default)]`,
//! and no field or variant is renamed.

mod advisory;
mod alert;
mod behaviour;
mod capture;
mod change;
mod change_kind;
mod domain;
mod drift_row;
mod finding;
mod fixed_regex;
mod hash;
pub mod http;
mod launch;
mod listing;
mod normal;
mod offer;
mod raw;
mod record;
mod release;
mod secret;
mod status;
mod target;
mod target_id;
pub mod text;
pub mod text_file;
mod tool;
pub mod trust;
mod version;
mod visible_json;
mod word_enum;

pub use advisory::{Advisories, Advisory, Affected};
pub use alert::{Alert, AlertState, Decision, Verdict};
pub use behaviour::{
    Act, ActKind, Behaviour, Call, CallOutcome, Conduct, Decoy, Deeds, Observe, Payload, Phase,
};
pub use capture::{Capture, Provenance, Reading};
pub use change::Change;
pub use change_kind::ChangeKind;
pub use domain::{PLACEHOLDER_DOMAIN, registrable_domain, site_of};
pub use drift_row::DriftRow;
pub use finding::{Category, Finding, Safety, Scores, Severity};
pub use hash::{canonical_hash, sha256_hex};
pub use launch::{
    Attempt, DependencyDate, EnvHint, Given, Launch, LaunchHints, LaunchOverride, is_settable_env,
};
pub use listing::{Crawl, ListedTarget, Listing, ListingStatus};
pub use normal::{
    DATA_KEYWORDS, NAMED_KEYWORDS, normal_form, normal_json, ordered_json, without_indentation,
};
pub use offer::Offer;
pub use raw::Raw;
pub use record::Record;
pub use release::{Dependency, OwnCode, Publisher, Release, Releases, Standing, Usage};
pub use secret::{Registries, Registry, Secret, looks_secret, redact};
pub use status::Status;
pub use target::{Ecosystem, Endpoint, Package, Target, TargetError};
pub use target_id::TargetId;
pub use tool::{Hints, Tool};
pub use version::VersionOrder;
pub use visible_json::{visible_json, write_escaping};

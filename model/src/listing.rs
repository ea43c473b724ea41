use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{LaunchHints, TargetId, word_enum};

word_enum! {
    #[derive(Default)]
    pub enum ListingStatus {
        #[default]
        Active = "active",
        Deprecated = "deprecated",
        Deleted = "deleted",
        /// It names nothing that toolsweep can run or connect to.
        Unsupported = "unsupported",
        /// The entry could not be understood.
        Invalid = "invalid",
    }
}

/// One version of one entry in a registry.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Listing {
    pub name: String,
    pub version: Option<String>,
    pub status: ListingStatus,
    /// Why it is unsupported or invalid, or which part of it was.
    pub reason: Option<String>,
    pub description: Option<String>,
    pub repository: Option<String>,
    pub published_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    pub targets: Vec<ListedTarget>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ListedTarget {
    /// A target in its stored form, or a label such as `oci:IMAGE`. A package has no version here:
    /// listings lag.
    pub target: TargetId,
    /// Why it cannot be captured.
    pub unsupported: Option<String>,
    pub hints: LaunchHints,
}

/// All that one source listed at one time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crawl {
    /// `official`, `docker`, `npm` or `pypi`.
    pub source: String,
    /// The address, without credentials, or the file.
    pub location: String,
    pub started_at: Timestamp,
    /// Why the crawl broke off. What an incomplete crawl lacks may still be listed.
    pub incomplete: Option<String>,
    pub listings: Vec<Listing>,
}

//! Builds, verifies and scores benchmark corpora.

mod audit;
pub mod build;
mod card;
mod checksums;
mod columns;
mod croissant;
mod manifest;
mod predictions;
mod row;
mod score;
mod write;

pub use audit::Audit;
pub use checksums::{Verified, verify};
pub use croissant::Publication;
pub use manifest::{Manifest, Part};
pub use row::{Origin, Row, Split, Task};
pub use score::{FamilyScore, Rate, Scorecard, score};
pub use write::Destination;

const CAVEAT: &str = "toolsweep's score here is no independent figure: its own generator made the planted \
    attacks, and it may have been trained on these tools and on imported sets.";
